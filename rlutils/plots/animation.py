"""Animations as small GIFs, which play in Jupyter and on the site without a kernel."""

import io
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from rlutils.plots.figures import as_png, picture_html, pixels_of, show_png

_UNCHANGED = 0  # the palette's transparent entry, whose colour is never seen


def animate(
    figure: Figure,
    draw: Callable[[int], object],
    frames: int,
    fps: float = 12,
    description: str = "An animation",
    *,
    moving: Sequence[Artist] = (),
    colours: int = 63,
    still: int | None = None,
) -> None:
    """Show `frames` pictures of a figure from `new_figure`. `draw(i)` updates its artists.

    If `moving` lists every artist that `draw` changes, the rest is drawn once, which is several
    times quicker. Fewer `colours` make a smaller GIF. Frame number `still`, by default the middle
    one, stands in where a GIF cannot play.
    """
    pictures = list(_pictures(figure, draw, frames, moving))
    html = picture_html(_as_gif(pictures, fps, colours), description, kind="gif")
    show_png(as_png(pictures[frames // 2 if still is None else still]), description, html)


def _pictures(
    figure: Figure, draw: Callable[[int], object], frames: int, moving: Sequence[Artist]
) -> Iterator[Image.Image]:
    canvas = FigureCanvasAgg(figure)
    draw(0)
    # Laying out once is faster, and keeps the axes from jumping between frames.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    if moving:
        scenery = _scenery(canvas, moving)
    for index in range(frames):
        if index:
            draw(index)
        if moving:
            canvas.restore_region(scenery)
            for artist in sorted(moving, key=Artist.get_zorder):
                figure.draw_artist(artist)
        else:
            canvas.draw()
        yield pixels_of(canvas)


def _scenery(canvas: FigureCanvasAgg, moving: Sequence[Artist]) -> object:
    # Hidden rather than marked as animated, since an image is drawn in spite of that mark.
    shown = [artist for artist in moving if artist.get_visible()]
    for artist in shown:
        artist.set_visible(False)
    canvas.draw()
    for artist in shown:
        artist.set_visible(True)
    scenery = canvas.copy_from_bbox(canvas.figure.bbox)
    # Matplotlib misplaces a title while it is hidden. This puts it back.
    canvas.figure.draw_without_rendering()
    return scenery


def _palette(samples: list[Image.Image], colours: int) -> Image.Image:
    """The colours of large areas exactly, and a spread of others for the edges."""
    strip = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples]))
    pixels = strip.width * strip.height
    counted: list[Any] = sorted(strip.getcolors(pixels) or [], reverse=True)
    areas = [colour for count, colour in counted[: colours // 3] if count > pixels / 200]
    palette = strip.quantize(colours - len(areas), Image.Quantize.MAXCOVERAGE)
    spread = (palette.getpalette() or [])[: 3 * (colours - len(areas))]
    palette.putpalette([*chain.from_iterable(areas), *spread])
    return palette


def _as_gif(pictures: list[Image.Image], fps: float, colours: int) -> bytes:
    """One palette serves all frames, and each frame holds only the pixels that change."""
    palette = _palette([*pictures[:: max(1, len(pictures) // 3)], pictures[-1]], colours)
    entries = bytes([255, 0, 255, *(palette.getpalette() or [])])
    layers: list[Image.Image] = []
    durations: list[float] = []
    before = None
    for picture in pictures:
        now = np.asarray(picture.quantize(palette=palette, dither=Image.Dither.NONE)) + 1
        if before is not None and (now == before).all():
            durations[-1] += 1000 / fps
            continue
        changes = now if before is None else np.where(now == before, _UNCHANGED, now)
        layers.append(Image.fromarray(changes))
        layers[-1].putpalette(entries)
        durations.append(1000 / fps)
        before = now
    gif = io.BytesIO()
    layers[0].save(
        gif,
        "gif",
        save_all=True,
        append_images=layers[1:],
        duration=durations if len(layers) > 1 else durations[0],
        loop=0,
        palette=entries,
        transparency=_UNCHANGED,
        disposal=1,
        optimize=False,
    )
    return gif.getvalue()
