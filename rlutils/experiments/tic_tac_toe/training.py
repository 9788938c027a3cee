"""The notebook's training loops, for many runs side by side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.experiments.tic_tac_toe.backpropagation import NETWORK, flat_score, new_theta
from rlutils.experiments.tic_tac_toe.policies import (
    Logits,
    checked_direction,
    checked_probs,
    linear_logits,
    rates,
    whole_policy,
)
from rlutils.lockstep import stacked
from rlutils.progress import progress
from rlutils.worlds.tic_tac_toe import (
    FEATURES,
    SQUARES,
    START,
    draw_moves,
    play_round,
    positions,
)

Direction = Callable[[np.ndarray, int, np.ndarray, int], np.ndarray]

CHECKPOINTS = 15
CHALLENGE_GAMES, CHALLENGE_RUNS, CHALLENGE_SEED = 500, 16, 707


class Settings(NamedTuple):
    step_size: float
    skill: float = 0.0  # of the opponent in training
    games: int = 1500
    runs: int = 8
    seed: int = 0


class TrainedPlayers(NamedTuple):
    games: np.ndarray  # (K,): games played at each checkpoint
    rates: np.ndarray  # (runs, K, 2, 3): see `rates`
    thetas: np.ndarray  # (runs, ...): the final parameters
    policies: np.ndarray  # (K, turns, 9): the first run's policy at each checkpoint


def _play_games(
    legal_softmax: Answer,
    logits: Logits,
    direction: Direction,
    thetas: np.ndarray,
    skill: float,
    rng: np.random.Generator,
) -> tuple[list[list[np.ndarray]], np.ndarray]:
    """One game for each run: the direction of each of its moves, and its result."""
    game = positions()
    where, going = np.full(len(thetas), START), np.arange(len(thetas))
    directions: list[list[np.ndarray]] = [[] for _ in thetas]
    while len(going):
        outputs = logits(thetas, game.features[where, None])[going, 0]
        probs = checked_probs(legal_softmax, outputs, where[going])
        moves = draw_moves(probs, rng)
        for run, row, move in zip(going.tolist(), probs, moves.tolist(), strict=True):
            directions[run].append(direction(thetas[run], where[run], row, move))
        where[going] = play_round(where[going], moves, skill, rng)
        going = going[~game.finished[where[going]]]
    return directions, game.winner[where]


def _train(
    legal_softmax: Answer,
    game_update: Answer,
    logits: Logits,
    direction: Direction,
    thetas: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> TrainedPlayers:
    """Each run plays one game, learns from it, and plays the next."""
    games = settings.games
    checkpoints = np.unique(np.linspace(0, games, CHECKPOINTS + 1).astype(int))
    history, snapshots = [], []
    for played in progress(range(games + 1), "games"):
        if played in checkpoints:
            policies = [whole_policy(legal_softmax, logits, theta) for theta in thetas]
            history.append([rates(policy) for policy in policies])
            snapshots.append(policies[0])
        if played == games:
            break
        directions, results = _play_games(
            legal_softmax, logits, direction, thetas, settings.skill, rng
        )
        updated = []
        for theta, steps, result in zip(thetas, directions, results, strict=True):
            rewards = np.array([0.0] * (len(steps) - 1) + [result])
            updated.append(game_update(theta, np.array(steps), rewards, settings.step_size, 1.0))
        thetas = stacked(game_update, updated, thetas.shape[1:])
    return TrainedPlayers(checkpoints, np.swapaxes(history, 0, 1), thetas, np.array(snapshots))


def train_linear(
    legal_softmax: Answer, game_update: Answer, direction: Answer, settings: Settings
) -> TrainedPlayers:
    """Learn from θ = 0 along `direction(probs, features, move)`."""

    def along(theta: np.ndarray, position: int, probs: np.ndarray, move: int) -> np.ndarray:
        return checked_direction(direction, probs, position, move)

    thetas = np.zeros((settings.runs, SQUARES, FEATURES))
    rng = np.random.default_rng(settings.seed)
    return _train(legal_softmax, game_update, linear_logits, along, thetas, settings, rng)


def train_network(
    legal_softmax: Answer,
    game_update: Answer,
    he_weights: Answer,
    network_score: Answer,
    settings: Settings,
) -> TrainedPlayers:
    """REINFORCE with the network, from He's initialisation."""
    rng, legal = np.random.default_rng(settings.seed), positions().legal

    def along(theta: np.ndarray, position: int, probs: np.ndarray, move: int) -> np.ndarray:
        return flat_score(network_score, theta, position, legal[position], move)

    thetas = np.array([new_theta(he_weights, rng) for _ in range(settings.runs)])
    return _train(legal_softmax, game_update, NETWORK.forward, along, thetas, settings, rng)


def challenge_score(
    legal_softmax: Answer, game_update: Answer, direction: Answer, step_size: float, skill: float
) -> float:
    """P(win) - P(loss) after the challenge's games, averaged over its runs and both opponents."""
    settings = Settings(step_size, skill, CHALLENGE_GAMES, CHALLENGE_RUNS, CHALLENGE_SEED)
    trained = train_linear(legal_softmax, game_update, direction, settings)
    win, _, loss = trained.rates[:, -1].mean(axis=(0, 1))
    return float(win - loss)
