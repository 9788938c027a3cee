"""Notebook 7's figures."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes

from rlutils.experiments.tic_tac_toe.backpropagation import ScoreCheck
from rlutils.experiments.tic_tac_toe.bias import BanditBias, Exploring, GameBias
from rlutils.experiments.tic_tac_toe.discounting import Plans
from rlutils.experiments.tic_tac_toe.policies import OPPONENTS, Nudges, by_position
from rlutils.experiments.tic_tac_toe.training import TrainedPlayers
from rlutils.plots import small_worlds
from rlutils.plots.animation import animate
from rlutils.plots.curves import band, exact
from rlutils.plots.figures import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    captured,
    figure,
    new_figure,
    picture_html,
)
from rlutils.plots.live import interactive, show_live
from rlutils.plots.scenes.shapes import label
from rlutils.plots.sliders import slider
from rlutils.plots.tables import table
from rlutils.plots.tic_tac_toe_game import SYMBOLS, TicTacToeGame
from rlutils.worlds.tic_tac_toe import SQUARES, START, after, draw_moves, play_round, positions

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
    _grid(axes, title)


def _grid(axes: Axes, title: str) -> None:
    axes.hlines([0.5, 1.5], -0.5, 2.5, color=GREY)
    axes.vlines([0.5, 1.5], -0.5, 2.5, color=GREY)
    # The margin keeps neighbouring boards apart.
    axes.set(title=title, xlim=(-0.7, 2.7))
    axes.set_axis_off()


def encoding(moves: list[int]) -> None:
    """The squares' numbers, the board that `moves` lead to, and its features."""
    game, position = positions(), after(*moves)
    flags, unshaded = game.features[position].reshape(3, SQUARES), np.zeros(SQUARES)
    panels = [
        ("the actions", range(SQUARES), unshaded),
        ("a board", [SYMBOLS[mark] for mark in game.boards[position]], unshaded),
        ("features 0–8: empty", flags[0].astype(int), flags[0]),
        ("9–17: X", flags[1].astype(int), flags[1]),
        ("18–26: O", flags[2].astype(int), flags[2]),
    ]
    with figure("The nine actions, a board, and its 27 features", 5, size=(9, 2.1)) as row:
        for axes, (title, texts, shades) in zip(row, panels, strict=True):
            axes.imshow(shades.reshape(3, 3), cmap="Blues", vmin=0, vmax=2.5)
            for square, text in enumerate(texts):
                label(axes, (square % 3, square // 3), str(text), size=14)
            _grid(axes, title)


def nudges(result: Nudges) -> None:
    titles = [r"a step against $\nabla\pi$", r"$\theta = 0$", r"a step along $\nabla\pi$"]
    with figure(
        "Move probabilities on one board, before and after a step", 3, size=(7, 2.4)
    ) as row:
        for axes, probs, title in zip(row, result.probs, titles, strict=True):
            _board(axes, result.position, probs, title, result.move)


def tangent(function: Callable[[np.ndarray], np.ndarray], y: float, slope: float) -> None:
    ys, near = np.linspace(y - 1.5, y + 1.5, 200), np.array([-0.7, 0.7])
    height = function(np.array(y))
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


def _learning_curves(
    row: np.ndarray, trainings: Mapping[str, TrainedPlayers], prefix: str = ""
) -> None:
    exact(row[1], 0, "the best possible: always a draw")
    for column, (axes, opponent) in enumerate(zip(row, OPPONENTS, strict=True)):
        for name, each in trainings.items():
            returns = each.rates[:, :, column] @ [1, 0, -1]
            band(axes, each.games, returns, name)
        axes.set(title=f"{prefix}tested against the {opponent} player", xlabel="games played")
        axes.set(ylabel="P(win) − P(loss)")
    row[0].set(ylim=(0, 1))
    row[1].set(ylim=(-1.03, 0.17))
    row[1].legend(handles=row[1].lines[:1], loc="upper left", borderaxespad=0)


def learning(trainings: Mapping[str, TrainedPlayers]) -> None:
    with figure("Exact expected return against both opponents during training", 2) as row:
        _learning_curves(row, trainings)


def comparison(policies: Mapping[str, Mapping[str, TrainedPlayers]]) -> None:
    """A row of learning curves for each kind of policy, and a table of the runs' mean rates."""
    description = "Learning curves of each kind of policy, with each opponent in training"
    with figure(description, 2, len(policies), squeeze=False) as rows:
        for row, (policy, trainings) in zip(rows, policies.items(), strict=True):
            _learning_curves(row, trainings, prefix=f"{policy}, ")
    finals = []
    for policy, trainings in policies.items():
        for name, each in trainings.items():
            against_random, against_minimax = each.rates[:, -1].mean(axis=0)
            finals.append([policy, name, against_random[0], against_minimax[1]])
    table(
        ["mean of the runs", "", "wins against random", "draws against minimax"], finals, digits=2
    )


def _bandit_paths(row: np.ndarray, result: BanditBias, colours: Mapping[str, str]) -> None:
    left, right = row
    left.axhline(0, color="black", linewidth=0.8)
    for (name, colour), push, paths in zip(
        colours.items(), result.pushes, result.paths, strict=True
    ):
        left.plot(result.worse, push, color=colour, label=name)
        right.plot(paths.T, color=colour, linewidth=1.3)
    left.set(xlabel="probability of the worse arm", ylabel="expected step of its logit")
    left.legend()
    right.set(xlabel="expected steps taken", ylabel="probability of the worse arm")


def bandit_bias(result: BanditBias) -> None:
    with figure("Expected steps of both rules on a bandit, and where they lead", 2) as row:
        _bandit_paths(row, result, RULES)


def exploring(result: Exploring) -> None:
    with figure("An exploring player's expected steps, and where they lead", 2) as row:
        row[0].plot(result.rules.worse, result.exact, "k--", linewidth=1, label="exact", zorder=3)
        _bandit_paths(row, result.rules, {"as handed out": BLUE, "yours": ORANGE})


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
            for layer, chosen in layers.items():
                axes.plot(result.numerical[chosen], score[chosen], ".", alpha=0.7, label=layer)
            error = np.abs(score - result.numerical).max()
            axes.set(title=f"{name}: largest error {error:.1g}", xlabel="finite differences")
        row[0].set(ylabel="backpropagation")
        row[0].legend(loc="upper left")


def two_plans(prize: float) -> None:
    small_worlds.circle_or_end(prize)


def plans(result: Plans) -> None:
    """A slider for γ over the two plans' returns."""

    def show(gamma: float) -> None:
        index = result.gammas.searchsorted(gamma)
        with figure("The discounted returns of circling and of going to the end", 2) as row:
            for name, rewards in result.rewards.items():
                steps = np.arange(len(rewards))
                totals = np.cumsum(gamma**steps * rewards)
                total = f"{name}: {result.returns[name][index]:.5g}"
                row[0].plot(steps + 1, totals, drawstyle="steps-post", label=total)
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


def _game_against_minimax(probs: np.ndarray) -> list[tuple[int, int]]:
    """X's positions and moves."""
    position, rng, turns = START, np.random.default_rng(0), []
    while not positions().finished[position]:
        move = int(draw_moves(probs[position], rng))
        turns.append((position, move))
        position = play_round(position, move, skill=1, rng=rng)
    return turns


def growing_up(training: TrainedPlayers) -> None:
    """Animate the first run's probabilities, on the boards of a game that it plays at the end."""
    turns = _game_against_minimax(by_position(training.policies[-1]))[:4]
    drawing, row = new_figure(len(turns), size=(2.2 * len(turns), 2.6))

    def draw(frame: int) -> None:
        probs = by_position(training.policies[frame])
        drawing.suptitle(f"After {training.games[frame]:,} games")
        for t, (axes, (position, _)) in enumerate(zip(row, turns, strict=True)):
            axes.clear()
            _board(axes, position, probs[position], f"t = {t}", move=None)

    description = "The agent's move probabilities on the boards of one game, as it learns"
    animate(drawing, draw, len(training.games), fps=2, description=description, still=-1)


def play(policy: np.ndarray) -> None:
    """Buttons to play O against `policy`. Readers see one game against the minimax player."""
    probs = by_position(policy)
    if interactive():
        still = picture_html(*captured(lambda: _sample_game(probs)))
        show_live(TicTacToeGame(probs).widget(), still, "play against the agent")
    else:
        _sample_game(probs)


def _sample_game(probs: np.ndarray) -> None:
    turns = _game_against_minimax(probs)
    size = (2.1 * len(turns), 2.3)
    with figure("The agent's move probabilities through one game", len(turns), size=size) as row:
        for t, (axes, (position, move)) in enumerate(zip(row, turns, strict=True)):
            _board(axes, position, probs[position], f"t = {t}", move)
