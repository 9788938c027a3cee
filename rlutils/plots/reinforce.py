"""Figures of notebook 6."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, Rectangle

from rlutils.experiments.reinforce.gaussian import Clipping, Puck
from rlutils.experiments.reinforce.pole import StepSizeSweep
from rlutils.experiments.reinforce.short_corridor import (
    Corridor,
    Edges,
)
from rlutils.experiments.reinforce.theorem import GradientRoutes
from rlutils.experiments.targets import CARTPOLE_SOLVED, CORRIDOR_BEST, CORRIDOR_BEST_RIGHT
from rlutils.lockstep import Training
from rlutils.plots import animate, band, exact, figure, new_figure, slider, table
from rlutils.plots.curves import final_scores
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, RED
from rlutils.plots.scenes.shapes import arrow, blank, label
from rlutils.worlds.fishing import ACTION_NAMES, STATE_NAMES
from rlutils.worlds.point_mass import WALL

_POINTER = {"arrowstyle": "->", "color": GREY}


def theorem(result: GradientRoutes) -> None:
    """Two tables: what goes into the theorem, and the gradient by each route."""
    ingredients, gradients = [], []
    for each in result.choices:
        names = [STATE_NAMES[each.state], ACTION_NAMES[each.state][each.action]]
        ingredients.append([*names, each.visits, each.probability, each.q, each.advantage])
        entries = [gradient[each.action, each.state] for gradient in result.gradients.values()]
        gradients.append([*names, *entries])
    table(["state", "action", "visits η", "π", "q", "advantage"], ingredients, digits=4)
    table(["∇J by the logit of", "action", *result.gradients], gradients, digits=7)


def _power(step_size: float) -> str:
    return f"$\\alpha = 2^{{{np.log2(step_size):.3g}}}$"


def corridor_values(right: np.ndarray, values: np.ndarray) -> None:
    with figure("The short corridor's expected return against the chance of going right") as axes:
        axes.plot(right, values)
        axes.plot(CORRIDOR_BEST_RIGHT, CORRIDOR_BEST, "o", color=GREEN, label="the best policy")
        greedy = np.array([0.05, 0.95])
        heights = np.interp(greedy, right, values)
        axes.plot(greedy, heights, "s", color=RED, label="the two ε-greedy policies, ε = 0.1")
        axes.set(xlabel="probability $p$ of going right", ylabel="exact $J$", ylim=(-100, 0))
        axes.legend(loc="lower center")


def _corridor_curves(description: str, curves: dict[str, np.ndarray]) -> None:
    with figure(description, size=(7.5, 3.8)) as axes:
        exact(axes, CORRIDOR_BEST, "the best policy, −11.66")
        for name, returns in curves.items():
            band(axes, np.arange(returns.shape[1]) + 1, returns, name, "error", linewidth=0.8)
        axes.set(xlabel="episode", ylabel="return of the episode", ylim=(-110, -5))


def corridor(result: Corridor) -> None:
    curves = dict(zip(map(_power, result.step_sizes), result.returns, strict=True))
    _corridor_curves("REINFORCE's learning curves on the short corridor", curves)


def with_baseline(plain: Corridor, helped: Corridor) -> None:
    curves = {
        f"no baseline, {_power(plain.step_sizes[0])}": plain.returns[0],
        f"baseline, {_power(helped.step_sizes[0])}": helped.returns[0],
    }
    _corridor_curves("REINFORCE on the short corridor with and without a baseline", curves)


def step_size_slider(result: Corridor, start: float) -> None:
    exponents = np.log2(result.step_sizes).tolist()

    def draw(exponent: float) -> None:
        right = result.right[exponents.index(exponent)]
        with figure("Each run's probability of going right, episode by episode") as axes:
            axes.plot(right.T, color=BLUE, linewidth=0.7, alpha=0.5)
            exact(axes, CORRIDOR_BEST_RIGHT, "the best $p$")
            axes.set(xlabel="episode", ylabel="probability $p$ of going right", ylim=(-0.03, 1.03))
            stuck = np.sum(np.abs(right[:, -1] - 0.5) > 0.499)
            axes.set_title(f"{_power(2**exponent)}: {stuck} of {len(right)} runs end at an edge")
            axes.legend(loc="center left", bbox_to_anchor=(1, CORRIDOR_BEST_RIGHT))

    slider(draw, "log₂ α", exponents, start)


def edges(result: Edges) -> None:
    description = "The corridor's episode length and gradient, with and without a time limit"
    with figure(description, 2) as (left, right):
        for name, style in zip(result.lengths, ("-", "--"), strict=True):
            left.plot(result.logits, result.lengths[name], style, label=name)
            right.plot(result.logits, np.abs(result.slopes[name]), style)
        left.set(xlabel="logit of going right", ylabel="expected steps, $-J$", yscale="log")
        right.set(xlabel="logit of going right", ylabel="size of the gradient", yscale="log")
        right.annotate("the best $p$", (0.4, 0.3), (0.4, 1e-3), ha="center", arrowprops=_POINTER)
        left.legend(loc="upper center")


def spreads(plain: Corridor, helped: Corridor) -> None:
    """How far the runs stray from the best policy, at one and the same step size."""
    episodes = min(plain.right.shape[2], helped.right.shape[2])
    with figure("The distance from the best policy with and without a baseline") as axes:
        for result, name in ((plain, "no baseline"), (helped, "baseline")):
            distances = np.abs(result.right[0, :, :episodes] - CORRIDOR_BEST_RIGHT)
            band(axes, np.arange(episodes) + 1, distances, name, "error", linewidth=1)
        axes.set(xlabel="episode", ylabel="distance $|p - p^*|$", ylim=(0, 0.56))
        axes.set_title(f"Both with {_power(helped.step_sizes[0])}")


def endings(episodes: list[tuple]) -> None:
    """The pole's angle in episodes from `collect_episode`, coloured by how they ended."""
    with figure("The pole's angle in episodes that terminated and that were truncated") as axes:
        for flag, colour, name in ((True, RED, "terminated"), (False, BLUE, "truncated")):
            angles = [np.degrees(seen)[:, 2] for seen, *_, ended in episodes if ended == flag]
            for each in angles:
                axes.plot(each, color=colour, linewidth=1, alpha=0.7)
            axes.plot([], color=colour, label=f"{len(angles)} {name}")
        exact(axes, 12, "the pole falls")
        exact(axes, -12, "")
        axes.set(xlabel="step $t$", ylabel="angle of the pole (degrees)")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def own_loop(returns: np.ndarray, window: int = 20) -> None:
    with figure("Learning curves of your own training loop on CartPole") as axes:
        smooth = np.lib.stride_tricks.sliding_window_view(returns, window, axis=1).mean(axis=2)
        axes.plot(np.arange(window, returns.shape[1] + 1), smooth.T, linewidth=1.2)
        axes.set(xlabel="episode", ylabel=f"return, mean of {window} episodes", ylim=(0, None))
        axes.set_title(f"{len(returns)} runs that differ only in their seed")


