"""Notebook 11's figures."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from rlutils.experiments.autodiff.cartpole import TrainedPolicies
from rlutils.experiments.autodiff.derivatives import GradientPair
from rlutils.experiments.autodiff.tabular import SEAS, CorridorHistory, FishingHistory
from rlutils.experiments.targets import CARTPOLE_SOLVED, CORRIDOR_BEST, best_fishing_value
from rlutils.plots import band, exact, figure, slider
from rlutils.plots.curves import final_scores, legend_beside
from rlutils.plots.figures import BLUE, GREY, ORANGE, RED
from rlutils.plots.scenes.shapes import arrow, blank, box, label


def graph() -> None:
    description = (
        "The graph of y = (2x − 4)². Values flow to the right: x = 3, u = 2, y = 4. "
        "Derivatives flow to the left: 1, 4, 8."
    )
    nodes = [("$x = 3$", "dy/dx = 8"), ("$u = 2$", "dy/du = 4"), ("$y = 4$", "dy/dy = 1")]
    steps = [("$u = 2x - 4$", "× 2"), ("$y = u^2$", "× 2u")]
    with figure(description, size=(7.4, 2.3)) as axes:
        blank(axes, (-2.9, 9.1), (-1.7, 1.5))
        label(axes, (-2, 0.4), "forward", BLUE)
        label(axes, (-2, -0.4), "backward", RED)
        for index, (value, slope) in enumerate(nodes):
            box(axes, (4 * index, 0), (1.9, 1.5), GREY)
            label(axes, (4 * index, 0.35), value, BLUE, size=11)
            label(axes, (4 * index, -0.35), slope, RED)
        for index, (formula, factor) in enumerate(steps):
            left, right = 4 * index + 1.05, 4 * index + 2.95
            arrow(axes, (left, 0.35), (right, 0.35), BLUE)
            arrow(axes, (right, -0.35), (left, -0.35), RED)
            label(axes, (4 * index + 2, 0.8), formula, BLUE)
            label(axes, (4 * index + 2, -0.8), factor, RED)


def agreement(by_hand: GradientPair, expected: GradientPair) -> None:
    description = "Gradients from autodiff against the hand-written score and the exact gradient"
    with figure(description, 2) as (left, right):
        _diagonal(left, by_hand, "Trip by trip, a linear policy")
        left.set(xlabel=r"Σ $G_t$ score$_t$, by hand", ylabel=r"$-T\,\nabla$loss")
        _diagonal(right, expected, "On average, your network")
        right.set(xlabel=r"$\nabla J$, from the exact $J$", ylabel=r"mean of $-T\,\nabla$loss")


def _diagonal(axes: Axes, pair: GradientPair, title: str) -> None:
    gap = np.abs(pair.reference - pair.autodiff).max()
    axes.axline((0, 0), slope=1, color="black", linestyle="--", linewidth=1, label="equal")
    axes.plot(*pair, "o", alpha=0.6, label=f"{len(pair.autodiff)} numbers, at most {gap:.0e} off")
    axes.set(title=title)
    axes.legend(loc="upper left")


def entropy(leads: np.ndarray, values: np.ndarray, slopes: np.ndarray) -> None:
    with figure("The entropy of two actions, and its slope", 2, size=(9.8, 3)) as (left, right):
        exact(left, np.log(2), "log 2")
        left.plot(leads, values, label="your mean_entropy")
        left.set(xlabel="lead of the first action's logit", ylabel="entropy", title="The value")
        left.legend(loc="upper right", bbox_to_anchor=(1, 0.93))
        right.axhline(0, color=GREY, linewidth=0.8)
        right.plot(leads, slopes)
        right.set(xlabel="lead of the first action's logit", ylabel="slope", title="Its gradient")


def cartpole(runs: TrainedPolicies, scores: np.ndarray, batch: int = 16) -> None:
    count = runs.returns.shape[1] // batch
    means = runs.returns[:, : count * batch].reshape(-1, count, batch).mean(axis=2)
    with figure("A policy network learns CartPole", 2, sharey=True) as (left, right):
        band(left, batch * np.arange(1, count + 1), means, "training")
        left.set(xlabel="episodes", ylabel="mean return", title="Learning", ylim=(0, 520))
        final_scores(right, scores, CARTPOLE_SOLVED)


def optimisers(scores: Mapping[str, Mapping[float, np.ndarray]]) -> None:
    with figure("The final return of each optimiser, against its step size") as axes:
        exact(axes, CARTPOLE_SOLVED, "solved")
        for name, by_size in scores.items():
            band(axes, list(by_size), np.transpose(list(by_size.values())), name, marker="o")
        axes.set(xscale="log", xlabel="step size", ylabel="final mean return", ylim=(0, 520))
        legend_beside(axes)


def one_batch(histories: Mapping[str, CorridorHistory]) -> None:
    description = "The loss and the exact return, with fresh batches and with one batch"
    with figure(description, 2) as (left, right):
        exact(right, CORRIDOR_BEST, "the best policy")
        for name, (values, losses) in histories.items():
            band(left, range(losses.shape[1]), losses, name)
            band(right, range(values.shape[1]), values, name)
        left.set(xlabel="updates", ylabel="loss", title="What the optimiser sees")
        right.set(xlabel="updates", ylabel="exact $J$", title="What we want")


def moving_shoals(histories: Mapping[float, FishingHistory]) -> None:
    def draw(beta: float) -> None:
        updates = np.arange(histories[beta].values.shape[1])
        best = np.repeat([best_fishing_value(sea) for sea in SEAS], len(updates) // 2)
        description = f"Fishing in a sea that changes, with a bonus of {beta:g} and with none"
        with figure(description, 2) as (left, right):
            left.plot(updates, best, "k--", linewidth=1, label="the best policy")
            colours = {0: GREY, beta: ORANGE}  # One curve, if β is 0 itself.
            for each, colour in colours.items():
                values, near = histories[each]
                band(left, updates, values, f"β = {each:g}", color=colour)
                band(right, updates, near, f"β = {each:g}", color=colour)
            left.set(xlabel="updates", ylabel="exact $J$", ylim=(0, 7.9), title="The return")
            left.get_legend().set_loc("upper left")
            right.set(xlabel="updates", ylabel="chance of sailing near", title="Exploration")
            right.set(yscale="log", ylim=(2e-4, 1.3))
            right.get_legend().set_loc("lower right")

    slider(draw, "β", histories, start=1.0)


def motor(paths: np.ndarray) -> None:
    means, spreads = paths
    updates = np.arange(means.shape[1])
    with figure("The mean and the spread of a Gaussian policy as it learns", 2) as (left, right):
        exact(left, 2, "the best force")
        band(left, updates, means, "μ")
        band(right, updates, spreads, "σ")
        left.set(xlabel="updates", ylabel="μ", ylim=(-0.3, 2.5))
        right.set(xlabel="updates", ylabel="σ", yscale="log")
        right.yaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), minor_locator=NullLocator())
        right.yaxis.set_major_formatter("{x:g}")
