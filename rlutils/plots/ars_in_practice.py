"""Notebook 10's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter
from sklearn.datasets import load_digits

from rlutils.design.problems import LOWEST_POINT, NETWORKS, SIDE, VALLEYS, valley_height
from rlutils.experiments.ars_in_practice.fronts import (
    LIMITS,
    REFERENCE,
    Candidate,
    Front,
    Offer,
    Pool,
    ScalarisedPicks,
)
from rlutils.experiments.ars_in_practice.line import EVALUATIONS, Belief
from rlutils.experiments.ars_in_practice.searches import GRID, Journeys, Snapshot, differences
from rlutils.plots.animation import animate
from rlutils.plots.curves import band, legend_beside
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, RED, figure, new_figure
from rlutils.plots.scenes.shapes import tint
from rlutils.plots.sliders import slider
from rlutils.plots.tables import table

_X, _Y = (SIDE * GRID).transpose(2, 0, 1)
# A few flat colours: a smooth ramp would be banded by the picture's small palette.
_EI_LEVELS = (0.05, 0.25, 0.5, 0.75, 1)
_EI_COLOURS = [tint(GREEN, strength) for strength in (0.12, 0.3, 0.5, 0.75)]
_OUTSIDE: dict[str, Any] = {"clip_on": False, "in_layout": False}


def _size_and_error(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log", xlabel="parameters", ylabel="digits misread")
    axes.set_yticks([0.03, 0.1, 0.3, 1])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set(major_formatter=PercentFormatter(1, 0), minor_formatter=NullFormatter())


def some_digits(count: int = 10) -> None:
    images = load_digits().images
    with figure("Handwritten digits, each of 8 by 8 pixels", count, size=(7, 0.9)) as panels:
        for axes, image in zip(panels, images, strict=False):
            axes.imshow(image, cmap="gray_r")
            axes.axis("off")


def front(result: Front) -> None:
    points, corner = 10**result.costs, 10**REFERENCE
    best = points[result.mask]
    stairs = np.minimum([*sorted(best.tolist()), corner], corner)
    with figure("Random networks, their Pareto front and its hypervolume", size=(8, 3.8)) as axes:
        label = f"hypervolume: {result.area:.2f}"
        axes.fill_between(*stairs.T, corner[1], step="post", alpha=0.2, linewidth=0, label=label)
        axes.plot(*points[~result.mask].T, ".", color=GREY, label="dominated")
        axes.plot(*best.T, "o", color=BLUE, label="Pareto front")
        axes.plot(*corner, "s", color="black", label="reference point")
        _size_and_error(axes)
        legend_beside(axes)


def offer(result: Offer) -> None:
    points = 10**result.costs
    with figure("The networks that fit the device, and those on offer", size=(8, 3.8)) as axes:
        axes.plot(*points[~result.fits].T, "x", color=GREY, label="breaks a limit")
        axes.plot(*points[result.fits].T, "o", color=BLUE, markersize=5, label="feasible")
        label = f"offered: {result.offered.sum()}"
        axes.plot(*points[result.offered].T, "o", color=RED, ms=11, fillstyle="none", label=label)
        _size_and_error(axes)
        legend_beside(axes)


def bulging_front(result: ScalarisedPicks) -> None:
    """A slider for the weight of the first cost."""

    def show(weight: float) -> None:
        index = np.abs(result.weights - weight).argmin()
        with figure("The designs that each scalarisation chooses", 3, size=(10, 3.6)) as panels:
            for axes, (name, chosen) in zip(panels, result.chosen.items(), strict=True):
                axes.plot(*result.costs.T, ".", color=GREY, label="never chosen")
                axes.plot(*result.costs[chosen].T, "o", color=BLUE, label="chosen by some weights")
                pick = result.costs[chosen[index]]
                axes.plot(*pick, "*", color=RED, markersize=16, label=f"chosen at w₁ = {weight:g}")
                axes.set(title=name, xlabel="cost 1", ylabel="cost 2", aspect="equal")
                axes.legend(loc="lower left")

    slider(show, "weight w₁", result.weights[::2].round(2), start=0.4)


def one_dimension(beliefs: Mapping[int, Belief]) -> None:
    """A slider for the number of evaluations."""

    def show(count: int) -> None:
        x, truth, seen, mean, std, improvement = beliefs[count]
        description = "A Gaussian process, and the improvement that it expects"
        with figure(description, 1, 2, size=(8, 4.4), sharex=True, height_ratios=[2, 1]) as panels:
            top, bottom = panels
            top.plot(x, truth, "--", color="black", linewidth=1, label="true cost")
            top.plot(x, mean, color=BLUE, label="surrogate: μ ± 2σ")
            top.fill_between(x, mean - 2 * std, mean + 2 * std, alpha=0.2, linewidth=0)
            top.plot(x[seen], truth[seen], "o", color="black", label=f"{count} evaluations")
            top.set(ylabel="cost", ylim=(-1.2, 4.4))
            bottom.plot(x, improvement, color=GREEN)
            bottom.axvline(x[improvement.argmax()], color=RED, label="next evaluation")
            bottom.set(xlabel="design", ylabel="EI")
            for axes in panels:
                legend_beside(axes)

    slider(show, "evaluations", beliefs, start=min(beliefs))


def lowest_on_the_line(lowest: Mapping[str, float]) -> None:
    table(["next design", f"lowest cost after {EVALUATIONS} evaluations"], lowest.items(), digits=2)


def _landscape(axes: Axes) -> None:
    levels = (0.15, 0.5, 1, 1.5, 2, 3, 4, 5)
    axes.contour(_X, _Y, valley_height(GRID), levels, colors="0.7", linewidths=0.7)
    axes.plot(*LOWEST_POINT, "*", color=ORANGE, markersize=15, label="lowest point")


def _square(axes: Axes) -> None:
    ticks = range(0, SIDE + 1, 5)
    axes.set(xlabel="x₀", xlim=(0, SIDE), ylim=(0, SIDE), xticks=ticks, yticks=ticks)
    axes.set_aspect("equal")


def valleys() -> None:
    with figure("A bowl with ripples: its map, and a cut through it", 2, size=(8, 3.3)) as panels:
        plan, cut = panels
        _landscape(plan)
        _square(plan)
        plan.set(title="contours of the cost", ylabel="x₁")
        plan.axhline(LOWEST_POINT[1], color=BLUE)
        row = GRID[np.abs(_Y[:, 0] - LOWEST_POINT[1]).argmin()]
        cut.plot(_X[0], valley_height(row), color=BLUE)
        cut.plot(LOWEST_POINT[0], 0, "*", color=ORANGE, markersize=15)
        cut.set(title="along the blue line, as in section 3", xlabel="x₀", ylabel="cost")


def one_search(designs: np.ndarray, costs: np.ndarray) -> None:
    """Animate the evaluations of one run on the rippled bowl."""
    drawing, axes = new_figure(size=(4, 3.8))
    _landscape(axes)
    _square(axes)
    axes.set(ylabel="x₁", title=" ")
    (earlier,) = axes.plot([], [], ".", color="black", **_OUTSIDE)
    (newest,) = axes.plot([], [], "o", color=RED, **_OUTSIDE)
    counts = np.unique(np.linspace(1, len(designs), 20).round().astype(int))

    def show(frame: int) -> None:
        count = counts[frame]
        earlier.set_data(*SIDE * designs[:count].T)
        newest.set_data(*SIDE * designs[count - 1 : count].T)
        axes.set_title(f"{count} evaluations, lowest cost {costs[:count].min():.3f}")

    animate(drawing, show, len(counts), fps=3, description="Evaluations gather in the valleys")


def _paths(axes: Axes, paths: np.ndarray) -> None:
    for number, path in enumerate(SIDE * paths):
        axes.plot(*path.T, ".-", color=BLUE, label=None if number else "a policy", **_OUTSIDE)
    starts = SIDE * paths[:, 0].T
    axes.plot(*starts, "x", color=RED, markersize=9, mew=2, label="its start", **_OUTSIDE)


def _designs(axes: Axes, designs: np.ndarray) -> None:
    first, later, proposed = np.split(SIDE * designs, [VALLEYS.initial, -1])
    axes.plot(*first.T, "^", color=RED, label="initial design", **_OUTSIDE)
    axes.plot(*later.T, ".", color="black", label="later evaluation", **_OUTSIDE)
    ring: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "mew": 2}
    axes.plot(*proposed.T, "o", color="black", label="next evaluation", **ring | _OUTSIDE)


def search_paths(snapshots: Mapping[int, Mapping[str, Snapshot]]) -> None:
    """A slider for the number of evaluations."""

    def show(seen: int) -> None:
        description = "The policies' paths on the true cost, and each method's expected improvement"
        with figure(description, 3, size=(10.5, 4.1), sharey=True) as (truth, *panels):
            _landscape(truth)
            truth.set(title="contours of the true cost", ylabel="x₁")
            for axes, (method, snapshot) in zip(panels, snapshots[seen].items(), strict=True):
                shares = snapshot.improvement / (snapshot.improvement.max() or 1)
                axes.contourf(_X, _Y, shares, _EI_LEVELS, colors=_EI_COLOURS)
                axes.set(title=f"{method}: EI after {seen} (green is high)")
                _designs(axes, snapshot.designs)
                if snapshot.paths is not None:
                    _paths(truth, snapshot.paths)
                    _paths(axes, snapshot.paths)
            for axes in truth, *panels:
                _square(axes)
            marks = [*truth.get_legend_handles_labels()[0], *panels[1].lines]
            truth.figure.legend(handles=marks, loc="outside lower center", ncols=len(marks))

    slider(show, "evaluations", snapshots, start=VALLEYS.initial)


def _race(
    left: Axes, right: Axes, curves: Mapping[str, np.ndarray], first: int, label: str
) -> None:
    """Curves from evaluation `first` on the left, and where every run ends on the right."""
    for place, (method, runs) in enumerate(curves.items()):
        band(left, np.arange(first, runs.shape[1] + 1), runs[:, first - 1 :], method)
        right.plot(place + np.linspace(-0.2, 0.2, len(runs)), runs[:, -1], "o", markersize=4)
    left.set(xlabel="real evaluations", ylabel=label)
    right.set_xticks(range(len(curves)), list(curves))
    right.set(title="every run, at the end")


def lowest_costs(curves: Mapping[str, np.ndarray]) -> None:
    with figure("The lowest cost that each method has found", 2, sharey=True) as (left, right):
        _race(left, right, curves, VALLEYS.initial, "lowest cost so far")
        left.set(yscale="log")


def hypervolumes(curves: dict[str, np.ndarray]) -> None:
    with figure("The hypervolume that each method has reached", 2) as (left, right):
        _race(left, right, curves, NETWORKS.initial, "hypervolume")
        right.set(ylabel="hypervolume")
    rows = [
        (
            f"{first} − {second}",
            mean,
            f"{low:+.3f} to {high:+.3f}",
            "yes" if low <= 0 <= high else "no",
        )
        for first, second, mean, low, high in differences(curves)
    ]
    table(["final hypervolume", "mean", "95% interval", "could be 0"], rows)


def shared_spread(results: Mapping[str, Journeys]) -> None:
    description = "How far each policy travels, against the spread of its returns"
    with figure(description, 2, sharey=True) as panels:
        for axes, (name, result) in zip(panels, results.items(), strict=True):
            axes.plot(result.spreads.clip(1e-6), result.distances, "o", markersize=4, alpha=0.7)
            axes.set(title=name.replace("σ_R", r"$\sigma_R$"), xscale="log")
            axes.set(xlabel="its spread ÷ the contest's largest (cut off at 10⁻⁶)")
        panels[0].set(ylabel="distance from start to end")


def _columns(networks: Sequence[Candidate]) -> np.ndarray:
    """Sizes, validation errors and test errors."""
    return np.reshape([each.trained for each in networks], (-1, 3)).T


def best_networks(pool: Pool) -> None:
    fronts = {
        "no limits": (pool.front, BLUE, 4),
        "at most {} pixels and {:,} parameters".format(*LIMITS): (pool.feasible_front, ORANGE, 1.6),
    }
    with figure("The best networks of all runs, with and without limits", size=(9, 3.6)) as axes:
        for name, (networks, colour, width) in fronts.items():
            sizes, validation, test = _columns(networks)
            axes.step(sizes, validation, where="post", color=colour, linewidth=width, label=name)
            axes.plot(sizes, test, "x", color=colour, label="the same, on test images")
        _size_and_error(axes)
        legend_beside(axes)
    # Counted from the largest, so that the most accurate network is always shown.
    rows = [
        (size, settings.pixels, settings.units, settings.learning_rate, f"{seen:.1%}", f"{new:.1%}")
        for settings, (size, seen, new) in pool.front[:: -max(len(pool.front) // 5, 1)]
    ]
    table(["parameters", "pixels", "units", "learning rate", "validation", "test"], rows[::-1])


def luck_of_the_front(pool: Pool) -> None:
    groups = {
        "the front on validation images": pool.front,
        "all networks": pool.everything,
        "the front on test images": pool.front_on_test_images,
    }
    rows = []
    for name, networks in groups.items():
        _, validation, test = _columns(networks)
        rows.append([name, len(networks), f"{np.exp(np.mean(np.log(test / validation))):.2f}"])
    table(["", "networks", "test error ÷ validation error (geometric mean)"], rows)
