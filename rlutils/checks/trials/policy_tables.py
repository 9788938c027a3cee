"""Trials for answers that return action probabilities, of which several are equally right."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlutils.checks.comparing import DEFAULT_TOLERANCE, as_numbers
from rlutils.checks.trials import Arguments, Rejected, Runs, Trial


class AnySplitOfTies(Trial):
    explanation = "If several actions tie for the best value, their probabilities are averaged."

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        q_values, probs = arguments["q_values"], as_numbers(observed)
        if probs is None or probs.shape != q_values.shape:
            return observed
        tied = q_values == q_values.max()
        floor = arguments["epsilon"] / len(probs) - DEFAULT_TOLERANCE
        if probs[tied].min() < floor and tied.sum() > 1:
            # Averaging would hide an action that has lost its share of the exploration.
            return probs
        return np.where(tied, probs[tied].mean(), probs)

    def notice(self, runs: Runs) -> Iterator[str]:
        results = [np.asarray(observed, dtype=float) for _, observed in runs]
        if runs and all(result.size == 1 and result % 1 == 0 for result in results):
            yield (
                "an action in place of probabilities: Do not choose one. Return each one's chance."
            )
        elif (
            len(runs) > 3
            and all(
                (np.isin(result, (0, 1)).all() and result.sum() == 1)
                or np.ptp(result) == 0 < result.min()
                for result in results
            )
            and any(np.ptp(result) == 0 for result in results[:-1])
        ):
            yield (
                "a random draw in place of probabilities: Each result is all greedy or all random. "
                "Do not toss the ε coin. Return the chance of each action over both its sides."
            )


class PoliciesInAnyOrder(Trial):
    explanation = "Each row below is one policy, given by its action in each state, after sorting."

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        observations, n_actions = arguments.values()
        shape = (n_actions ** len(set(observations.tolist())), len(observations), n_actions)
        policies = as_numbers(observed)
        if policies is None:
            return observed
        if policies.shape != shape:
            raise Rejected(f"The result has shape {policies.shape}, and should have shape {shape}.")
        if not (np.isin(policies, (0, 1)).all() and (policies.sum(axis=2) == 1).all()):
            raise Rejected("Each row of each policy must hold a single 1, and zeros elsewhere.")
        return np.array(sorted(policies.argmax(axis=2).tolist()))
