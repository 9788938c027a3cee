"""The figures of notebook 4."""

import numpy as np

from rlutils.experiments.log_derivative_trick import learning, one_step, trips
from rlutils.plots import animate, band, exact, figure, new_figure, slider
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, SKY


def throw(mean: float) -> None:
    x, (near, far) = np.linspace(-3, 5, 161), one_step.TARGET
    with figure("Where a throw may land, and the target that pays 1", size=(6.4, 2.4)) as axes:
        density = one_step.bell(x - mean)
        axes.axvspan(near, far, color=GREEN, alpha=0.12, linewidth=0)
        axes.text((near + far) / 2, 0.43, "target: pays 1", ha="center")
        axes.plot(x, density)
        axes.fill_between(x, density, where=(near <= x) & (x <= far), color=SKY)
        axes.text(near + 0.45, 0.08, f"J = {one_step.hit_chance(np.array(mean)):.2f}", ha="center")
        axes.vlines(mean, 0, density.max(), color="black", linewidth=1)
        axes.text(mean - 0.1, 0.08, f"aim μ = {mean:g}", ha="right")
        axes.set(xlabel="where the ball lands, x", ylabel="density", ylim=(0, 0.5))


def target_practice(batches: dict[float, one_step.Throws]) -> None:
    grid = np.linspace(-4, 8, 241)

    def draw(mean: float) -> None:
        throws = batches[mean]
        description = "Each throw's pull on the aim, and the slope that the pulls average to"
        with figure(description, 2) as (left, right):
            left.axvspan(*one_step.TARGET, color=GREEN, alpha=0.12, linewidth=0, label="target")
            left.axvline(mean, color="black", linewidth=1, label=f"aim μ = {mean:g}")
            pulls = throws.hits * throws.scores[:, 0]
            for hit, colour, label in [(0, GREY, "misses"), (1, BLUE, "hits")]:
                chosen = throws.hits == hit
                left.scatter(throws.x[chosen], pulls[chosen], s=12, color=colour, label=label)
            left.set(xlim=(-4, 8), ylim=(-4, 4), xlabel="throw x", ylabel="f(x) × score for μ")
            left.set_title(f"The pulls of {len(pulls)} throws")
            left.legend(loc="upper left", frameon=True)
            right.plot(grid, one_step.hit_chance(grid), color=GREY, label="J(μ), exact")
            run, height = np.array([-0.8, 0.8]), one_step.hit_chance(np.array(mean))
            for slope, name, line, width in [
                (throws.estimate[0], "your", "C0-", 3),
                (one_step.hit_gradient(mean)[0], "exact", "k--", 1.5),
            ]:
                label = f"{name} slope {slope:z.2f}"
                right.plot(mean + run, height + slope * run, line, linewidth=width, label=label)
            right.set(xlim=(-2, 6), ylim=(-0.1, 1), xlabel="aim μ", ylabel="chance of a hit")
            right.set_title("Their mean is the slope")
            right.legend(loc="upper left")

    slider(draw, "aim μ", batches, start=0.5)


def convergence(result: one_step.Convergence) -> None:
    sizes, estimates, truth = result
    with figure("Estimates close in on the exact gradient as 1/√L", 2) as (left, right):
        exact(left, truth[0], "exact")
        exact(left, truth[1], "_")
        for index, name in enumerate(["∂J/∂μ", "∂J/∂log σ"]):
            band(left, sizes, estimates[..., index], name)
        left.set(xscale="log", xlabel="throws L", ylabel="estimate", title="Where estimates fall")
        left.margins(y=0.1)
        left.set_ylim(top=left.get_ylim()[1] + 0.2)
        errors = np.sqrt(((estimates - truth) ** 2).sum(axis=-1).mean(axis=0))
        right.loglog(sizes, errors, "o", label=f"yours, over {len(estimates)} runs")
        right.loglog(sizes, errors[1] * np.sqrt(sizes[1] / sizes), "k--", lw=1, label="∝ 1/√L")
        right.set(xlabel="throws L", ylabel="root-mean-square error", title="How far off they are")
        right.legend(frameon=True)


