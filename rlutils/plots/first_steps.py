"""Notebook 0's figures."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from rlutils.experiments.first_steps import PRIZE, SWEEPS_SHOWN, Crossings, Discounting, Reports
from rlutils.plots import animate, exact, figure, new_figure, slider
from rlutils.plots.cartpole_game import cartpole_by_hand as cartpole_by_hand
from rlutils.plots.figures import BLUE, COLOURS, GREEN, GREY, ORANGE, RED, SKY
from rlutils.plots.scenes.shapes import GROUND, arrow, blank, box, label, tint

LOWEST_RETURN_SHOWN = -25
FRAMES_AT_REST = 5


def discount_slider(result: Discounting) -> None:
    def draw(gamma: float) -> None:
        index = np.searchsorted(result.gammas, gamma)
        description = "The discounted rewards of two journeys, and their returns for every discount"
        with figure(description, 2) as (bars, lines):
            for number, (name, (steps, prize)) in enumerate(result.journeys.items()):
                times = np.arange(steps)
                places = times + 0.4 * number - 0.2
                rewards = np.where(times == steps - 1, prize - 1, -1)
                colour, returns = COLOURS[number], result.returns[name]
                bars.bar(places, rewards, 0.4, color=tint(colour, 0.25))
                text = f"{name}: G = {returns[index]:.2f}"
                bars.bar(places, rewards * gamma**times, 0.4, color=colour, label=text)
                lines.plot(result.gammas, returns, color=colour, label=name)
                lines.plot(gamma, returns[index], "o", color=colour)
            bars.axhline(0, color="black", linewidth=0.6)
            bars.set(
                xlabel="step $t$", ylabel="$\\gamma^t r_t$ (pale: $r_t$)", title=f"γ = {gamma:g}"
            )
            bars.legend(loc="upper left")
            lines.axvline(gamma, color="black", linewidth=1)
            lines.set(xlabel="discount γ", ylabel="return $G$")
            lines.legend(loc="upper left")

    slider(draw, "γ", result.gammas, start=0.95)


def reports(result: Reports) -> None:
    description = "Twenty evaluations of one policy, each with its error bar, around the true value"
    with figure(description, len(result.by_episodes), sharey=True, squeeze=False) as (panels,):
        for axes, (episodes, found) in zip(panels, result.by_episodes.items(), strict=True):
            means, bars = found[:, 0], 2 * np.abs(found[:, 1])
            people, covers = np.arange(len(found)) + 1, np.abs(means - result.truth) <= bars
            exact(axes, result.truth, "the true $J$")
            for chosen, colour, marker in ((covers, BLUE, "o"), (~covers, RED, "s")):
                style = {"fmt": marker, "color": colour, "markersize": 4, "linewidth": 1.2}
                axes.errorbar(people[chosen], means[chosen], bars[chosen], **style)
            axes.set_title(
                f"{episodes} episodes each: {covers.sum()} of {len(found)} bars cover $J$"
            )
            axes.set(xlabel="person", xticks=[1, *people[4::5]])
        panels[0].set_ylabel("mean return ± 2 standard errors")
        panels[-1].margins(y=0.15)
        panels[-1].legend(loc="upper right")


def _stones(axes: Axes, texts: list[str], heights: tuple[float, float]) -> None:
    bank = len(texts)
    blank(axes, (-0.6, bank + 0.6), heights)
    axes.fill_between([-0.6, bank], -0.38, 0.38, color=tint(SKY, 0.35), linewidth=0, zorder=0)
    box(axes, (bank + 0.08, 0), (0.95, 0.76), GREEN)
    label(axes, (bank + 0.08, 0), "bank", GREEN, weight="bold")
    for stone, text in enumerate(texts):
        axes.add_patch(Ellipse((stone, 0), 0.76, 0.52, facecolor=GROUND, edgecolor=GREY))
        label(axes, (stone, -0.01), text, size=9.5)


def _move(axes: Axes, stone: int, target: int) -> None:
    """A step is a low blue arrow, and a leap a high orange one."""
    colour, bend = (BLUE, -0.35) if target == stone + 1 else (ORANGE, -0.42)
    arrow(axes, (stone + 0.1, 0.3), (target - 0.12, 0.32), colour, bend, mutation_scale=11)


def river(stones: int, risk: float) -> None:
    description = (
        f"{stones} stones in a river, and the far bank. A step goes to the next stone. A leap goes "
        f"two further, or with probability {risk:g} back to stone 0"
    )
    with figure(description, size=(8, 2.1)) as axes:
        _stones(axes, list(map(str, range(stones))), (-1.45, 1.25))
        middle = stones // 2
        _move(axes, 1, 2)
        _move(axes, middle, middle + 2)
        arrow(axes, (middle + 0.5, -0.2), (0.1, -0.32), RED, bend=-0.22, linestyle="--")
        label(axes, (0, 0.6), "start", weight="bold")
        label(axes, (1.5, 0.75), "0: step", BLUE)
        label(axes, (middle + 1, 0.98), "1: leap", ORANGE, weight="bold")
        label(axes, (middle / 2 + 0.3, -1.2), f"a leap slips with probability {risk:g}", RED)
        label(axes, (stones, 0.62), f"+{PRIZE}", GREEN, weight="bold")
        label(axes, (stones - 1.5, -0.75), "every move costs 1")


def crossings(results: Mapping[str, Crossings]) -> None:
    description = "How often each return occurs under each policy, and the means"
    with figure(description, len(results), sharex=True, squeeze=False) as (panels,):
        for axes, (name, result), colour in zip(panels, results.items(), COLOURS, strict=False):
            shown = np.maximum(result.returns, LOWEST_RETURN_SHOWN)
            returns, counts = np.unique(shown, return_counts=True)
            axes.bar(returns, counts / len(shown), color=colour)
            text = f"mean {result.mean:.2f}, standard error {result.error:.2f}"
            axes.axvline(result.mean, color="black", linestyle="--", linewidth=1, label=text)
            axes.set(title=name, ylabel=f"share of {len(shown)} episodes")
            axes.set_xlabel(f"return (any below −{-LOWEST_RETURN_SHOWN} are counted there)")
            axes.legend(loc="upper left")


def sweeps(values: Mapping[str, np.ndarray]) -> None:
    drawing, (panels,) = new_figure(len(values), size=(8, 2.9), sharey=True, squeeze=False)
    charts, notes = [], []
    for axes, (name, history), colour in zip(panels, values.items(), COLOURS, strict=False):
        stones = np.arange(history.shape[1])
        charts.append(axes.bar(stones, history[0], color=colour))
        notes.append(axes.text(0.03, 0.97, "", va="top", transform=axes.transAxes))
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=name, xlabel="stone $s$", xticks=stones, ylim=(-10, 24))
    panels[0].set_ylabel("value $v(s)$")

    def draw(frame: int) -> None:
        frame = min(frame, len(SWEEPS_SHOWN) - 1)
        for bars, note, history in zip(charts, notes, values.values(), strict=True):
            for bar, value in zip(bars, history[frame], strict=True):
                bar.set_height(value)
            note.set_text(f"sweep {SWEEPS_SHOWN[frame]}: v(0) = {history[frame, 0]:.2f}")

    animate(
        drawing,
        draw,
        len(SWEEPS_SHOWN) + FRAMES_AT_REST,
        fps=2,
        description="With each sweep, the stones' values fill in from the bank towards the start",
        moving=[*notes, *(bar for bars in charts for bar in bars)],
        still=-1,
    )


def river_policies(policies: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Each policy's actions as arrows, over stones that bear its values."""
    description = "Policies as arrows from stone to stone, with each stone's value"
    size = (8, 1.2 * len(policies))
    with figure(description, 1, len(policies), size=size, squeeze=False) as rows:
        for (axes,), (name, (actions, values)) in zip(rows, policies.items(), strict=True):
            _stones(axes, [f"{value:.1f}" for value in values], (-0.42, 0.8))
            for stone, action in enumerate(actions):
                _move(axes, stone, stone + 1 + action)
            axes.set_title(f"{name}: J = {values[0]:.2f}", loc="left", size=10, pad=2)