def cartpole(training: Training, scores: np.ndarray) -> None:
    with figure("Batched REINFORCE on CartPole, and each run's final score", 2) as (left, right):
        band(left, np.arange(training.returns.shape[1]) + 1, training.returns, "batched REINFORCE")
        left.set(xlabel="update", ylabel="mean return of the batch", title="Training")
        final_scores(right, scores, CARTPOLE_SOLVED)
        for axes in (left, right):
            axes.set_ylim(0, 520)


def ablation(sweeps: Mapping[str, StepSizeSweep]) -> None:
    """A panel for each recipe: its final returns against the step size."""
    description = "Final returns on CartPole by step size, with raw and with scaled observations"
    with figure(description, len(sweeps), size=(10, 4), sharey=True, squeeze=False) as (row,):
        for axes, (name, sweep) in zip(row, sweeps.items(), strict=True):
            exact(axes, CARTPOLE_SOLVED, "solved")
            _final_returns(axes, sweep.step_sizes, sweep.raw, "raw", BLUE, counts_at=530)
            _final_returns(axes, sweep.step_sizes, sweep.scaled, "scaled", ORANGE, counts_at=570)
            axes.set(title=name, xscale="log", xlabel="step size", ylim=(0, 600))
            axes.set_yticks(range(0, 501, 100))
        row[0].set(ylabel="mean return after training")
        row[0].figure.legend(
            *row[0].get_legend_handles_labels(),
            loc="outside lower center",
            ncols=3,
            title=f"Dots are the {sweep.raw.shape[1]} runs, and lines their means. "
            "The numbers count the runs that solve it.",
            title_fontsize=9,
        )