def bandit_runs(results: dict[str, one_step.BanditRuns]) -> None:
    description = "Two rules on a bandit: their learning curves and their expected updates"
    with figure(description, len(results) + 1) as (*panels, last):
        last.axhline(0, color=GREY, linewidth=0.8)
        for index, (axes, (name, result)) in enumerate(zip(panels, results.items(), strict=True)):
            for start, worse in zip(result.starts, result.worse, strict=True):
                band(axes, np.arange(worse.shape[1]), worse, f"from {start:g}")
            axes.set(ylim=(0, 1), xlabel="pulls", ylabel="P(worse arm)", title=name)
            last.plot(result.grid, result.drift, color=f"C{index + 2}", label=name)
        last.set(xlabel="P(worse arm)", ylabel="push towards the worse arm")
        last.set_title("Expected update, exact")
        last.margins(y=0.15)
        last.legend(loc="upper left")


def dynamics_drop_out(result: trips.TripGradients) -> None:
    description = "The sea changes each trip's log-probability, but not its gradient"
    with figure(description, 2) as (left, right):
        right.axline((0, 0), slope=1, color="black", linestyle="--", linewidth=1, label="equal")
        summed = result.summed_scores.ravel()
        for index, (sea, marker) in enumerate(zip(result.seas, "ox", strict=True)):
            left.plot(result.log_probabilities[index], result.names, marker, ms=8, mfc="none")
            right.plot(summed, result.measured[index].ravel(), marker, ms=8, mfc="none", label=sea)
        left.invert_yaxis()
        left.grid(axis="y", alpha=0.3)
        left.set(xlabel="log P(τ | θ)", title="The probabilities depend on the sea")
        right.set(xlabel="sum of your scores", ylabel="numerical ∂ log P(τ | θ)")
        right.set_title("Their log-gradients do not")
        right.legend(frameon=True)


def logbook_errors(result: trips.LogbookErrors) -> None:
    with figure("The error of the logbook's estimate as the logbook grows, in two seas") as axes:
        for sea, errors in result.errors.items():
            axes.loglog(result.sizes, errors, "o-", markersize=4, label=sea)
        axes.set(xlabel="trips in the logbook", ylabel="root-mean-square error / ‖∇J‖")
        axes.legend()


def learn_to_fish(result: learning.FishingProgress) -> None:
    drawing, (left, right) = new_figure(2)
    order = np.argsort(result.returns, kind="stable")
    chances = result.probabilities.mean(axis=0)[:, order]
    labels = [f"{result.names[i]}  (G = {result.returns[i]:g})" for i in order]
    bars = left.barh(labels, chances[0], color=SKY)
    left.barh(labels, chances[0], fill=False, edgecolor=GREY, linewidth=0.8)
    left.set(xlim=(0, 0.85), xlabel=f"P(τ | θ), mean of {len(result.values)} runs")
    left.set_title("After 0 trips")
    exact(right, result.best, "best policy")
    band(right, result.episodes, result.values, "your estimator")
    right.set(xlabel="trips", ylabel="J(θ), exact", title="Expected return")
    (marker,) = right.plot([], [], "o", color=ORANGE)

    def draw(frame: int) -> None:
        for bar, chance in zip(bars, chances[frame], strict=True):
            bar.set_width(chance)
        marker.set_data([result.episodes[frame]], [np.median(result.values[:, frame])])
        left.set_title(f"After {result.episodes[frame]} trips (outlines: at the start)")

    description = "The probabilities of the eight trips while the policy learns"
    animate(drawing, draw, len(chances), fps=5, description=description)


def one_trip(name: str, seas: dict[str, learning.FishingProgress]) -> None:
    """The probability of the trip with this name while the policy learns, in each sea."""
    with figure(f"The probability of the trip {name} during learning, in each sea") as axes:
        for sea, result in seas.items():
            band(axes, result.episodes, result.probabilities[..., result.names.index(name)], sea)
        axes.set(xlabel="trips", ylabel=f"P({name})", ylim=(0, 0.85))


def against_finite_differences(result: trips.MethodErrors) -> None:
    description = "The errors of the score-function estimator and of central differences"
    with figure(description, 2, sharey=True) as (left, right):
        for name in result.by_epsilon:
            left.loglog(result.epsilons, result.by_epsilon[name], "o-", markersize=4, label=name)
            right.semilogy(result.bonuses, result.by_bonus[name], "o-", markersize=4)
        left.set_ylim(left.get_ylim())
        left.plot(result.epsilons, result.bias, "k--", linewidth=1, label="differences, no noise")
        left.set(xlabel="difference size ε", ylabel="root-mean-square error / ‖∇J‖")
        left.set_title(f"{result.budget} trips for each estimate")
        left.legend()
        right.set(xlabel="bonus added to every reward")
        right.set_title(f"The same with a bonus (ε = {result.epsilon:g})")
