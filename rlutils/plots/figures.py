"""The one figure style, and how a figure reaches the notebook."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape
from typing import Any

import matplotlib
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#777777"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 11,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "lines.linewidth": 1.8,
        "image.cmap": "viridis",
    }
)


def new_figure(
    columns: int = 1, rows: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. `size` is in inches, and `options` go to `Figure.subplots`."""
    size = size or (min(3.0 + 3.4 * columns, 10.5), 0.7 + 2.8 * rows)
    canvas = FigureCanvasAgg(Figure(figsize=size, dpi=100, layout="constrained"))
    return canvas.figure, canvas.figure.subplots(rows, columns, **options)


@contextmanager
def figure(description: str, columns: int = 1, rows: int = 1, **options: Any) -> Iterator[Any]:
    """Yield axes to draw on, then show them. `description` is the picture's alternative text."""
    drawing, axes = new_figure(columns, rows, **options)
    yield axes
    destination.get()(as_png(render(drawing)), description)


def render(drawing: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(drawing)
    canvas.draw()
    return pixels_of(canvas)


def pixels_of(canvas: FigureCanvasAgg) -> Image.Image:
    return Image.frombytes("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def as_png(picture: Image.Image) -> bytes:
    """With a palette, a third of the size: executed notebooks stay small."""
    encoded = io.BytesIO()
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(encoded, "png")
    return encoded.getvalue()


def picture_html(picture: bytes, description: str, kind: str = "png") -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" style="max-width:100%">'


def show_png(png: bytes, description: str, html: str | None = None) -> None:
    bundle = {"image/png": base64.b64encode(png).decode(), "text/plain": description}
    bundle |= {"text/html": html} if html else {}
    display(bundle, metadata={"image/png": {"alt": description}}, raw=True)


destination: ContextVar[Callable[[bytes, str], None]] = ContextVar("destination", default=show_png)
"""Where finished figures go. A slider redirects them into its widget."""


def captured(draw: Callable[[], object]) -> tuple[bytes, str]:
    """The last figure that `draw` makes, and its description, in place of showing it."""
    pictures: list[tuple[bytes, str]] = []
    token = destination.set(lambda png, description: pictures.append((png, description)))
    try:
        draw()
    finally:
        destination.reset(token)
    return pictures[-1]
