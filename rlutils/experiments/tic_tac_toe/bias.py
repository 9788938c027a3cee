"""Where each rule's expected step leads: on a bandit, and in the whole game."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.experiments.tic_tac_toe.policies import (
    OPPONENTS,
    by_position,
    checked_direction,
    linear_logits,
    whole_policy,
)
from rlutils.lockstep import checked, stacked
from rlutils.worlds import bandit
from rlutils.worlds.tic_tac_toe import (
    SQUARES,
    START,
    draw_moves,
    outcome_rates,
    play_round,
    positions,
)

MOST_MOVES = 5  # of X, in one game


class BanditBias(NamedTuple):
    worse: np.ndarray  # (P,): probabilities of the worse arm
    pushes: np.ndarray  # (2, P): the expected step of its logit, under ∇π and under ∇log π
    paths: np.ndarray  # (2, starts, steps + 1): its probability as expected steps are followed


def bandit_bias(
    expected_naive_step: Answer, payouts: tuple[float, float], steps: int = 150
) -> BanditBias:
    """Both rules' expected steps on a two-armed bandit, followed with step size 0.2."""
    world = bandit(payouts)

    def both_steps(thetas: np.ndarray) -> np.ndarray:
        probs = exact.action_probabilities(world, thetas[0])[:, 0]
        naive = [expected_naive_step(row, np.array(payouts, dtype=float)) for row in probs]
        naive_steps = stacked(expected_naive_step, naive, (2,))[..., None]
        return np.array([naive_steps, exact.gradient(world, thetas[1])])

    def thetas_at(worse: np.ndarray) -> np.ndarray:
        return np.array([np.log([worse, 1 - worse]).T[..., None]] * 2)

    path = [thetas_at(np.linspace(0.1, 0.9, 9))]
    for _ in range(steps):
        path.append(path[-1] + 0.2 * both_steps(path[-1]))
    worse = np.linspace(0.002, 0.998, 250)
    paths = exact.action_probabilities(world, np.stack(path, axis=2))[..., 0, 0]
    return BanditBias(worse, both_steps(thetas_at(worse))[..., 0, 0], paths)


class Exploring(NamedTuple):
    rules: BanditBias  # of the faulty original and of the student's function
    exact: np.ndarray  # (P,): the derivative of the exploring player's return


def exploring(exploring_score: Answer, epsilon: float, steps: int = 150) -> Exploring:
    """Two free squares pay 1 and 2. The only weight is the logit of the worse one."""
    legal = np.arange(SQUARES) < 2

    def expected_step(score: Answer, worse: float) -> float:
        probs, total = np.pad([worse, 1 - worse], (0, SQUARES - 2)), 0.0
        for move, payout, sign in ((0, 1, 1), (1, 2, -1)):
            slope = np.array([sign * worse * (1 - worse)])
            direction = checked(score, score(slope, probs, legal, move, epsilon), (1,))
            total += (epsilon / 2 + (1 - epsilon) * probs[move]) * payout * direction[0]
        return total

    def path(score: Answer, start: float) -> np.ndarray:
        logits = [logit(start)]
        for _ in range(steps):
            logits.append(logits[-1] + expected_step(score, expit(logits[-1])))
        return expit(logits)

    worse, scores = np.linspace(0.002, 0.998, 250), (_as_handed_out, exploring_score)
    pushes = np.array([[expected_step(score, each) for each in worse] for score in scores])
    paths = np.array([[path(score, start) for start in (0.05, 0.5, 0.95)] for score in scores])
    return Exploring(BanditBias(worse, pushes, paths), (epsilon - 1) * worse * (1 - worse))


def _as_handed_out(
    slope: np.ndarray, probs: np.ndarray, legal: np.ndarray, move: int, epsilon: float
) -> np.ndarray:
    return (1 - epsilon) * slope / probs[move]


class GameBias(NamedTuple):
    games: np.ndarray  # (K,)
    bonuses: tuple[float, ...]  # added to the result of every game
    angles: np.ndarray  # (bonuses, 2, runs, K): degrees from ∇J, for ∇π and for ∇log π


def game_bias(
    legal_softmax: Answer,
    probability_gradient: Answer,
    theta: np.ndarray,
    games: int = 50_000,
    runs: int = 8,
    seed: int = 0,
) -> GameBias:
    """Hold a linear policy still, add up both rules' updates, and compare them with ∇J."""
    rng, bonuses = np.random.default_rng(seed), (0.0, 2.0)
    truth = _true_gradient(legal_softmax, theta)
    probs = by_position(whole_policy(legal_softmax, linear_logits, theta))
    # A sum of updates is a weighted sum over the pairs of a position and a move.
    pairs = np.argwhere(probs > 0)
    slopes = np.array(
        [checked_direction(probability_gradient, probs[at], at, move).ravel() for at, move in pairs]
    )
    counts = np.unique(np.geomspace(10, games, num=15).astype(int))
    weights = np.zeros((len(bonuses), runs, len(counts), len(pairs)))
    for run in range(runs):
        taken, results = _sample_games(probs, games, rng)
        for (index, bonus), (k, count) in product(enumerate(bonuses), enumerate(counts)):
            returns = (results[:count] + bonus).repeat(MOST_MOVES)
            totals = np.bincount(taken[:count].ravel(), returns, len(pairs) + 1)
            weights[index, run, k] = totals[1:]
    sums = np.stack([weights @ slopes, weights / probs[probs > 0] @ slopes], axis=1)
    return GameBias(counts, bonuses, _degrees_between(sums, truth))


def _true_gradient(legal_softmax: Answer, theta: np.ndarray) -> np.ndarray:
    """The flat ∇J against the random player, by finite differences of the exact J."""

    def objective(flat: np.ndarray) -> float:
        policy = whole_policy(legal_softmax, linear_logits, flat.reshape(theta.shape))
        win, _, loss = outcome_rates(policy, OPPONENTS["random"])
        return win - loss

    return approx_fprime(theta.ravel(), objective, 1e-3)


def _sample_games(
    probs: np.ndarray, games: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (games, MOST_MOVES) that games against the random player take, and their results.

    The pairs with a chance are numbered from 1. A game that is already over takes pair 0.
    """
    pair_number = np.zeros(probs.shape, dtype=int)
    pair_number[probs > 0] = 1 + np.arange(np.sum(probs > 0))
    where, taken = np.full(games, START), np.zeros((games, MOST_MOVES), dtype=int)
    for t in range(MOST_MOVES):
        moves = draw_moves(probs[where], rng)
        taken[:, t] = pair_number[where, moves]
        where = play_round(where, moves, OPPONENTS["random"], rng)
    return taken, positions().winner[where]


def _degrees_between(vectors: np.ndarray, other: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1) * np.linalg.norm(other)
    cosines = vectors @ other / np.maximum(lengths, np.finfo(float).tiny)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))
