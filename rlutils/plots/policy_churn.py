"""Notebook 9's figures."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.patches import Circle, Patch, Rectangle
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from rlutils.experiments.policy_churn.balancing import Balance, polynomial_fits
from rlutils.experiments.policy_churn.learners import ONE_HOT, WINDOW, History
from rlutils.experiments.policy_churn.measures import LATE, Flips, OverTraining, catch_rates
from rlutils.experiments.policy_churn.updates import NoisyUpdates, Responses, count_flips
from rlutils.experiments.policy_churn.world import (
    COLUMNS,
    STEPS,
    catch_rate,
    catch_tables,
    greedy_play,
)
from rlutils.plots.animation import animate
from rlutils.plots.curves import band, exact, legend_beside
from rlutils.plots.figures import BLUE, GREEN, GREY, ORANGE, RED, figure, new_figure
from rlutils.plots.sliders import slider
from rlutils.plots.tables import table

_MOVES = {"left": BLUE, "stay": "#DDDDDD", "right": ORANGE}
_UPDATES = {"greedy": RED, "smooth": GREEN}
_ABOVE = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}


def _responses(axes: Axes, x: np.ndarray, policies: Mapping[str, np.ndarray]) -> None:
    for name, probs in policies.items():
        width = 1.2 if name == "greedy" else 2.5
        axes.plot(x, probs, label=f"{name} update", color=_UPDATES[name], linewidth=width)
    axes.set(ylabel="probability of B", ylim=(-0.05, 1.05))


def one_update(result: Responses) -> None:
    with figure("The policy after one greedy and one smooth update") as axes:
        _responses(axes, result.leads, result.probs)
        axes.set(xlabel="q(B) − q(A)")
        axes.legend(**_ABOVE)


def noisy_updates(results: Mapping[float, NoisyUpdates]) -> None:
    """A slider for the true lead of action B. It draws one run, and counts the flips of all."""

    def show(lead: float) -> None:
        estimates, without_memory, with_memory = results[lead]
        updates = np.arange(1, estimates.shape[1] + 1)
        description = "Noisy action values, and greedy and smooth policies with and without memory"
        with figure(description, 3, size=(10.5, 3.5)) as (left, *others):
            left.axhline(0, color="black", linewidth=0.8)
            left.axhline(lead, color=GREY, linestyle="--", label=f"true lead: {lead:.1f}")
            left.plot(updates, estimates[0], ".", label="estimate")
            left.set(xlabel="update", ylabel="q(B) − q(A)", ylim=(-1.3, 2.3))
            left.legend(loc="upper center", ncols=2)
            left.set_title("What one run sees")
            panels = {"Without memory": without_memory, "With memory": with_memory}
            for axes, (title, policies) in zip(others, panels.items(), strict=True):
                _responses(axes, updates, {name: probs[0] for name, probs in policies.items()})
                counts = [f"{name} {count_flips(p).mean():.1f}" for name, p in policies.items()]
                axes.set_title(
                    f"{title}\nmean flips of {len(estimates)} runs:\n{', '.join(counts)}"
                )
                axes.set(xlabel="update")
            others[-1].legend(loc="lower right")

    slider(show, "true lead of B", results, start=0.2)


def _board(axes: Axes, row: int, ball: int, paddle: int) -> tuple[Circle, Rectangle]:
    """Draw a state of Catch, and return the ball and the paddle."""
    axes.set(xlim=(0, COLUMNS), ylim=(STEPS + 1, 0), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    axes.hlines(range(1, STEPS + 1), 0, COLUMNS, "#DDDDDD", linewidth=0.6, zorder=0)
    axes.vlines(range(1, COLUMNS), 0, STEPS + 1, "#DDDDDD", linewidth=0.6, zorder=0)
    disc = Circle((ball + 0.5, row + 0.5), 0.36, color=ORANGE)
    bar = Rectangle((paddle, STEPS), 1, 1, color=BLUE)
    axes.add_patch(bar)
    axes.add_patch(disc)
    return disc, bar


def catch() -> None:
    """Four moments of one episode."""
    moments = {
        "the start": (0, 2),
        "after “right”": (1, 3),
        "later, lined up": (6, 4),
        "caught: +1": (STEPS, 4),
    }
    description = "Catch: a ball falls down a board of 10 by 5 cells, and a paddle moves under it"
    with figure(description, len(moments), size=(6.6, 3)) as panels:
        for axes, (title, (row, paddle)) in zip(panels, moments.items(), strict=True):
            _board(axes, row, COLUMNS - 1, paddle)
            axes.set(title=title, xlabel=f"t = {row}")


def play(values: Mapping[str, np.ndarray]) -> None:
    """Animate the greedy policy for each set of values (S, A), on all five balls at once."""
    size = (6.2, 2.35 * len(values))
    drawing, grid = new_figure(COLUMNS, len(values), size=size, squeeze=False)
    games = []
    for row, (name, q_values) in zip(grid, values.items(), strict=True):
        row[0].set_ylabel(name)
        for ball, (axes, path) in enumerate(zip(row, greedy_play(q_values).T, strict=True)):
            games.append((ball, path, *_board(axes, 0, ball, path[0]), axes.set_xlabel(" ")))

    def show(frame: int) -> None:
        t = min(frame, STEPS)
        for ball, path, disc, bar, verdict in games:
            disc.set_center((ball + 0.5, t + 0.5))
            bar.set_x(path[t])
            verdict.set_text(" " if t < STEPS else "caught" if path[t] == ball else "missed")

    animate(drawing, show, 2 * STEPS, 5, f"Catch, played {' and '.join(values)}")


def one_run(history: np.ndarray, every: int = 20) -> None:
    """The greedy policy's catch rate, from every state's values after each update."""
    rates = catch_rate(ONE_HOT[history[::every].argmax(axis=2)])
    with figure("The exact catch rate of one DQN during training", size=(7.5, 2.8)) as axes:
        exact(axes, 1 / COLUMNS, "ignoring the ball")
        axes.plot(1 + every * np.arange(len(rates)), rates, label="your run")
        axes.set(xlabel="updates", ylabel="balls caught", ylim=(-0.04, 1.04))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        legend_beside(axes)


def _bands(axes: Axes, curves: Mapping[str, OverTraining], label: str) -> None:
    # The later lines are dashed, so that an earlier one shows where two coincide.
    for (name, each), line in zip(curves.items(), cycle(["-", "-", "--", "--"])):
        band(axes, each.updates, each.values, name, spread="error", linestyle=line)
    axes.set(xlabel="updates", ylabel=label)
    axes.locator_params("y", steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def learning(histories: Mapping[str, History]) -> None:
    with figure("The exact catch rate during training", size=(8.5, 3.5)) as axes:
        exact(axes, 1 / COLUMNS, "ignoring the ball")
        _bands(axes, {name: catch_rates(each) for name, each in histories.items()}, "balls caught")
        axes.set(ylim=(0, 1.04))
        legend_beside(axes)


def churn(curves: Mapping[str, OverTraining]) -> None:
    """A figure of the change per update, and a table of its averages."""
    with figure("Policy change per update during training", size=(8.5, 3.5)) as axes:
        exact(axes, 0.1, "the paper: DQN on Atari, roughly")
        _bands(axes, curves, "change per update (square-root scale)")
        axes.set_yscale("function", functions=(_signed_root, _signed_square))
        ticks = [0, 0.001, 0.01, 0.05, 0.1, 0.2]
        axes.set_yticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
        axes.set_ylim(
            -1e-4, max(0.25, *(each.values.mean(axis=0).max() for each in curves.values()))
        )
        legend_beside(axes)
    rows = [
        [name, f"{each.values.mean():.2%}", f"{each.values[:, LATE].mean():.2%}"]
        for name, each in curves.items()
    ]
    table(["change per update", "all of training", "last third"], rows)


def _signed_root(value: ArrayLike) -> np.ndarray:
    return np.sign(value) * np.sqrt(np.abs(value))


def _signed_square(value: ArrayLike) -> np.ndarray:
    return np.sign(value) * np.square(value)


def outside_batch(changes: Mapping[str, tuple[float, float]]) -> None:
    rows = [[name, *(f"{part:.2%}" for part in parts)] for name, parts in changes.items()]
    table(["change per update", "states in the batch", "all other states"], rows)


def flicker(histories: Mapping[str, History]) -> None:
    """Each learner's first run, over the last updates of training."""
    colours, reachable = to_rgba_array(list(_MOVES.values())), catch_tables().reachable
    size = (7, 1.1 + 1.5 * len(histories))
    drawing, grid = new_figure(1, len(histories), size, sharex=True, squeeze=False)
    column = grid[:, 0]

    def picture(history: History, frame: int) -> np.ndarray:
        mixed = np.where(reachable[:, None], history.policies[0, -1, frame] @ colours, 1).clip(0, 1)
        return mixed.reshape(STEPS, COLUMNS, COLUMNS, 4).swapaxes(1, 2).reshape(STEPS, -1, 4)

    images = []
    for axes, (name, history) in zip(column, histories.items(), strict=True):
        images.append(axes.imshow(picture(history, 0), aspect="auto", interpolation="nearest"))
        axes.vlines(np.arange(1, COLUMNS) * COLUMNS - 0.5, -0.5, STEPS - 0.5, "white", linewidth=5)
        axes.set(title=name, ylabel="ball's row", yticks=[0, 4, 8])
    column[-1].set_xticks(
        np.arange(COLUMNS) * COLUMNS + 2, [f"paddle at {c}" for c in range(COLUMNS)]
    )
    column[-1].set(xlabel="within each block, the ball's column")
    patches = [Patch(color=colour, label=move) for move, colour in _MOVES.items()]
    drawing.legend(handles=patches, loc="outside upper right", ncols=3)
    counter = drawing.text(0.08, 0.965, "")

    def show(frame: int) -> None:
        for image, history in zip(images, histories.values(), strict=True):
            image.set_data(picture(history, frame))
            counter.set_text(f"after update {history.updates[-1] + frame}")

    animate(drawing, show, WINDOW + 1, 2, "Each learner's policy over consecutive updates")


