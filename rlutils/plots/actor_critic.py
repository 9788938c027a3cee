"""Figures of notebook 12."""

import numpy as np
from matplotlib.axes import Axes

from rlutils.experiments.actor_critic import wall as climbing
from rlutils.experiments.actor_critic.cartpole import CriticComparison
from rlutils.experiments.actor_critic.online import BlindCritic, Climbs, best_climb
from rlutils.experiments.actor_critic.wall import LEAP, Errors, Signals, ThreeGradients, Visits
from rlutils.experiments.targets import CARTPOLE_SOLVED, CORRIDOR_BEST_RIGHT
from rlutils.plots import animate, band, exact, figure, new_figure, slider
from rlutils.plots.curves import legend_beside
from rlutils.plots.figures import BLUE, COLOURS, GREEN, GREY, ORANGE, RED
from rlutils.plots.scenes.shapes import GROUND, INK, REWARD, arrow, blank, label, tint

HOLDS = np.arange(climbing.HOLDS)
FRAMES = 40
WALL_DESCRIPTION = (
    "Eight holds rise up a slope to a bell. From hold 3, a step reaches hold 4 or stays put, and a "
    "leap reaches hold 5 or falls back to hold 0."
)


def _by_hold(axes: Axes, ylabel: str, **more: object) -> None:
    axes.set(xticks=HOLDS, xlabel="hold", ylabel=ylabel, **more)


def _true_values(axes: Axes) -> None:
    axes.plot(HOLDS, climbing.coin_values(), "k--", linewidth=1, label="the true $v_\\pi$")
    _by_hold(axes, "value")


def wall() -> None:
    with figure(WALL_DESCRIPTION, size=(7.6, 3.3)) as axes:
        blank(axes, (-0.7, 8.7), (-0.75, 3.05))
        rise = 0.3
        axes.fill([-0.6, 7.6, 7.6, -0.6], [-0.7, -0.7, 7.6 * rise, -0.6 * rise], color=GROUND)
        for hold in HOLDS.tolist():
            colour = REWARD if hold == HOLDS[-1] else GREY
            axes.plot(hold, rise * hold, "o", ms=22, mfc=tint(colour), mec=colour, mew=1.4)
            label(axes, (hold, rise * hold), str(hold), weight="bold")

        def near(hold: int, right: float, up: float) -> tuple[float, float]:
            return hold + right, rise * hold + up

        arrow(axes, near(3, 0.17, -0.15), near(4, -0.08, -0.22), BLUE, bend=0.45)
        label(axes, near(4, 0.35, -0.65), f"step: {climbing.STEP_SUCCEEDS:.0%} up one", BLUE)
        arrow(axes, near(3, -0.17, -0.16), near(3, 0.05, -0.23), BLUE, bend=1.9)
        label(axes, near(3, -0.3, -0.72), f"{1 - climbing.STEP_SUCCEEDS:.0%} stay", BLUE)
        arrow(axes, near(3, 0.06, 0.22), near(5, -0.16, 0.17), RED, bend=-0.4)
        label(axes, near(4, -0.3, 0.95), f"leap: {climbing.LEAP_SUCCEEDS:.0%} up two", RED)
        arrow(axes, near(3, -0.14, 0.18), near(0, 0.06, 0.23), RED, bend=0.35)
        label(axes, near(1, -0.1, 1.2), f"{1 - climbing.LEAP_SUCCEEDS:.0%} fall to hold 0", RED)
        label(axes, near(0, 0, -0.43), "start", INK)
        bell = f"the bell: either action\npays {climbing.PRIZE:g}, and ends the climb"
        label(axes, near(7, 0, 0.6), bell, REWARD)


def visits(results: list[Visits]) -> None:
    with figure("Visits to each hold, solved for and counted", 2, sharey=True) as panels:
        for axes, (gamma, solved, counted) in zip(panels, results, strict=True):
            axes.bar(HOLDS, solved, color=tint(BLUE, 0.5), label="your solution")
            axes.plot(HOLDS, counted, "ko", markersize=4, label="counted in the climbs")
            _by_hold(axes, "visits $\\eta(s)$", title=f"$\\gamma = {gamma:g}$")
        panels[1].legend()


