"""Notebook 2's figures and tables."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rlutils.experiments.fdsa.cartpole import CartPoleRuns
from rlutils.experiments.fdsa.climbing import BASKETS, PEAKS, basket_objective
from rlutils.experiments.fdsa.slopes import (
    SLOPE_AT_ZERO,
    TARGET_ERROR,
    Costs,
    ExactDifferences,
    NoisyErrors,
    corridor_objective,
)
from rlutils.experiments.targets import CARTPOLE_SOLVED
from rlutils.plots import band, exact, figure, slider, table
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY
from rlutils.plots.robots import animate_gaits
from rlutils.plots.strips import estimate_strips
from rlutils.worlds.quadruped import PARAMETER_NAMES

METHOD_COLOURS = {
    "forward": ORANGE,
    "central": BLUE,
    "central, common random numbers": PURPLE,
    "SPSA": GREEN,
}
GROUPS = {"−ε": -1, "0": 0, "+ε": 1}


def secant_slider(slopes: ExactDifferences) -> None:
    thetas = np.linspace(-1.7, 1.7, 200)

    def draw(epsilon: float) -> None:
        index = np.searchsorted(slopes.epsilons, epsilon)
        with figure("The corridor's objective, its tangent and two secants") as axes:
            axes.plot(thetas, corridor_objective(thetas[:, None]), color=GREY, label="J")
            tangent = corridor_objective([0]) + SLOPE_AT_ZERO * thetas
            axes.plot(thetas, tangent, "k--", linewidth=1, label="true slope at 0: 2")
            for name, slope, first in (
                ("forward", slopes.forward[index], 0),
                ("central", slopes.central[index], -epsilon),
            ):
                colour, ends = METHOD_COLOURS[name], np.array([first, epsilon])
                heights = corridor_objective(ends[:, None])
                line = heights[0] + slope * (thetas - first)
                axes.plot(thetas, line, color=colour, label=f"{name}: {slope:.2f}")
                axes.plot(ends, heights, "o", color=colour)
            axes.set(xlabel="θ", ylabel="J", ylim=(-26, -7), title=f"ε = {epsilon:.2g}")
            axes.legend(loc="lower right")

    slider(draw, "ε", slopes.epsilons, start=0.8)


def exact_errors(slopes: ExactDifferences) -> None:
    with figure("The error of each difference against ε, without noise") as axes:
        for name, values in (("forward", slopes.forward), ("central", slopes.central)):
            errors = np.abs(values - SLOPE_AT_ZERO)
            axes.loglog(slopes.epsilons, errors, ".-", color=METHOD_COLOURS[name], label=name)
        errors = np.abs(slopes.rounded - SLOPE_AT_ZERO)
        axes.loglog(slopes.epsilons, errors, ".--", color=SKY, label="central, 7 digits")
        axes.set(xlabel="ε", ylabel="error in the slope")
        axes.legend(loc="lower left")


def _against_theory(
    axes: Axes, x: np.ndarray, measured: Mapping[str, np.ndarray], theory: Mapping[str, np.ndarray]
) -> None:
    for name, values in measured.items():
        # Where pairing gains nothing, its dots would hide those without it.
        size = 4 if "common random numbers" in name else 7
        axes.loglog(x, values, "o", color=METHOD_COLOURS[name], markersize=size, label=name)
    for number, values in enumerate(theory.values()):
        axes.loglog(x, values, "k--", linewidth=1, label=None if number else "exact")


def noisy_errors(result: NoisyErrors) -> None:
    description = "The error of each difference against ε, and how often paired episodes differ"
    with figure(description, 2, size=(9.8, 4), width_ratios=[3, 2]) as (left, right):
        _against_theory(left, result.epsilons, result.measured, result.theory)
        left.plot(result.epsilons, result.bias, color=SKY, label="central, no noise", zorder=1)
        left.set(xlabel="ε", ylabel=f"root mean square error of {result.repeats} estimates")
        left.axhline(SLOPE_AT_ZERO, color=GREY, linestyle=":", label="the size of the slope itself")
        left.set_ylim(0.01, 300)
        left.legend(loc="lower left", frameon=True, framealpha=1)
        right.loglog(result.epsilons, result.differing, "o-", color=PURPLE)
        right.set(xlabel="ε", ylabel="share of pairs whose returns differ")
        right.set_title("Episodes at θ = ±ε, on the same seed")


def paired_slopes(slopes: Mapping[str, np.ndarray]) -> None:
    estimate_strips(slopes, SLOPE_AT_ZERO, "estimate of the corridor's slope at θ = 0")


def costs(results: Sequence[Costs]) -> None:
    description = "Evaluations needed against the number of parameters"
    with figure(description, len(results), sharey=True, squeeze=False) as panels:
        for axes, result in zip(panels[0], results, strict=True):
            _against_theory(axes, result.dimensions, result.measured, result.theory)
            axes.set(title=f"noise σ = {result.noise:g}", xlabel="parameters n")
        panels[0, 0].set(ylabel=f"evaluations for an error of {TARGET_ERROR:g}")
        panels[0, 0].legend(loc="upper left")


def running_means(samples: Mapping[str, np.ndarray], truth: float) -> None:
    """One panel for each array of estimates, shaped (runs, estimates)."""
    description = "Running means of estimates, for each kind of direction"
    with figure(description, len(samples), sharey=True, squeeze=False) as (panels,):
        for axes, (name, estimates) in zip(panels, samples.items(), strict=True):
            counts = np.arange(1, estimates.shape[1] + 1)
            means = estimates.cumsum(axis=1) / counts
            axes.semilogx(counts, means.T, color=GREEN, linewidth=0.8, alpha=0.7)
            exact(axes, truth, "the truth")
            axes.set(title=f"{name}: {len(means)} runs", xlabel="estimates averaged")
        panels[0].set(ylabel="mean so far", ylim=(truth - 5, truth + 5))
        panels[0].legend()


def peaks() -> None:
    thetas = np.linspace(-2.6, 2, 200)
    with figure("A symmetric and a lopsided peak with the same top", size=(6.4, 2.8)) as axes:
        for name, peak in PEAKS.items():
            axes.plot(thetas, peak(thetas[:, None]), label=name)
        axes.set(xlabel="θ", ylabel="J", ylim=(-4.5, -0.7))
        axes.legend(loc="lower center")


def schedules(paths: Mapping[str, Mapping[str, np.ndarray]]) -> None:
    description = "Where each schedule leads, on the symmetric and on the lopsided peak"
    rows = math.ceil(len(paths) / 2)
    options = {"sharex": True, "sharey": True, "squeeze": False}
    with figure(description, 2, rows, size=(9.2, 2.9 * rows), **options) as panels:
        for spare in panels.flat[len(paths) :]:
            spare.axis("off")
        for axes, (name, by_peak) in zip(panels.flat, paths.items(), strict=False):
            exact(axes, 0, "the top")
            for shape, runs in by_peak.items():
                # Every step would make the bands too ragged to read.
                shown = np.linspace(0, 1, 50) ** 2 * (runs.shape[1] - 1)
                steps = np.unique(shown.round().astype(int))
                band(axes, steps, runs[:, steps], shape)
            axes.set(title=name, xlabel="iteration", ylabel="θ")
            axes.get_legend().set(loc="lower right", visible=axes is panels[0, 0])
            axes.label_outer()


def _basket_landscape(axes: Axes) -> None:
    aims = np.linspace(-1, 9, 200)
    for near, far, reward in BASKETS:
        axes.axvspan(near, far, color=GREEN, alpha=0.1 * reward, linewidth=0)
        axes.text((near + far) / 2, 0.08, f"pays {reward}", ha="center")
    axes.plot(aims, basket_objective(aims[:, None]), color=GREY)
    axes.set(ylim=(0, 1.55), ylabel="J(θ), exact")


def baskets() -> None:
    with figure("Two baskets, and the expected reward of each aim", size=(6.4, 2.6)) as axes:
        _basket_landscape(axes)
        axes.set_xlabel("aim θ")


def basket_climbs(climbs: Mapping[str, np.ndarray]) -> None:
    description = "The path from each starting aim, and the peak on which it ends"
    options = {"sharex": True, "sharey": "row", "squeeze": False, "height_ratios": [2, 3]}
    with figure(description, len(climbs), 2, size=(9.2, 4.8), **options) as panels:
        for (top, bottom), (name, paths) in zip(panels.T, climbs.items(), strict=True):
            _basket_landscape(top)
            for path in paths:
                colour = BLUE if path[-1] > BASKETS[-1][0] else ORANGE
                top.plot(path[-1], basket_objective(path[-1:]), "o", color=colour)
                bottom.plot(path, np.arange(len(path)), "o-", color=colour, markevery=[0])
            top.set_title(name)
            bottom.set(xlabel="aim θ", ylabel="iteration")
            top.label_outer()
            bottom.label_outer()
        panels[1, 0].invert_yaxis()


def staircase(weights: np.ndarray, returns: Mapping[str, np.ndarray]) -> None:
    with figure("CartPole's return along one weight is a staircase") as axes:
        for name, values in returns.items():
            axes.plot(weights, values, drawstyle="steps-mid", linewidth=1.3, label=name)
        axes.set(xlabel="weight on the pole's angular velocity", ylabel="return")
        axes.legend(loc="upper left")


def cartpole_slopes(slopes: Mapping[float, np.ndarray]) -> None:
    rows = [[f"{epsilon:g}", *gradient] for epsilon, gradient in slopes.items()]
    table(["ε", "position", "velocity", "angle", "angular velocity"], rows, digits=1)


def cartpole(results: Mapping[str, CartPoleRuns], episodes: int) -> None:
    """Each method's runs in a panel of their own, on a budget of `episodes`, then step for step."""
    shared_steps = min(runs.returns.shape[1] for runs in results.values())
    with figure("Learning curves on CartPole", len(results) + 1, sharey=True) as (*panels, last):
        for axes, (name, runs) in zip(panels, results.items(), strict=True):
            spent, colour = np.linspace(0, episodes, runs.returns.shape[1]), METHOD_COLOURS[name]
            band(axes, spent, runs.returns, name, color=colour)
            axes.set(title=name, xlabel="training episodes")
            axes.get_legend().set_loc("lower right")
            first_steps = runs.returns[:, :shared_steps]
            mean = first_steps.mean(axis=0)
            error = 2 * first_steps.std(axis=0, ddof=1) / np.sqrt(len(first_steps))
            last.errorbar(range(shared_steps), mean, error, errorevery=5, color=colour, label=name)
        panels[0].set(ylabel="return", ylim=(-110, 520), yticks=range(0, 501, 100))
        last.set(title="Step for step", xlabel="steps", xticks=range(0, shared_steps, 5))
        last.legend(loc="lower right", title="mean ± 2 standard errors", title_fontsize=8)
    rows = [
        [
            name,
            np.median(runs.final),
            f"{np.sum(runs.final >= CARTPOLE_SOLVED)} of {len(runs.final)}",
        ]
        for name, runs in results.items()
    ]
    header = ["in Gymnasium itself", "median final return", f"runs at {CARTPOLE_SOLVED} or more"]
    table(header, rows, digits=0)


