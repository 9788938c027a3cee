"""KL beside its parabola, and paths through the two rooms."""

from typing import Any

import numpy as np

from rlutils.experiments.ppo.geometry import ROOMS_BEST, Parabolas, RoomsPath, rooms_return
from rlutils.plots import exact, figure
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from rlutils.plots.scenes.shapes import ACTION, REWARD, arrow, blank, box, label

# Three paths can be told apart in these styles even if they are one and the same.
COINCIDING: list[dict[str, Any]] = [
    {"color": BLUE},
    {"color": BLUE, "linestyle": "", "marker": "o", "markersize": 4, "markevery": (0, 2)},
    {"color": GREEN, "linestyle": "", "marker": "x", "markersize": 5, "markevery": (1, 2)},
]


def parabolas(result: Parabolas) -> None:
    with figure("The KL divergence of a step, and its parabola", size=(7.5, 3.3)) as axes:
        for start, kl in result.kl.items():
            (line,) = axes.plot(result.steps, kl, label=f"KL, from probability {start}")
            axes.plot(result.steps, result.parabolas[start], "--", color=line.get_color(), lw=1)
        axes.plot([], "--", color=GREY, linewidth=1, label=r"$\frac{1}{2} F \Delta^2$")
        axes.set(xlabel="step Δ in the action's logit", ylabel="divergence")
        legend_beside(axes)


def two_rooms() -> None:
    description = "Two rooms. Staying pays 1 in the poor one and 2 in the rich one; changing pays 0"
    with figure(description, size=(6.4, 1.7)) as axes:
        blank(axes, (-3.7, 3.7), (-0.9, 0.9))
        for side, name, pay in ((-1, "poor room\n(start)", 1), (1, "rich room", 2)):
            box(axes, (1.4 * side, 0), (1.4, 1.1), BLUE)
            label(axes, (1.4 * side, 0), name)
            arrow(axes, (2.15 * side, -0.3), (2.15 * side, 0.3), ACTION, bend=1.5 * side)
            label(axes, (3.1 * side, 0.15), "stay", ACTION)
            label(axes, (3.1 * side, -0.15), f"pays {pay}", REWARD)
            arrow(axes, (0.65 * side, -0.15 * side), (-0.65 * side, -0.15 * side), ACTION)
        label(axes, (0, 0.42), "change", ACTION)
        label(axes, (0, -0.42), "pays 0", REWARD)


def rooms(along_gradient: dict[float, RoomsPath], natural: dict[float, RoomsPath]) -> None:
    grid = np.linspace(0.001, 0.999, 40)
    heights = rooms_return(np.stack(np.meshgrid(grid, grid), axis=-1))
    styles: list[tuple[RoomsPath, dict[str, Any]]] = [
        (path, {"color": colour, "label": f"gradient, factor {unit:g}"})
        for (unit, path), colour in zip(along_gradient.items(), (RED, ORANGE, PURPLE), strict=False)
    ]
    for (unit, path), style in zip(natural.items(), COINCIDING, strict=False):
        styles.append((path, style | {"label": f"natural, factor {unit:g}"}))
    description = "Paths of the plain and the natural gradient, in three systems of units"
    with figure(description, 2, size=(10, 3.7), width_ratios=(1, 1.15)) as (left, right):
        lines = left.contour(grid, grid, heights, range(5, 40, 5), colors=GREY, linewidths=0.5)
        left.clabel(lines, fontsize=8)
        exact(right, ROOMS_BEST, "the best policy")
        for path, style in styles:
            left.plot(*path.staying.T, clip_on=False, **style)
            right.plot(path.returns, **style)
        start = styles[0][0].staying[0]
        left.plot(*start, "ko")
        left.annotate("start", start, (-30, -3), textcoords="offset points")
        left.set(xlabel="P(stay) in the poor room", ylabel="P(stay) in the rich room")
        left.set(title="The policy, over contours of $J$", xlim=(0, 1), ylim=(0, 1))
        right.set(xlabel="step", ylabel="exact $J$", title="Its return")
        legend_beside(right)