def theorem(result: ThreeGradients) -> None:
    with figure("The gradient by each hold's leap logit, computed in three ways") as axes:
        axes.axhline(0, color=GREY, linewidth=0.8)
        discounted, undiscounted, numerical = (gradient[LEAP] for gradient in result)
        axes.bar(HOLDS - 0.2, discounted, 0.4, color=BLUE, label="theorem, discounted visits")
        axes.bar(HOLDS + 0.2, undiscounted, 0.4, color=ORANGE, label="theorem, plain visits")
        axes.plot(HOLDS - 0.2, numerical, "ko", mfc="white", label="finite differences of $J$")
        _by_hold(axes, "$\\partial J \\,/\\, \\partial$ (logit of leaping)")
        axes.legend(loc="lower left")


def signals(results: list[Signals]) -> None:
    description = "Histograms of two estimates of the advantage, after a step and after a leap"
    with figure(description, 2, sharey=True) as panels:
        for axes, action, result in zip(panels, ("step", "leap"), results, strict=True):
            for name, samples, colour in (
                ("$G_t - v_\\pi(s_t)$", result.from_returns, ORANGE),
                ("$\\delta_t$", result.td_errors, BLUE),
            ):
                mean, std = samples.mean(), samples.std()
                text = (
                    f"{name}: mean {mean:.2f} ± {2 * std / len(samples) ** 0.5:.2f}, std {std:.2f}"
                )
                shares = np.full(len(samples), 1 / len(samples))
                axes.hist(samples, 36, (-6, 3), weights=shares, color=colour, alpha=0.7, label=text)
            title = f"A {action} from hold {result.hold}: the advantage is {result.advantage:.2f}"
            axes.set(xlabel="estimate of the advantage", title=title, ylim=(0, 1.15))
            axes.legend(loc="upper left", title="± 2 standard errors", title_fontsize=8)
        panels[0].set_ylabel("share of the samples")


def critics_learning(histories: dict[str, list[np.ndarray]]) -> None:
    drawing, axes = new_figure(size=(6.4, 3.4))
    _true_values(axes)
    lines = [axes.plot(HOLDS, np.zeros(len(HOLDS)), "o-", label=name)[0] for name in histories]
    axes.set_ylim(-0.5, 11)
    axes.legend(loc="upper left")
    clock = axes.set_title(" ")
    last = min(map(len, histories.values())) - 1
    # Slow at first, where most happens, and at rest at the end.
    updates = (last * np.linspace(0, 1.1, FRAMES).clip(max=1) ** 2).round().astype(int)

    def draw(frame: int) -> None:
        clock.set_text(f"After {updates[frame]} updates")
        for line, history in zip(lines, histories.values(), strict=True):
            line.set_ydata(history[updates[frame]])

    description = "Learnt values spread down the wall from the bell, beside the true ones"
    animate(drawing, draw, FRAMES, 6, description, moving=[clock, *lines], colours=31, still=-1)


def settled(values: dict[str, np.ndarray]) -> None:
    with figure("The values on which a critic settles, beside the true ones") as axes:
        # Ever smaller dots, so that lines which agree do not hide each other.
        for layer, (name, settled_values) in enumerate(values.items()):
            axes.plot(HOLDS, settled_values, "o-", markersize=11 * 0.5**layer, label=name)
        _true_values(axes)
        axes.set_ylim(0, 10.5)
        axes.legend(loc="upper left")


def bias_and_variance(measured: dict[float, Errors]) -> None:
    with figure("The gradient estimate's squared bias and variance against λ", 2) as panels:
        for (error, sampled), colour in zip(measured.items(), COLOURS, strict=False):
            truth = climbing.exact_errors(climbing.corrupted(error))
            name = f"a critic that is off by {error:g}" if error else "the true $v_\\pi$"
            for axes, part in zip(panels, ("squared_bias", "variance"), strict=True):
                axes.plot(truth.lambdas, getattr(truth, part), color=colour, label=name)
                axes.plot(sampled.lambdas, getattr(sampled, part), "o", color=colour)
        panels[0].set(xlabel="$\\lambda$", ylabel="squared bias")
        panels[1].set(xlabel="$\\lambda$", ylabel="variance of one episode", ylim=(0, None))
        panels[0].legend(title="lines are exact, dots are yours", title_fontsize=8)


