"""The short corridor, with exact values."""

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.experiments.stochastic_policies.answers import (
    ValueCurve,
    action_probabilities,
    state_values,
)
from rlutils.worlds import short_corridor

CORRIDOR = short_corridor()


def corridor_value(policy_values: Answer, right: float) -> float:
    """The start's value if every step goes right with this probability."""
    return state_values(policy_values, CORRIDOR, np.tile([1 - right, right], (3, 1)), 1.0)[0]


def corridor_curve(policy_values: Answer) -> ValueCurve:
    right = np.linspace(0.02, 0.98, 961)
    return ValueCurve(right, np.array([corridor_value(policy_values, p) for p in right]))


def corridor_epsilon_greedy(
    policy_values: Answer, epsilon_greedy: Answer, epsilon: float
) -> dict[str, tuple[float, float]]:
    """The probability of going right, and the value, of the two ε-greedy policies."""
    rights = action_probabilities(epsilon_greedy, np.eye(2), epsilon)[:, 1]
    named = zip(("ε-greedy left", "ε-greedy right"), rights, strict=True)
    return {name: (right, corridor_value(policy_values, right)) for name, right in named}


def corridor_action_values(policy_values: Answer, right: float) -> np.ndarray:
    """What a learner that cannot tell the states apart finds for left and right, given time.

    That is each action's true value, averaged over the states as often as they are visited.
    """
    policy = np.tile([1 - right, right], (3, 1))
    values = state_values(policy_values, CORRIDOR, policy, 1.0)
    # A state's expected visits are the start's value, if that state pays 1 and the others 0.
    counters = np.eye(3)[:, :, None].repeat(2, axis=2)
    visits = np.array([state_values(policy_values, CORRIDOR, policy, 1.0, r)[0] for r in counters])
    return visits @ _action_values(values) / visits.sum()


def improve_with_true_states(
    policy_values: Answer, epsilon_greedy: Answer, iterations: int, epsilon: float = 0.1
) -> list[float]:
    """J of each policy, for an agent that becomes ε-greedy in each state's own action values."""
    policy, path = np.tile([epsilon / 2, 1 - epsilon / 2], (3, 1)), []
    for _ in range(iterations):
        values = state_values(policy_values, CORRIDOR, policy, 1.0)
        path.append(values[0])
        policy = action_probabilities(epsilon_greedy, _action_values(values), epsilon)
    return path


def _action_values(values: np.ndarray) -> np.ndarray:
    return CORRIDOR.rewards + CORRIDOR.transitions @ values
