"""Notebook 1's figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rlutils.experiments.stochastic_policies.answers import ProbabilityCurves, ValueCurve
from rlutils.experiments.stochastic_policies.games import Match
from rlutils.experiments.stochastic_policies.gridworld import (
    GRID,
    Learning,
    RivalPolicies,
    WalkLengths,
)
from rlutils.experiments.targets import CORRIDOR_BEST, corridor_return
from rlutils.plots import animate, band, exact, figure, new_figure, slider, table
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, COLOURS, GREEN, GREY, ORANGE, RED
from rlutils.plots.rock_paper_scissors_game import rock_paper_scissors as rock_paper_scissors
from rlutils.worlds.rock_paper_scissors import THROWS

ROUNDS_AVERAGED = 20
FRAMES_PER_STEP = 2


def temperature_slider(curves: ProbabilityCurves) -> None:
    def draw(temperature: float) -> None:
        index = np.searchsorted(curves.x, temperature)
        with figure("Softmax probabilities at one temperature, and at all", 2) as (bars, lines):
            heights = [probs[index] for probs in curves.probs.values()]
            bars.bar_label(bars.bar(list(curves.probs), heights, color=COLOURS), fmt="%.2f")
            bars.set(xlabel="the action's preference", ylabel="probability", ylim=(0, 1.08))
            bars.set_title(f"temperature {temperature:.3g}")
            for probs in curves.probs.values():
                lines.semilogx(curves.x, probs)
            lines.axvline(temperature, color="black", linewidth=1)
            lines.set(xlabel="temperature", ylabel="probability", ylim=(0, 1.08))

    slider(draw, "temperature", curves.x, start=1)


def responses(curves: ProbabilityCurves) -> None:
    with figure("Softmax responds smoothly to a change, and ε-greedy jumps") as axes:
        for name, probs in curves.probs.items():
            axes.plot(curves.x, probs, label=name)
        axes.set(xlabel="the first action's number (the others' are 0 and −1)")
        axes.set(ylabel="probability of the first action")
        axes.legend()


def guarantees(policies: np.ndarray, payoffs: np.ndarray) -> None:
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    with figure("The worst-case payoff of every policy, on a triangle", size=(6, 3.9)) as axes:
        points = policies @ corners
        shading = axes.tricontourf(*points.T, payoffs, levels=10)
        axes.figure.colorbar(shading, label="worst-case payoff", shrink=0.85)
        axes.plot(*points[payoffs.argmax()], "k*", markersize=11, label="the safest policy")
        axes.plot([0, 0.5], [0, np.sqrt(0.75) / 3], color=RED, label="ε-greedy,\nε from 0 to 1")
        for name, corner in zip(THROWS, corners, strict=True):
            axes.text(corner[0], corner[1] * 1.11 - 0.07, f"always {name}", ha="center")
        axes.set(aspect="equal", xlim=(-0.2, 1.2), ylim=(-0.1, 0.95))
        axes.axis("off")
        axes.legend(loc="upper left", bbox_to_anchor=(-0.05, 0.9))


def matches(results: list[Match]) -> None:
    description = "Payoffs of ε-greedy players against an opponent that adapts, and a simpler one"
    titles = (
        "Fixed values\n(dashed: the worst-case payoff)",
        "Values that keep learning",
        "The same, if the opponent\nignores the last round",
    )
    with figure(description, 3, sharey=True, size=(10, 4.1)) as panels:
        for match, colour in zip(results, COLOURS, strict=False):
            exact(panels[0], match.guarantee, "")
            played = match.fixed, match.learning, match.unwatched
            for axes, payoffs in zip(panels, played, strict=True):
                blocks = payoffs.reshape(len(payoffs), -1, ROUNDS_AVERAGED).mean(axis=2)
                rounds = ROUNDS_AVERAGED * np.arange(1, blocks.shape[1] + 1)
                band(axes, rounds, blocks, f"ε = {match.epsilon:g}", "error", color=colour)
        meaning = panels[0].get_legend().get_title().get_text()
        for axes, title in zip(panels, titles, strict=True):
            axes.set(title=title, xlabel="round")
            axes.get_legend().remove()
        panels[0].set_ylabel(f"our mean payoff over {ROUNDS_AVERAGED} rounds")
        entries = panels[1].get_legend_handles_labels()
        panels[0].figure.legend(
            *entries,
            title=meaning,
            title_fontsize=8,
            loc="outside lower center",
            ncols=len(results),
        )


def _board(axes: Axes) -> None:
    for column in range(5):
        shade = "0.8" if column % 2 else "white"
        axes.add_patch(Rectangle((column - 0.5, -0.5), 1, 1, facecolor=shade, edgecolor="black"))
    for column, name, colour in ((0, "skull", RED), (2, "money", GREEN), (4, "skull", RED)):
        tint = (colour, 0.25)
        axes.add_patch(Rectangle((column - 0.5, -1.5), 1, 1, facecolor=tint, edgecolor="black"))
        axes.text(column, -1.44, name, ha="center", va="bottom", fontsize=9)
    axes.set(xlim=(-0.55, 4.55), ylim=(-1.55, 0.55), aspect="equal")
    axes.axis("off")


def gridworld() -> None:
    with figure("Five cells above a skull, money and a skull", size=(5.6, 2.4)) as axes:
        _board(axes)
        for column, name in enumerate(("west end", "grey", "middle", "grey", "east end")):
            axes.text(column, 0, f"state {column}\n“{name}”", ha="center", va="center")
        for column in (0, 2, 4):
            axes.text(column, -0.95, "+10" if column == 2 else "−10", ha="center", fontsize=13)


def contest(result: RivalPolicies) -> None:
    description = "The objective of every deterministic policy, of ε-greedy and of a coin"
    with figure(description, 3, sharey=True) as (listed, greedy, coin):
        ranks = np.arange(1, len(result.deterministic) + 1)
        listed.plot(ranks, result.deterministic, ".", color=BLUE)
        listed.set(title="Every deterministic policy", xlabel="policy, sorted", ylabel="J")
        greedy.plot(*result.by_epsilon, color=ORANGE, label="in every cell")
        greedy.plot(*result.by_grey_epsilon, "-.", color=RED, label="in the grey cells only")
        greedy.legend(title="exploring", title_fontsize=9, loc="lower left", alignment="left")
        greedy.set(title="ε-greedy around the best of them", xlabel="ε")
        coin.plot(*result.by_coin, color=GREEN)
        coin.set(title="A coin in the grey cells only", xlabel="P(east | grey)")
        for axes in (listed, greedy, coin):
            exact(axes, result.by_coin.values.max(), "best stochastic")
        listed.legend(loc="upper left", bbox_to_anchor=(0, 0.93))
    rows = [[name, *values, GRID.start @ values] for name, values in result.values.items()]
    table(["policy", *(f"v({state})" for state in range(5)), "J"], rows, digits=2)


def walks(places: Mapping[str, np.ndarray]) -> None:
    drawing, (boards,) = new_figure(len(places), size=(10, 1.9), squeeze=False)
    times, walkers, _ = next(iter(places.values())).shape
    jitter = np.random.default_rng(0).uniform([-0.38, -0.15], [0.38, 0.38], (walkers, 2))
    dots = [axes.plot([], [], "o", color=BLUE, markersize=3)[0] for axes in boards]
    for axes in boards:
        _board(axes)

    def draw(frame: int) -> None:
        step, part = divmod(frame, FRAMES_PER_STEP)
        for axes, line, (name, path) in zip(boards, dots, places.items(), strict=True):
            move = path[min(step + 1, times - 1)] - path[step]
            line.set_data(*(path[step] + move * part / FRAMES_PER_STEP + jitter).T)
            rich = (path[step] == (2, -1)).all(axis=1).sum()
            axes.set_title(f"{name}\nstep {step}: {rich} of {walkers} have the money", size=10)

    frames = FRAMES_PER_STEP * (times - 1) + 1
    description = "Walkers follow three policies in the aliased gridworld"
    moving = [*dots, *(axes.title for axes in boards)]
    animate(drawing, draw, frames, 6, description, moving=moving, colours=31)


def walk_lengths(result: WalkLengths) -> None:
    with figure("The mean length of played episodes beside the exact one, for each coin") as axes:
        axes.plot(result.east, result.exact, "k--", linewidth=1, label="your policy_values")
        band(axes, result.east, result.played, "your walk_length", "error", marker="o")
        axes.set(xlabel="P(east | grey)", ylabel="mean steps to the money", ylim=(0, None))
        legend_beside(axes)


def learning(results: Mapping[str, Learning]) -> None:
    description = f"The value and the grey cell's coin as hill climbers learn: {'; '.join(results)}"
    with figure(description, 2, size=(9.8, 3.8)) as (left, right):
        first = next(iter(results.values()))
        proposals = np.arange(first.objective.shape[1])
        exact(left, first.best_stochastic, "the fair coin")
        best = "best deterministic, with aliasing"
        left.axhline(first.best_deterministic, color=GREY, ls=":", label=best)
        exact(right, 0.5, "")
        for (name, result), colour in zip(results.items(), COLOURS, strict=False):
            band(left, proposals, result.objective, name, color=colour)
            right.plot(proposals, result.east.T, color=colour, linewidth=0.6, alpha=0.4)
        left.set(xlabel="proposals", ylabel="J")
        left.get_legend().set_loc("lower right")
        right.set(xlabel="proposals", ylabel="P(east) in state 1", ylim=(-0.02, 1.02))
        right.set_title("Each run, in the western grey cell")


def improvements(paths: Mapping[str, Sequence[float]]) -> None:
    with figure("The corridor's value over rounds of improvement", size=(8.4, 3.4)) as axes:
        for (name, path), marker in zip(paths.items(), "os^v", strict=False):
            axes.plot(path, marker=marker, markersize=4, linewidth=1.3, label=name)
        exact(axes, CORRIDOR_BEST, "the best single coin")
        axes.set(xlabel="iteration", ylabel="J", ylim=(-90, 0))
        axes.locator_params(axis="x", integer=True)
        legend_beside(axes)


def corridor(curve: ValueCurve, marked: Mapping[str, tuple[float, float]]) -> None:
    """The student's curve beside the closed form, with its peak and some (p, J) points marked."""
    right, values = curve
    with figure("The short corridor's value against the chance of going right") as axes:
        axes.plot(right, values, linewidth=3, label="your policy_values")
        axes.plot(right, corridor_return(right), "k--", linewidth=1, label="closed form")
        peak = {"the best policy": (right[values.argmax()], values.max())}
        for name, (p, value) in {**marked, **peak}.items():
            axes.plot(p, value, "o", color=RED)
            side, offset = ("left", (9, -9)) if p < 0.5 else ("right", (-9, -9))
            side, offset = ("center", (0, -22)) if name in peak else (side, offset)
            text = f"{name}\n{value:.2f} at p = {p:.3f}"
            axes.annotate(
                text, (p, value), offset, textcoords="offset points", ha=side, va="center"
            )
        axes.set(xlabel="p, the probability of “right”", ylabel="J", ylim=(-100, 0), xlim=(0, 1))
        axes.legend(loc="lower right", bbox_to_anchor=(0.93, 0))
