"""The two surrogates, beside the corridor's exact return."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from rlutils.checks.trials import Answer
from rlutils.experiments.ppo.corridor import RIGHT, Climb, OneStep, surrogate
from rlutils.experiments.targets import corridor_return
from rlutils.plots import band, exact, figure, slider
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

COLOURS = {"plain": ORANGE, "clipped": BLUE}


def _surrogates(axes: Axes, old_right: float, curves: dict[str, np.ndarray]) -> None:
    axes.plot(RIGHT, corridor_return(RIGHT), "k--", linewidth=1, label="exact $J$")
    for name, curve in curves.items():
        axes.plot(RIGHT, curve, color=COLOURS[name], label=f"{name} surrogate")
    axes.plot(old_right, corridor_return(old_right), "ko", label="the old policy")
    axes.set(xlabel="probability $p$ of going right", ylabel="return", xlim=(0, 1))


def _climbs(axes: Axes, results: dict[str, Climb]) -> None:
    exact(axes, corridor_return(RIGHT).max(), "the best policy")
    spare_colours = cycle([GREEN, RED, PURPLE])
    for name, result in results.items():
        colour = COLOURS.get(name) or next(spare_colours)
        band(axes, np.arange(result.returns.shape[1]), result.returns, name, color=colour)
    axes.set(xlabel="epoch", ylabel="exact $J$", ylim=(-65, -5))


def cliff(old_right: float, tangent: np.ndarray, result: Climb) -> None:
    description = "The surrogate is a tangent of J, and following it too far makes J fall"
    with figure(description, 2) as (left, right):
        _surrogates(left, old_right, {"plain": tangent})
        left.set(ylim=(-65, 20), title="What the batch promises")
        left.legend(loc="lower center")
        _climbs(right, {"plain": result})
        right.set_title("What following it brings")


def one_step(plain: OneStep, clipped: OneStep) -> None:
    with figure("One step's term against its ratio, for each sign", 2, size=(8, 2.9)) as panels:
        for axes, advantage in zip(panels, plain.gains, strict=True):
            for name, result, width in (("plain", plain, 4), ("clipped", clipped, 1.8)):
                gains = result.gains[advantage]
                axes.plot(result.ratios, gains, color=COLOURS[name], linewidth=width, label=name)
            axes.plot(1, advantage, "ko", label="the old policy")
            kind = "good action, $A = 1$" if advantage > 0 else "bad action, $A = -1$"
            axes.set(xlabel="ratio ρ", ylabel="minus the loss", title=f"A {kind}")
        panels[0].legend()


def surrogates_slider(surrogate_loss: Answer, clip_loss: Answer, clip: float, start: float) -> None:
    def draw(old_right: float) -> None:
        plain, clipped = surrogate(surrogate_loss, old_right), surrogate(clip_loss, old_right, clip)
        with figure("The plain and the clipped surrogate beside J", size=(7.5, 3.6)) as axes:
            _surrogates(axes, old_right, {"plain": plain, "clipped": clipped})
            top = clipped.argmax()
            axes.plot(RIGHT[top], clipped[top], "^", color=BLUE, label="top of the clipped one")
            axes.set(ylim=(-32, -5), title=f"Old policy at $p$ = {old_right:.2f}, ε = {clip}")
            legend_beside(axes)

    slider(draw, "old p", np.linspace(0.15, 0.9, 16), start)


def climbs(results: dict[str, Climb]) -> None:
    with figure("The exact return over several batches, for each loss", size=(8.5, 3.5)) as axes:
        _climbs(axes, results)
        first = next(iter(results.values()))
        for epoch in range(0, first.returns.shape[1] - 1, first.epochs):
            axes.axvline(epoch, color=GREY, linewidth=0.5)
        axes.set_xlabel("epoch (a fresh batch at each grey line)")
        legend_beside(axes)