def flips(result: Flips) -> None:
    with figure("How often the greedy action changes, by action gap") as axes:
        band(axes, result.gaps, result.shares, "DQN, last third of training", "error", marker="o")
        axes.set(xlabel="action gap (each dot is a tenth of the states)", xscale="log")
        axes.set(ylabel="flipped by the next update")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def harmless(total: OverTraining, part: OverTraining) -> None:
    rest = OverTraining(total.updates, total.values - part.values)
    with figure("The harmless part of the churn, and the rest", size=(8.5, 3.5)) as axes:
        _bands(
            axes, {"between optimal actions": part, "the rest": rest}, "policy change per update"
        )
        legend_beside(axes)


def cartpole(result: Balance) -> None:
    """The policy, its values and its action gaps, then a table of fits to the values."""
    description = "A CartPole policy, its value function and its action gaps"
    two_colours = ListedColormap([_MOVES["left"], _MOVES["right"]])
    with figure(description, 3, sharey=True) as row:
        row[0].pcolormesh(result.angles, result.spins, result.actions, cmap=two_colours)
        row[0].text(-0.1, -2, "push left", color="white", ha="center")
        row[0].text(0.1, 2, "push right", ha="center")
        for axes, values in zip(row[1:], (result.values, result.gaps), strict=True):
            mesh = axes.pcolormesh(result.angles, result.spins, values, vmin=0, vmax=100)
        row[2].figure.colorbar(mesh, ax=row[2], label="discounted steps")
        for axes, title in zip(row, ["policy", "its value", "its action gap"], strict=True):
            axes.set(title=title, xlabel="angle (rad)")
        row[0].set(ylabel="angular velocity (rad/s)")
    print(f"Mean return from CartPole-v1's usual starts: {result.returns.mean():.0f} of 500")
    table(["polynomial degree", "weights", "RMS error of the value"], polynomial_fits(result), 1)
