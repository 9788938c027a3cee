"""Notebook 7's figures."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes

from rlutils.experiments.tic_tac_toe import (
    OPPONENTS,
    BanditBias,
    GameBias,
    Nudges,
    Plans,
    ScoreCheck,
    Training,
)
from rlutils.plots.curves import band, exact
from rlutils.plots.figures import BLUE, GREY, ORANGE, RED, captured, figure
from rlutils.plots.live import interactive, picture_html, show_live
from rlutils.plots.sliders import slider
from rlutils.plots.tables import table
from rlutils.plots.tic_tac_toe_game import SYMBOLS, Game
from rlutils.worlds.tic_tac_toe import START, draw_moves, play_round, positions

RULES = {r"along $\nabla\pi$": BLUE, r"along $\nabla\log\pi$": ORANGE}


def _board(axes: Axes, position: int, probs: np.ndarray, title: str, move: int | None) -> None:
    """The marks, the probability of each legal move, and a ring round `move`."""
    game = positions()
    axes.imshow(probs.reshape(3, 3), cmap="Blues", vmin=0, vmax=1.6)
    for square, mark in enumerate(game.boards[position]):
        text = f"{probs[square]:.2f}" if game.legal[position, square] else SYMBOLS[mark]
        axes.text(square % 3, square // 3, text, ha="center", va="center", size=20 if mark else 10)
    if move is not None:
        axes.plot(move % 3, move // 3, "o", markersize=32, color=RED, fillstyle="none")
    axes.hlines([0.5, 1.5], -0.5, 2.5, color=GREY)
    axes.vlines([0.5, 1.5], -0.5, 2.5, color=GREY)
    axes.set(title=title)
    axes.set_axis_off()


def nudges(result: Nudges) -> None:
    titles = [r"a step against $\nabla\pi$", r"$\theta = 0$", r"a step along $\nabla\pi$"]
    with figure(
        "Move probabilities on one board, before and after a step", 3, size=(7, 2.4)
    ) as row:
        for axes, probs, title in zip(row, result.probs, titles, strict=True):
            _board(axes, result.position, probs, title, result.move)


def tangent(function: Callable[[np.ndarray], np.ndarray], y: float, slope: float) -> None:
    ys, near, height = (
        np.linspace(y - 1.5, y + 1.5, 200),
        np.array([-0.7, 0.7]),
        function(np.array(y)),
    )
    with figure("A curve, and its tangent at one point") as axes:
        axes.plot(ys, function(ys), label="$f(1, y)$")
        axes.plot(
            y + near,
            height + slope * near,
            label=f"tangent, of slope {slope:.2f}".replace("-", "−"),
        )
        axes.plot(y, height, "o", color="black")
        axes.set(xlabel="$y$", ylabel="$f$")
        axes.legend()


def rates(players: Mapping[str, np.ndarray]) -> None:
    """A table of each player's (2, 3) exact rates."""
    rows = [
        [name, opponent, *row]
        for name, both in players.items()
        for opponent, row in zip(OPPONENTS, both, strict=True)
    ]
    table(["X", "O", "X wins", "draw", "X loses"], rows)


def final_rates(trainings: Mapping[str, Training]) -> None:
    """A table of exact rates after training, averaged over the runs."""
    rates({name: each.rates[:, -1].mean(axis=0) for name, each in trainings.items()})


def learning(trainings: Mapping[str, Training]) -> None:
    with figure("Exact expected return against both opponents during training", 2) as row:
        exact(row[1], 0, "the best possible: always a draw")
        for column, (axes, opponent) in enumerate(zip(row, OPPONENTS, strict=True)):
            for name, each in trainings.items():
                returns = each.rates[:, :, column] @ [1, 0, -1]
                band(axes, each.games, returns, name)
            axes.set(title=f"tested against the {opponent} player", xlabel="games played")
            axes.set(ylabel="P(win) − P(loss)")
        row[0].set(ylim=(0, 1))
        row[1].set(ylim=(-1.03, 0.17))
        row[1].legend(handles=row[1].lines[:1], loc="upper left", borderaxespad=0)


def bandit_bias(result: BanditBias) -> None:
    description = "Expected steps of both rules on a bandit, and where they lead"
    with figure(description, 2) as (left, right):
        left.axhline(0, color="black", linewidth=0.8)
        for (name, colour), push, paths in zip(
            RULES.items(), result.pushes, result.paths, strict=True
        ):
            left.plot(result.worse, push, color=colour, label=name)
            right.plot(paths.T, color=colour, linewidth=1.3)
        left.set(xlabel="probability of the worse arm", ylabel="expected step of its logit")
        left.legend()
        right.set(xlabel="expected steps taken", ylabel="probability of the worse arm")


