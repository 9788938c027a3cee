"""The figures of notebook 5."""

import numpy as np
from matplotlib.ticker import ScalarFormatter

from rlutils.experiments.reward_to_go.estimators import Baselines, HorizonSweep, StateBaseline
from rlutils.experiments.reward_to_go.learning import Day, Race, Trap
from rlutils.experiments.reward_to_go.returns import Echoes, Terms
from rlutils.plots import animate, band, exact, figure, new_figure, slider
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE
from rlutils.plots.strips import estimate_strips


def echoes(result: Echoes) -> None:
    steps = np.arange(len(result.rewards))

    def draw(gamma: float) -> None:
        with figure("The rewards of one episode, and the reward-to-go at each step") as axes:
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.bar(steps, result.rewards, color=ORANGE, label="reward $r_t$")
            axes.plot(steps, result.returns[gamma], "o-", ms=3, color=BLUE, label="your $G_t$")
            axes.set(ylim=(-3.5, 7), xlabel="step t", ylabel="reward", title=f"γ = {gamma:g}")
            axes.legend(loc="upper left", ncols=2)

    slider(draw, "γ", result.returns, start=0.8)


def credit_terms(terms: Terms) -> None:
    description = "Rewards from before an action have mean zero against its score, but add noise"
    with figure(description, 2) as panels:
        titles = ["Signal: mean of $r_k$ × score$_t$", "Noise: its standard deviation"]
        for axes, table, title in zip(panels, terms, titles, strict=True):
            limit = 1.6 * np.abs(table).max()
            axes.imshow(table, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto")
            for (t, k), number in np.ndenumerate(table):
                text = "0" if abs(number) < 1e-12 else f"{number:.3f}"
                axes.text(k, t, text, ha="center", va="center", fontsize=9)
            edges = np.arange(len(table) + 1) - 0.5
            axes.step(edges, edges, where="pre", color="black")
            axes.set(xlabel="step k of the reward", ylabel="step t of the action", title=title)


def spring_the_trap(result: Trap) -> None:
    description = "With γᵗ the policy becomes the best one, and without it the worst"
    with figure(description, 2) as (left, right):
        right.axhline(0, color=GREY, linewidth=0.8)
        for name, values in result.values.items():
            band(left, np.arange(values.shape[1]), values, name)
            right.plot(result.gammas, result.pushes[name], label=name)
        left.set(ylim=(0, 1), xlabel="updates", ylabel="J = P(A), exact")
        left.set_title(f"Learning at γ = {result.gamma:g}")
        right.set(xlabel="γ", ylabel="expected update / ∇J", title="The expected update, exact")
        right.legend(loc="lower right")


def compare_baselines(result: Baselines) -> None:
    description = "The mean and the variance of gradient estimates under three baselines"
    with figure(description, 2) as (left, right):
        exact(left, 1, "exact gradient")
        left.plot(result.sizes, 1 - 1 / result.sizes, "kx", label="(L − 1)/L", zorder=3)
        for name, shares in result.shares.items():
            band(left, result.sizes, shares, name, spread="error")
            right.semilogy(result.sizes, shares.var(axis=0), "o-", markersize=4, label=name)
        left.set(xlabel="episodes L in a batch", ylabel="estimate / ∇J", title="Mean")
        left.set_ylim(-1.4, 2.4)
        right.set(xlabel="episodes L in a batch", ylabel="variance of (estimate / ∇J)")
        right.set_title("Variance")
        right.legend(loc="center right")


def state_baseline(result: StateBaseline) -> None:
    estimate_strips(*result, "estimate of the gradient for sharpening a blunt axe")


def horizon_sweep(sweeps: list[HorizonSweep]) -> None:
    description = "The bias and variance of each estimator as the horizon grows"
    with figure(description, len(sweeps), 2, sharex=True, sharey="row", squeeze=False) as panels:
        for (top, bottom), sweep in zip(panels.T, sweeps, strict=True):
            top.axhspan(0, 3, color=GREY, alpha=0.15, linewidth=0, label="sampling noise")
            for index, name in enumerate(sweep.bias):
                # The last is dashed and hollow, so that it does not hide a curve that it equals.
                last = index == len(sweep.bias) - 1
                style = {"ls": "--", "ms": 8, "mfc": "none"} if last else {"ms": 4}
                top.plot(sweep.horizons, sweep.bias[name], marker="o", label=name, **style)
                bottom.semilogy(sweep.horizons, sweep.variance[name], marker="o", **style)
            top.set_title(f"γ = {sweep.gamma:g}")
            bottom.set_xscale("log", base=2)
            bottom.xaxis.set_major_formatter(ScalarFormatter())
            bottom.set_xlabel("horizon T")
        panels[0, 0].set(ylabel="‖bias‖ in standard errors", ylim=(0, None))
        panels[1, 0].set_ylabel("variance")
        panels[0, 0].legend(loc="upper left")


def woodcutting_days(days: dict[str, Day]) -> None:
    """Animate days of work side by side, with one bar for each step's reward."""
    drawing, grid = new_figure(1, len(days), (7.6, 3.4), sharex=True, squeeze=False)
    lanes = grid[:, 0]
    steps = len(next(iter(days.values())).rewards)
    bars = []
    for lane, day in zip(lanes, days.values(), strict=True):
        # Sharpening pays nothing, so it hangs below the line.
        heights = np.where(day.actions, -1, day.rewards)
        colours = np.where(day.actions, ORANGE, np.where(day.states, GREY, GREEN))
        bars.append(lane.bar(range(steps), heights, color=colours))
        lane.set_yticks([-1, 1, 3], ["sharpen: 0", "blunt chop: 1", "sharp chop: 3"])
        lane.set(ylim=(-1.3, 3.3), xlim=(-1, steps))
    lanes[-1].set_xlabel("step t")

    def draw(frame: int) -> None:
        for lane, row, (name, day) in zip(lanes, bars, days.items(), strict=True):
            for step, bar in enumerate(row):
                bar.set_visible(step < 2 * frame)
            lane.set_title(f"{name}: {day.rewards[: 2 * frame].sum():g} earned", loc="left")

    description = "A day of woodcutting before learning, and a day after"
    animate(drawing, draw, steps // 2 + 10, fps=5, description=description)


def races(results: list[Race]) -> None:
    """A row for each step size, and a column for each estimator."""
    description = "The learning curve of every run, for each estimator and step size"
    options = {"sharex": True, "sharey": True, "squeeze": False}
    with figure(description, len(results[0].values), len(results), **options) as panels:
        for row, result in zip(panels, results, strict=True):
            for index, (axes, name) in enumerate(zip(row, result.values, strict=True)):
                runs = result.values[name]
                axes.plot(result.episodes, runs.T, color=GREY, lw=0.5, alpha=0.35)
                band(axes, result.episodes, runs, name, "error", color=f"C{index}")
                axes.plot(result.episodes, result.noiseless, "k--", lw=1, label="exact gradient")
                axes.set(title=f"{name}, α = {result.step_size:g}", ylim=(-3, 104))
                axes.set(xlabel="episodes", ylabel="J(θ), exact")
                axes.label_outer()
                meaning = axes.get_legend().get_title().get_text()
                legend = axes.legend(title=meaning, title_fontsize=8, loc="lower right")
                legend.set_visible(result is results[-1])
