"""Small tabular worlds, as states and the moves between them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from matplotlib.axes import Axes

from rlutils.plots.figures import GREY, figure
from rlutils.plots.scenes.shapes import ACTION, INK, OBSERVATION, Point, arrow, blank, box, label

END = "end"
STATE_SIZE = (1.4, 0.8)
INCHES_PER_UNIT = 0.68


@contextmanager
def _sheet(description: str, states: Mapping[str, Point], x: Point, y: Point) -> Iterator[Axes]:
    """Axes with these limits, on which the states are drawn already."""
    size = (INCHES_PER_UNIT * (x[1] - x[0]), INCHES_PER_UNIT * (y[1] - y[0]))
    with figure(description, size=size) as axes:
        blank(axes, x, y)
        for name, centre in states.items():
            box(axes, centre, STATE_SIZE, GREY if name == END else OBSERVATION)
            label(axes, centre, name)
        yield axes


def _action(axes: Axes, start: Point, end: Point, text: str, at: Point, bend: float = 0) -> None:
    arrow(axes, start, end, ACTION, bend)
    label(axes, at, text, ACTION)


def _luck(axes: Axes, start: Point, end: Point, text: str, at: Point, bend: float = 0) -> None:
    """One outcome of the world's own coin, which is tossed at `start`."""
    axes.plot(*start, "o", color=INK, zorder=5)
    arrow(axes, start, end, GREY, bend)
    label(axes, at, text)


def bandit(first: float, second: float) -> None:
    description = f"A bandit: one decision between arms that pay {first:g} and {second:g}"
    with _sheet(description, {"start": (0, 0), END: (5, 0)}, (-1, 6), (-1.2, 1.2)) as axes:
        for side, arm, reward in ((1, "one arm", first), (-1, "the other", second)):
            ends = (0.7, 0.2 * side), (4.3, 0.2 * side)
            _action(axes, *ends, f"{arm} pays {reward:g}", (2.5, 0.85 * side), -0.2 * side)


def fishing_trip() -> None:
    description = (
        "The fishing trip: sail near or far, find a shoal or not, and cast a line or a net"
    )
    states = {"harbour": (0, 0), "shoal": (6, 1.3), "empty": (6, -1.3), END: (10, 0)}
    with _sheet(description, states, (-1, 11), (-2.3, 2.3)) as axes:
        _action(axes, (0.7, 0.2), (2.7, 1.25), "near\npays 0", (1.3, 1.15))
        _action(axes, (0.7, -0.2), (2.7, -1.25), "far\npays −1", (1.25, -1.15))
        _luck(axes, (2.8, 1.3), (5.3, 1.4), "30%", (4, 1.6))
        _luck(axes, (2.8, 1.3), (5.3, -1.05), "70%", (3.05, 0.55))
        _luck(axes, (2.8, -1.3), (5.3, 1.05), "80%", (3.05, -0.55))
        _luck(axes, (2.8, -1.3), (5.3, -1.4), "20%", (4, -1.65))
        _action(axes, (6.7, 1.5), (9.8, 0.4), "net pays 6", (8.7, 1.7), bend=-0.25)
        _action(axes, (6.7, 1.1), (9.3, 0.2), "line pays 2", (7.3, 0.45))
        _action(axes, (6.7, -1.1), (9.3, -0.2), "line pays 1", (7.3, -0.45))
        _action(axes, (6.7, -1.5), (9.8, -0.4), "net pays −2", (8.8, -1.7), bend=0.25)


def circle_or_end(prize: float = 1000) -> None:
    description = f"Four cells in a row. Circling pays 1, and walking on pays 1, 1, 1 and {prize:g}"
    names = ["start", "cell 2", "cell 3", "cell 4", END]
    states = {name: (2.5 * index, 0.0) for index, name in enumerate(names)}
    with _sheet(description, states, (-1.2, 11), (-1.1, 1.7)) as axes:
        _action(axes, (0.35, 0.4), (-0.35, 0.4), "circle: 1", (0, 1.35), bend=1.8)
        for (x, _), reward in zip(states.values(), (1, 1, 1, prize), strict=False):
            _action(axes, (x + 0.7, 0), (x + 1.8, 0), f"walk: {reward:g}", (x + 1.25, -0.7))


def woodcutter() -> None:
    description = "The woodcutter's axe is sharp or blunt, and he can chop or sharpen"
    states = {"sharp": (0, 0), "blunt": (6, 0)}
    with _sheet(description, states, (-2.9, 8.6), (-1.7, 1.7)) as axes:
        _action(axes, (0.7, 0.1), (2.9, 0.1), "chop pays 3", (1.8, -0.2))
        _luck(axes, (3, 0.1), (5.3, 0.1), "50%", (4.1, 0.35))
        _luck(axes, (3, 0.1), (0.2, 0.4), "50%", (1.8, 1.3), bend=0.55)
        _action(axes, (5.8, -0.4), (0.2, -0.4), "sharpen pays 0", (3, -1.4), bend=-0.25)
        _action(axes, (-0.7, 0.28), (-0.7, -0.28), "sharpen\npays 0", (-2, 0), bend=2)
        _action(axes, (6.7, 0.28), (6.7, -0.28), "chop\npays 1", (7.85, 0), bend=-2)


def discount_trap() -> None:
    description = "Two decisions between A and B, with the reward of each move"
    states = {"first": (0, 0), "second,\nafter A": (4, 1.3), "second,\nafter B": (4, -1.3)}
    with _sheet(description, states | {END: (9, 0)}, (-1, 10), (-2.3, 2.3)) as axes:
        _action(axes, (0.7, 0.2), (3.3, 1.2), "A pays 1", (1.6, 1.05))
        _action(axes, (0.7, -0.2), (3.3, -1.2), "B pays 0", (1.6, -1.05))
        _action(axes, (4.7, 1.5), (8.8, 0.4), "A pays 4 − 4", (7.2, 1.8), bend=-0.22)
        _action(axes, (4.7, 1.1), (8.3, 0.2), "B pays 4", (5.7, 0.45))
        _action(axes, (4.7, -1.1), (8.3, -0.2), "A pays −4", (5.7, -0.45))
        _action(axes, (4.7, -1.5), (8.8, -0.4), "B pays 0", (7.2, -1.8), bend=0.22)
