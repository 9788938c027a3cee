"""What the experiments of notebook 3 measure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from rlutils.ars import Curves
from rlutils.ars.tasks import TASKS
from rlutils.experiments.ars.ferry import USUAL_DIMENSION, USUAL_HORIZON, Dial
from rlutils.experiments.ars.repairs import Regulation
from rlutils.experiments.ars.settings import Sensitivity, Speed
from rlutils.experiments.ars.swimmer import Swimming
from rlutils.plots.curves import band, exact, legend_beside
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, figure
from rlutils.plots.sliders import slider
from rlutils.plots.tables import table

EPISODES, RETURN = "training episodes", "return in fresh episodes"
VERSION_COLOURS = {"BRS": GREY, "V1": BLUE, "V1-t": GREEN, "V2": ORANGE, "V2-t": RED}


def _title(world: str) -> str:
    return world.removeprefix("rlutils/").partition("-")[0]


def learning(curves: dict[str, Curves], title: str) -> None:
    with figure(f"Learning curves. {title}", size=(8.2, 3.4)) as axes:
        for name, each in curves.items():
            band(axes, each.episodes, each.scores, name, color=VERSION_COLOURS.get(name))
        axes.set(xlabel=EPISODES, ylabel=RETURN, title=title)
        legend_beside(axes)


def reward_scales(results: dict[float, dict[str, Curves]], start: float) -> None:
    def draw(scale: float) -> None:
        learning(results[scale], f"CartPole, learning from rewards multiplied by {scale:g}")

    slider(draw, "reward scale", results, start)


def regulator(result: Regulation) -> None:
    description = "V1 nears the regulator's optimal cost, while BRS stalls or blows up"
    with figure(description, 2) as (every_run, v1):
        colours, episodes = (BLUE, GREY, PURPLE), next(iter(result.curves.values())).episodes
        for (name, curves), colour in zip(result.curves.items(), colours, strict=True):
            lines = every_run.plot(episodes, -curves.scores.T, colour, lw=0.8, alpha=0.7)
            lines[0].set_label(name)
            for line in lines:
                line.set_zorder(3 if colour == BLUE else 2)
        every_run.set(xlabel=EPISODES, ylabel="cost of a fresh episode", yscale="log")
        every_run.set_title("Every run")
        for sample in every_run.legend(loc="center right").get_lines():
            sample.set(linewidth=2.5, alpha=1)
        exact(v1, result.best_cost, f"Riccati optimum, {result.best_cost:.4f}")
        # An infinite cost has no place on the axis, so it is drawn far above the top.
        band(v1, episodes, np.minimum(result.costs, 1e6), "V1", color=BLUE)
        v1.set(xlabel=EPISODES, ylabel="exact long-run cost per step", ylim=(0.12, 0.4))
        v1.set_title("V1, close up")


def state_scales(states: np.ndarray, mean: np.ndarray, var: np.ndarray) -> None:
    description = "MountainCar's states lie on a thin line, and fill a disc once normalised"
    with figure(description, 2) as (raw, normalised):
        raw.plot(*states.T, ".", markersize=1.5, alpha=0.4)
        raw.plot(0, 0, "k+")
        raw.set(xlabel="position", ylabel="velocity", title="What V1 sees")
        normalised.plot(*((states - mean) / np.sqrt(var)).T, ".", markersize=1.5, alpha=0.4)
        normalised.plot(0, 0, "k+")
        normalised.set(xlabel="position, normalised", ylabel="velocity, normalised")
        normalised.set_title("What V2 sees")
        for axes in (raw, normalised):
            axes.set_aspect("equal", adjustable="datalim")


def random_drivers(shares: dict[str, float]) -> None:
    rows = ([name, f"{share:.1%}"] for name, share in shares.items())
    table(["the policies see", "share that reach the goal"], rows)


def ablation(results: dict[str, dict[str, Curves]]) -> None:
    with figure("Five versions of random search on CartPole and MountainCar", 2) as panels:
        for axes, (world, curves) in zip(panels, results.items(), strict=True):
            for name, each in curves.items():
                trained, colour = each.scores[:, 1:], VERSION_COLOURS[name]
                band(axes, each.episodes[1:], trained, name, "error", color=colour, marker=".")
            axes.set(xlabel=EPISODES, ylabel=RETURN, title=_title(world), xticks=each.episodes[1:])
        panels[0].get_legend().remove()
        legend_beside(panels[1])


def spread_of_scores(scores: dict[str, np.ndarray]) -> None:
    rows = ([name, *np.percentile(each, [25, 50, 75])] for name, each in scores.items())
    table(["return", "lower quartile", "median", "upper quartile"], rows, digits=0)


def percentiles(results: dict[str, Curves]) -> None:
    with figure("Return against training episodes, by percentile of the seeds", 2) as panels:
        for axes, (world, curves) in zip(panels, results.items(), strict=True):
            for low, high, colour in [(30, 100, BLUE), (10, 30, ORANGE), (0, 10, RED)]:
                edges = np.percentile(curves.scores, [low, high], axis=0)
                label = f"{low} to {high}"
                axes.fill_between(
                    curves.episodes, *edges, color=colour, alpha=0.4, lw=0, label=label
                )
            axes.plot(curves.episodes, np.median(curves.scores, axis=0), "k:", label="median")
            axes.set(xlabel=EPISODES, ylabel=RETURN, title=_title(world))
        panels[1].legend(title=f"percentiles of\n{len(curves.scores)} seeds", title_fontsize=8)
        legend_beside(panels[1])


def _log_x(axes: Axes, values: Sequence[float] | np.ndarray, label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.xaxis.set_minor_locator(NullLocator())


def _log_y(axes: Axes, label: str) -> None:
    axes.set(yscale="log", ylabel=label)
    axes.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")


def robustness(results: dict[str, dict[str, Sensitivity]]) -> None:
    description = "The final return on two tasks, as ν, N or b changes alone"
    with figure(description, 3, 2, size=(9.6, 5.2), sharey="row") as rows:
        for panels, (world, settings) in zip(rows, results.items(), strict=True):
            for axes, (name, result) in zip(panels, settings.items(), strict=True):
                axes.axvline(result.usual, color=GREY, linestyle=":", linewidth=1)
                band(axes, result.values, result.scores, "V2-t", color=RED, marker="o")
                _log_x(axes, result.values, name)
                if axes is not rows[0, -1]:
                    axes.get_legend().remove()
            panels[0].set(ylabel=f"{_title(world)}\nfinal return")


def workers(result: Speed) -> None:
    counts, rounds = result
    description = "More workers need fewer iterations, and beyond a few they need more episodes"
    with figure(description, 2) as (wait, price):
        alone = np.median(rounds[:, 0])
        ideal = "if every worker counted in full"
        wait.plot(counts, alone * counts[0] / counts, "k--", linewidth=1, label=ideal)
        band(wait, counts, rounds, "V2-t", color=RED, marker="o")
        exact(price, alone * counts[0], ideal)
        band(price, counts, rounds * counts, "V2-t", color=RED, marker="o")
        _log_y(wait, "iterations until solved")
        _log_y(price, "episodes until solved")
        wait.set(title="The wait", ylim=(0.7, None))
        price.set(title="The price")
        price.get_legend().remove()
        for axes in (wait, price):
            _log_x(axes, counts, "workers, 2N")


def luck(returns: np.ndarray, best: int = 20) -> None:
    result = np.array([returns[:, 0], returns[:, 1:].mean(axis=1)])
    winners = np.argsort(result[0])[-best:]
    with figure("The best single episodes owe much of their lead to luck", size=(8.2, 3.4)) as axes:
        axes.plot(*result, ".", color=GREY, label=f"{len(returns)} perturbed policies")
        axes.plot(*result[:, winners], "o", color=RED, label=f"the {best} best episodes")
        ends = [result[0].min(), result[0].max()]
        axes.plot(ends, ends, "k--", linewidth=1, label="if one episode told the truth")
        axes.set(xlabel="return of its one episode", ylabel="mean return of 100 more")
        axes.set_title("Pendulum, one iteration")
        legend_beside(axes)


def overstatements(gaps: np.ndarray) -> None:
    error = 2 * gaps.std(ddof=1) / np.sqrt(len(gaps))
    with figure("By how much each contest overstates its winner", size=(8.2, 3)) as axes:
        axes.hist(gaps, bins=30, color=GREY, alpha=0.5, label=f"{len(gaps)} contests on Pendulum")
        axes.axvline(0, color="black", linestyle="--", linewidth=1, label="the truth")
        label = f"mean ± 2 standard errors: {gaps.mean():+z.0f} ± {error:.0f}"
        axes.axvline(gaps.mean(), color=RED, label=label)
        axes.set(xlabel="promised return − return in other episodes", ylabel="contests")
        legend_beside(axes)


def ferry_race(horizons: Dial, dimensions: Dial) -> None:
    description = "More steps slow REINFORCE alone, and more parameters slow ARS most"
    with figure(description, 2, sharey=True) as (left, right):
        for axes, dial, label in (left, horizons, "steps T"), (right, dimensions, "parameters d"):
            for name, episodes in dial.episodes.items():
                band(axes, dial.values, episodes, name, marker="o")
            _log_x(axes, dial.values, label)
        _log_y(left, "episodes to halve the miss")
        left.set_title(f"Only T changes (d = {USUAL_DIMENSION})")
        right.set_title(f"Only d changes (T = {USUAL_HORIZON})")
        right.get_legend().remove()


def swimming(result: Swimming) -> None:
    threshold = TASKS["Swimmer"].threshold
    with figure("Every run of ARS and of REINFORCE on Swimmer", size=(8.2, 3.4)) as axes:
        exact(axes, threshold, f"threshold, {threshold:g}")
        for (name, scores), colour in zip(result.scores.items(), (BLUE, ORANGE), strict=True):
            lines = axes.plot(result.episodes, scores.T, ".-", color=colour, linewidth=1.2)
            lines[0].set_label(f"{name}, {len(scores)} seeds")
        axes.set(xlabel=EPISODES, ylabel="return in a fresh episode", title="Swimmer, every run")
        legend_beside(axes)