def three_groups(signs: np.ndarray, speeds: np.ndarray, step: ArrayLike) -> None:
    """One iteration: each parameter's trials in three groups, and the step that followed."""

    def summary(group: np.ndarray) -> str:
        return f"{group.mean():.1f} ({len(group)})" if len(group) else "empty"

    rows = [
        [name, *(summary(speeds[column == sign]) for sign in GROUPS.values()), move]
        for name, column, move in zip(PARAMETER_NAMES, signs.T, np.asarray(step), strict=True)
    ]
    table(["mean speed (trials)", *GROUPS, "your step, in ε"], rows, digits=2)


def gait_learning(speeds: np.ndarray, by_part: Mapping[str, np.ndarray]) -> None:
    """`speeds` is (runs, K + 1), and `by_part` has each run's speed with part of what it learnt."""
    description = "The simulated robot's speed as it learns, and which parameters bring the gain"
    with figure(description, 2, sharey=True) as (left, right):
        iterations = np.arange(speeds.shape[1])
        left.plot(iterations, speeds.T, color=BLUE, linewidth=0.5, alpha=0.5)
        exact(left, 2 * speeds[:, 0].mean(), "twice the starting speed")
        band(left, iterations, speeds, "your step (thin: single runs)")
        left.set(xlabel="iteration", ylabel="speed (mm/s)", xticks=iterations[::5])
        for name, each in by_part.items():
            right.bar(name, np.median(each), color=SKY, alpha=0.5)
            right.plot([name] * len(each), each, "o", color=BLUE, markersize=4)
        right.set(xlabel="learnt values put into the starting gait")
        right.set_title("Each run, and the median")


def before_and_after(gaits: np.ndarray, speeds: np.ndarray) -> None:
    """Race the starting gait against that of the median run, and list their parameters."""
    typical = np.argsort(speeds[:, -1])[len(speeds) // 2]
    before, after = gaits[typical, [0, -1]]
    animate_gaits({"before": before, "after": after})
    table(["parameter", "before", "after"], zip(PARAMETER_NAMES, before, after, strict=True), 2)
