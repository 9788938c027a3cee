"""Rock-paper-scissors against an opponent that adapts."""

from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.sampling import draw_actions
from rlutils.experiments.stochastic_policies.answers import action_probabilities
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.worlds.rock_paper_scissors import PAYOFF, THROWS, Opponent

FIRST_VALUES = (0.1, 0.0, 0.0)  # a slight preference for rock


def guarantees(worst_case_payoff: Answer, steps: int = 30) -> tuple[np.ndarray, np.ndarray]:
    """A grid (m, 3) over all rock-paper-scissors policies, and their worst-case payoffs (m,)."""
    counts = [(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)]
    policies = np.array(counts) / steps
    payoffs = (worst_case_payoff(policy, PAYOFF.copy()) for policy in policies.copy())
    return policies, stacked(worst_case_payoff, payoffs, ())


def value_learners(
    epsilon_greedy: Answer,
    opponent: Opponent,
    epsilon: float,
    rng: np.random.Generator,
    step_size: float,
    rounds: int = 300,
) -> np.ndarray:
    """The notebook's `learn_to_throw` in all of the opponent's matches: (matches, rounds)."""
    everyone = np.arange(opponent.matches)
    q_values = np.tile(FIRST_VALUES, (len(everyone), 1))
    probs = action_probabilities(epsilon_greedy, q_values, epsilon)
    payoffs = np.empty((len(everyone), rounds))
    for payoff in payoffs.T:
        ours = draw_actions(probs, rng)
        payoff[:] = PAYOFF[ours, opponent.play(ours)]
        if step_size:
            q_values[everyone, ours] += step_size * (payoff - q_values[everyone, ours])
            probs = action_probabilities(epsilon_greedy, q_values, epsilon)
    return payoffs


class Match(NamedTuple):
    epsilon: float
    guarantee: float  # of the policy with fixed values
    fixed: np.ndarray  # (seeds, rounds): our payoffs when the action values never change
    learning: np.ndarray  # the same when they follow our recent payoffs
    unwatched: np.ndarray  # the same again, against an opponent that ignores the last round


def matches(
    epsilon_greedy: Answer,
    worst_case_payoff: Answer,
    epsilons: list[float],
    step_size: float = 0.1,
    seeds: int = 50,
    seed: int = 0,
) -> list[Match]:
    """Play ε-greedy against the adaptive opponent."""
    rng = np.random.default_rng(seed)

    def match(epsilon: float) -> Match:
        def play(step_size: float, watches: bool) -> np.ndarray:
            opponent = Opponent(seeds, rng, watches_last_round=watches)
            return value_learners(epsilon_greedy, opponent, epsilon, rng, step_size)

        policy = action_probabilities(epsilon_greedy, np.array(FIRST_VALUES), epsilon)
        guarantee = checked(worst_case_payoff, worst_case_payoff(policy, PAYOFF.copy()), ())
        unwatched = play(step_size, watches=False)
        fixed, learning = play(step_size=0, watches=True), play(step_size, watches=True)
        return Match(epsilon, float(guarantee), fixed, learning, unwatched)

    return [match(epsilon) for epsilon in progress(epsilons, "Playing")]


def tournament(player: Answer, matches: int = 30, rounds: int = 200, seed: int = 2024) -> float:
    """The mean payoff of `player(history, rng)`, who is shown the (ours, theirs) of past rounds."""
    own, rivals = np.random.default_rng(seed).spawn(2)
    total = 0
    for _ in progress(range(matches), "Playing"):
        opponent = Opponent(1, rivals)
        history: list[tuple[int, int]] = []
        for _ in range(rounds):
            ours = player(history.copy(), own)
            if np.ndim(ours) or ours not in range(len(THROWS)):
                raise CourseError(f"A throw is 0, 1 or 2, and your player returned {ours!r}.")
            history.append((int(ours), int(opponent.play([int(ours)])[0])))
            total += PAYOFF[history[-1]]
    return total / (matches * rounds)