def critic_slider(batch: int, start: float) -> None:
    def draw(error: float) -> None:
        critic = climbing.corrupted(error)
        lambdas, squared_bias, variance = climbing.exact_errors(critic)
        total = squared_bias + variance / batch
        description = "A corrupted critic, and the error of a batch's gradient against λ"
        with figure(description, 2, width_ratios=[2, 3]) as (left, right):
            _true_values(left)
            left.plot(HOLDS, critic, "o", color=RED, label=f"the critic, off by {error:.2g}")
            left.set_ylim(0, 12.5)
            left.legend(loc="upper left")
            right.plot(lambdas, squared_bias, color=RED, label="squared bias")
            right.plot(lambdas, variance / batch, color=BLUE, label=f"variance / {batch}")
            right.plot(lambdas, total, color="black", label="their sum")
            right.plot(lambdas[total.argmin()], total.min(), "o", color=GREEN, markersize=8)
            right.set(xlabel="$\\lambda$", ylabel="mean squared error", ylim=(-0.02, 1.2))
            right.set_title(f"The best $\\lambda$ is {lambdas[total.argmin()]:.2f}")
            right.legend(loc="upper right", ncols=3)

    slider(draw, "critic's error", np.linspace(0, 2, 11), start)


def climbs(results: dict[str, Climbs]) -> None:
    best, leaps = best_climb()
    with figure("The exact J in training, and the last policy of each run", 2) as (left, right):
        exact(left, best, "the best policy")
        right.bar(HOLDS[:-1], leaps, color="0.9", label="the best policy leaps")
        for (name, result), colour in zip(results.items(), COLOURS, strict=False):
            band(left, np.arange(result.values.shape[1]), result.values, name, color=colour)
            right.plot(HOLDS[:-1], result.leaps[:, :-1].T, "o", color=colour, alpha=0.5)
        left.set(xlabel="episode", ylabel="exact $J$")
        left.get_legend().set_loc((0.45, 0.15))
        right.set(xlabel="hold", ylabel="last probability of leaping", ylim=(0, 1.03))
        right.legend(loc="upper right")


def blind_critic(result: BlindCritic) -> None:
    description = "The chance of going right in each run, and the expected update at each chance"
    with figure(description, 2) as (left, right):
        left.plot(result.right.T, color=RED, linewidth=0.8, alpha=0.6)
        exact(left, CORRIDOR_BEST_RIGHT, "the best $p$")
        left.set(xlabel="episode", ylabel="probability $p$ of going right", ylim=(0.3, 1.02))
        left.legend(loc="lower right")
        right.axhline(0, color=GREY, linewidth=0.8)
        right.plot(result.grid, result.blind, color=RED, label="one value, $\\lambda = 0$")
        right.plot(result.grid, result.gradient, "k--", linewidth=1, label="the true gradient")
        for pushes, first, colour, name in (
            (result.blind_baseline, 0, BLUE, "one value, $\\lambda = 1$"),
            (result.sighted, 1, GREEN, "three true values, $\\lambda = 0$"),
        ):
            right.plot(result.grid[first::2], pushes[first::2], "o", ms=5, color=colour, label=name)
        right.set(xlabel="probability $p$ of going right", ylabel="expected push towards right")
        right.legend(loc="lower left")


def cartpole(result: CriticComparison) -> None:
    """A panel for each critic's step size but 0, whose runs stand in every panel."""
    step_sizes = sorted({critic_step for critic_step, _ in result.returns} - {0})
    description = "Learning curves on CartPole for each λ, with a panel for each critic's step size"
    columns = len(step_sizes)
    with figure(description, columns, size=(10, 3.7), sharey=True, squeeze=False) as (panels,):
        for axes, step_size in zip(panels, step_sizes, strict=True):
            exact(axes, CARTPOLE_SOLVED, "solved")
            for (critic_step, lam), returns in result.returns.items():
                if critic_step == step_size:
                    band(axes, result.steps, returns, f"$\\lambda = {lam:g}$")
                elif critic_step == 0:
                    band(
                        axes, result.steps, returns, f"no critic, $\\lambda = {lam:g}$", color=GREY
                    )
            axes.set(xlabel="steps", title=f"critic_step = {step_size:g}", ylim=(0, 515))
        for axes in panels[:-1]:
            axes.get_legend().remove()
        panels[0].set_ylabel("mean return")
        legend_beside(panels[-1])
