"""A figure with a slider, and a still picture of it for readers who have no kernel."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import ipywidgets

from rlutils.plots.figures import captured, picture_html
from rlutils.plots.live import interactive, show_live


def slider(draw: Callable[[Any], object], name: str, values: Iterable[Any], start: Any) -> None:
    """Show the figure that `draw(value)` makes, for whichever of `values` the student picks."""
    options = list(values)
    first = min(range(len(options)), key=lambda index: abs(options[index] - start))
    if not interactive():
        draw(options[first])
        return

    @cache
    def picture(index: int) -> tuple[bytes, str]:
        return captured(lambda: draw(options[index]))

    image = ipywidgets.Image(value=picture(first)[0], format="png", layout={"max_width": "100%"})
    control = ipywidgets.SelectionSlider(
        options=[(f"{value:.4g}", index) for index, value in enumerate(options)],
        value=first,
        description=name,
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "28em"},
    )
    control.observe(lambda change: setattr(image, "value", picture(change.new)[0]), names="value")
    both = ipywidgets.VBox([control, image], layout={"align_items": "flex-start"})
    show_live(both, picture_html(*picture(first)), f"get the slider for {name}")