def game_bias(result: GameBias) -> None:
    description = "The angle between each rule's average update and the true gradient"
    with figure(description, len(result.bonuses), sharey=True) as row:
        for axes, bonus, angles in zip(row, result.bonuses, result.angles, strict=True):
            for (name, colour), runs in zip(RULES.items(), angles, strict=True):
                band(axes, result.games, runs, name, color=colour)
            title = f"a win pays {1 + bonus:g}, a draw {bonus:g}, a loss {bonus - 1:g}"
            axes.set(title=title.replace("-", "−"), xscale="log", xlabel="games averaged")
        row[0].set(ylabel=r"angle to $\nabla J$ (degrees)", ylim=(0, 140))
        row[1].get_legend().remove()


def signal(squares: Mapping[str, np.ndarray]) -> None:
    with figure("The size of the signal in each layer of a deep network") as axes:
        for name, runs in squares.items():
            band(axes, np.arange(runs.shape[1]), runs, name)
        axes.set(xlabel="layer", ylabel="mean square of the units", yscale="log", ylim=(None, 1e5))


def scores(result: ScoreCheck, *names: str) -> None:
    """The named scores against finite differences, one dot for each parameter."""
    layers = {"$W_1$, $b_1$": result.first_layer, "$W_2$, $b_2$": ~result.first_layer}
    size = (0.8 + 3.2 * len(names), 3.5)
    description = "Scores by backpropagation against finite differences"
    with figure(description, len(names), size=size, squeeze=False, sharey=True) as (row,):
        for axes, name in zip(row, names, strict=True):
            score = result.scores[name]
            axes.axline((0, 0), slope=1, color="black", linestyle="--", linewidth=1)
            for label, chosen in layers.items():
                axes.plot(result.numerical[chosen], score[chosen], ".", alpha=0.7, label=label)
            error = np.abs(score - result.numerical).max()
            axes.set(title=f"{name}: largest error {error:.1g}", xlabel="finite differences")
        row[0].set(ylabel="backpropagation")
        row[0].legend(loc="upper left")


def plans(result: Plans) -> None:
    """A slider for γ over the two plans' returns."""

    def show(gamma: float) -> None:
        index = result.gammas.searchsorted(gamma)
        with figure("The discounted returns of circling and of going to the end", 2) as row:
            for name, rewards in result.rewards.items():
                steps = np.arange(len(rewards))
                totals = np.cumsum(gamma**steps * rewards)
                label = f"{name}: {result.returns[name][index]:.5g}"
                row[0].plot(steps + 1, totals, drawstyle="steps-post", label=label)
                row[1].plot(1 / (1 - result.gammas), result.returns[name], ".-", label=name)
            row[1].axvline(
                1 / (1 - gamma), ymax=0.75, color=GREY, linestyle=":", label=f"γ = {gamma:.4g}"
            )
            row[0].set(xlabel="steps taken", ylabel="discounted reward so far")
            row[1].set(xlabel="horizon 1 / (1 − γ)", ylabel="return")
            for axes in row:
                axes.set(xscale="log", yscale="log", ylim=(0.7, 2e5))
                # Minor ticks and typeset powers would triple the time of a redraw.
                axes.minorticks_off()
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_formatter("{x:,g}")
                axes.legend(loc="upper left")

    slider(show, "γ", result.gammas, start=0.5)


def play(policy: np.ndarray) -> None:
    """Buttons to play O against `policy`. Readers see one game against the minimax player."""
    game = positions()
    probs = np.zeros(game.legal.shape)
    probs[game.turns] = policy
    if interactive():
        still = picture_html(*captured(lambda: _sample_game(probs)))
        show_live(Game(probs).widget(), still, "play against the agent")
    else:
        _sample_game(probs)


def _sample_game(probs: np.ndarray) -> None:
    game = positions()
    position, rng = START, np.random.default_rng(0)
    with figure("The agent's move probabilities through one game", 5, size=(10.5, 2.3)) as row:
        for t, axes in enumerate(row):
            axes.set_axis_off()
            if not game.finished[position]:
                move = int(draw_moves(probs[position], rng))
                _board(axes, position, probs[position], f"t = {t}", move)
                position = play_round(position, move, 1, rng)