def _final_returns(
    axes: Axes,
    step_sizes: Sequence[float],
    finals: np.ndarray,
    name: str,
    colour: str,
    counts_at: float,
) -> None:
    axes.plot(step_sizes, finals, ".", color=colour, alpha=0.35, markersize=5)
    axes.plot(step_sizes, finals.mean(axis=1), color=colour, label=f"{name} observations")
    for step_size, solved in zip(step_sizes, (finals >= CARTPOLE_SOLVED).sum(axis=1), strict=True):
        label(axes, (step_size, counts_at), str(solved), colour, weight="bold")


def _table_top(axes: Axes) -> None:
    blank(axes, (-WALL - 0.1, WALL + 0.1), (-WALL - 0.1, WALL + 0.1))
    axes.add_patch(Rectangle((-WALL, -WALL), 2 * WALL, 2 * WALL, fill=False, color=GREY))
    axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle=":"))
    axes.plot(0, 0, "x", color=RED, markersize=8)


def puck_table() -> None:
    description = "A puck on a walled table, pushed by two forces, at distance 1 from the middle"
    with figure(description, size=(3.6, 3.6)) as axes:
        _table_top(axes)
        x, y = 0.6, 0.8
        arrow(axes, (x, y), (x + 0.8, y), ORANGE)
        arrow(axes, (x, y), (x, y + 0.75), ORANGE)
        axes.add_patch(Circle((x, y), 0.14, color=BLUE, zorder=5))
        label(axes, (x + 0.7, y + 0.45), "two\nforces", ORANGE)
        label(axes, (0, -0.3), "the middle", RED)
        label(axes, (0, -1.35), "it starts anywhere on this ring", GREY)


def puck(results: Mapping[str, Puck]) -> None:
    with figure("A Gaussian policy's return and its σ during training", 2) as (left, right):
        for name, result in results.items():
            updates = np.arange(result.returns.shape[1]) + 1
            band(left, updates, result.returns, name)
            band(right, updates, result.stds, name)
        left.set(xlabel="update", ylabel="mean return of the batch")
        right.set(xlabel="update", ylabel="σ, mean of the two forces", ylim=(0, 1.1))
        right.get_legend().remove()


def puck_paths(result: Puck, every: int = 3) -> None:
    drawing, axes = new_figure(size=(3.6, 3.8))
    _table_top(axes)
    lines = axes.add_collection(LineCollection([], colors=BLUE, linewidths=1))
    caption = label(axes, (0, WALL + 0.25), "After 0 updates", size=11)

    def draw(frame: int) -> None:
        lines.set_segments(result.paths[frame * every])
        caption.set_text(f"After {frame * every} updates")

    animate(
        drawing,
        draw,
        frames=len(result.paths) // every,
        fps=5,
        description="The puck's paths as the policy learns",
        moving=[lines, caption],
        still=-1,
    )


def clipping(result: Clipping) -> None:
    description = "Estimates of the motor's gradient beside the exact one, and where they lead"
    with figure(description, 2) as (left, right):
        left.axhline(0, color=GREY, linewidth=0.6)
        left.plot(result.means, result.exact, "k--", linewidth=1, label="exact")
        exact(right, result.best, "the best μ")
        for name, colour, marker in zip(result.estimates, (ORANGE, BLUE), "s.", strict=True):
            left.plot(result.means, result.estimates[name], marker, color=colour, label=name)
            right.plot(result.paths[name].T, color=colour, linewidth=1)
        left.set(xlabel="the policy's mean μ", ylabel="$dJ/d\\mu$")
        right.set(xlabel="update", ylabel="μ", ylim=(0, 4))
        right.set_title(f"{len(result.paths[name])} runs of each")
        left.legend(loc="upper center")
        right.legend(loc="upper right")
