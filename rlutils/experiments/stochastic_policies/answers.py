"""The student's probabilities and values, checked as they come, and how probabilities respond."""

from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.lockstep import checked, name_of, stacked
from rlutils.worlds import TabularMDP


class ProbabilityCurves(NamedTuple):
    x: np.ndarray
    probs: dict[str, np.ndarray]


class ValueCurve(NamedTuple):
    x: np.ndarray
    values: np.ndarray  # the exact J at each x


def softmax_by_temperature(softmax: Answer, preferences: list[float]) -> ProbabilityCurves:
    temperatures = np.geomspace(0.05, 20, 27)
    logits = np.divide.outer(preferences, temperatures).T
    probs = stacked(softmax, map(softmax, logits), (len(preferences),))
    names = [f"{preference:g}" for preference in preferences]
    return ProbabilityCurves(temperatures, dict(zip(names, probs.T, strict=True)))


def response_to_a_number(softmax: Answer, epsilon_greedy: Answer) -> ProbabilityCurves:
    """The first action's probability as its number varies, while the others' are 0 and -1."""
    first = np.linspace(-5, 5, 300)
    rows = [np.array([number, 0, -1]) for number in first]
    soft = stacked(softmax, map(softmax, rows), (3,))
    greedy = stacked(epsilon_greedy, (epsilon_greedy(row, 0.1) for row in rows), (3,))
    return ProbabilityCurves(first, {"softmax": soft[:, 0], "ε-greedy, ε = 0.1": greedy[:, 0]})


def action_probabilities(
    epsilon_greedy: Answer, q_values: np.ndarray, epsilon: float
) -> np.ndarray:
    """The student's ε-greedy probabilities for action values (A,), or for each row of (m, A)."""
    rows = (epsilon_greedy(row, epsilon) for row in np.array(q_values, ndmin=2))
    probs = stacked(epsilon_greedy, rows, q_values.shape[-1:])
    return distributions(epsilon_greedy, probs).reshape(q_values.shape)


def distributions(source: Answer, probs: np.ndarray) -> np.ndarray:
    """Rows of probabilities from `source`, made to sum to exactly 1, or a clear error."""
    totals = probs.sum(axis=-1, keepdims=True)
    if probs.min() < 0 or not np.allclose(totals, 1, atol=1e-4):
        raise CourseError(
            f"Your `{name_of(source)}` returned probabilities that are negative or do not sum "
            "to 1, so no action can be drawn. Run its check cell to find out why."
        )
    return probs / totals


def state_values(
    policy_values: Answer,
    mdp: TabularMDP,
    policy: np.ndarray,
    gamma: float,
    rewards: np.ndarray | None = None,
) -> np.ndarray:
    """The student's values (S,) of a policy, for the world's own rewards unless given others."""
    rewards = mdp.rewards if rewards is None else rewards
    try:
        values = policy_values(mdp.transitions.copy(), rewards.copy(), policy.copy(), gamma)
    except np.linalg.LinAlgError:
        raise CourseError(
            "Your `policy_values` met a singular matrix. Run the check cells to find out why."
        ) from None
    return checked(policy_values, values, mdp.start.shape)
