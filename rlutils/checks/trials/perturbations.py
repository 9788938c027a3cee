"""Trials for answers that perturb θ at random, or that follow a gradient estimate."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rlutils.checks.causes import Cause
from rlutils.checks.comparing import DEFAULT_TOLERANCE, as_numbers, close
from rlutils.checks.plain import to_plain
from rlutils.checks.trials import Answer, Arguments, Rejected, Runs, Trial
from rlutils.checks.trials.objectives import FORMULA, LoggedObjective, height

# Two fair coins agree, or disagree, this many times running with probability 2⁻⁴⁷.
CALLS = 48
# For fair coins (Σ Δ)²/n averages 1, and its mean over the calls passes 4 with probability 1e-18.
MAX_IMBALANCE = 4
# With fewer coins, a bias would be caught on some seeds and not on others.
COINS_TO_SHOW_BIAS = 50
ROUNDING = 1e-3


_HALVED = "divided by ε, not 2ε: In each parameter, the two points are 2ε apart."
_FLIPPED = "the sign is flipped: Subtract the score at θ − εΔ from that at θ + εΔ."
_TIMES_EPSILON = "multiplied by ε: It should divide. Are brackets missing around 2εΔ?"
# Factors by which an estimate can be off, from ε and the number of parameters.
_FACTORS: list[tuple[Callable[[float, int], float], list[str]]] = [
    (lambda e, n: 1, []),
    (lambda e, n: 2, [_HALVED]),
    (lambda e, n: e**2, [_TIMES_EPSILON]),
    (lambda e, n: 2 * e**2, [_TIMES_EPSILON, _HALVED]),
    (lambda e, n: e, ["no division by ε: The estimate is ε times the right one."]),
    (lambda e, n: 2 * e, ["no division by 2ε: That is the rise. A slope is rise over run."]),
    (lambda e, n: 1 / e, ["divided by ε twice: The estimate is 1/ε times the right one."]),
    (lambda e, n: 1 / n, ["divided by the number of parameters: Each entry gets the whole rise."]),
    (lambda e, n: n, ["multiplied by the number of parameters: With ±1 no such factor is needed."]),
]


class RandomSigns(Trial):
    """Reads each direction off the evaluations, so that it may be drawn in any way.

    Either point may be evaluated first. A direction is therefore known only up to its sign, and
    every test here gives the same result for Δ and for -Δ.
    """

    explanation = f"It is called {CALLS} times with one `rng`. Here `objective` is {FORMULA}."

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        rng, calls = np.random.default_rng(arguments["seed"]), []
        # The last call starts from the seed again, and should repeat the first.
        for source in [rng] * CALLS + [np.random.default_rng(arguments["seed"])]:
            objective = LoggedObjective(arguments["objective"])
            estimate = to_plain(answer(objective, arguments["theta"], arguments["epsilon"], source))
            points = objective.points
            if len(points) > 2:  # Repeating the same two points breaks only the budget.
                points = list({point.tobytes(): point for point in points}.values())
            calls.append((estimate, np.array(points[:3]), len(objective.points)))
        return calls

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        if any(estimate is None for estimate, _, _ in observed):
            return None
        calls = _Calls(arguments, observed)
        if fault := next(calls.faults(), ""):
            raise Rejected(str(Cause.parse(fault)))
        if (factor := calls.factor()) != 1:
            raise Rejected(f"The estimate is {factor:.3g} times the right one.")
        return {"two evaluations along a random ±1 direction, and the right estimate": True}

    def notice(self, runs: Runs) -> Iterator[str]:
        every = [_Calls(arguments, observed) for arguments, observed in runs]
        if any(estimate is None for calls in every for estimate in calls.estimates):
            return
        # Many parameters show most plainly what is wrong with a direction.
        yield from max(every, key=lambda calls: calls.size).faults()
        yield from (fault for calls in every for fault in calls.over_budget())
        factors = np.array([calls.factor() for calls in every])
        if (factors < 0).all():
            yield _FLIPPED
        for formula, causes in _FACTORS:
            if np.allclose(np.abs(factors), [formula(c.epsilon, c.size) for c in every], 1e-3):
                yield from causes
                return


class _Calls:
    def __init__(self, arguments: Arguments, observed: Any) -> None:
        self.arguments, self.epsilon = arguments, arguments["epsilon"]
        self.size = len(arguments["theta"])
        self.estimates, self.points, self.counts = zip(*observed[:CALLS], strict=True)
        self.replayed = observed[CALLS][1]

    def faults(self) -> Iterator[str]:
        """All but a wrong factor."""
        if any(len(pair) != 2 for pair in self.points):
            yield (
                f"not two points: One call evaluated the objective {max(self.counts)} times. Move "
                "all parameters at once, along one direction, and evaluate exactly two points."
            )
            return
        yield from self.over_budget()
        first, second = self._offsets()
        if self.size >= COINS_TO_SHOW_BIAS and not np.array_equal(self.points[0], self.replayed):
            yield (
                "randomness that is not from rng: The same seed gave another direction. Draw from "
                "`rng`, not from `np.random`, so that a seed can repeat an experiment."
            )
        if not np.abs(first + second).max() < ROUNDING:
            yield (
                "the two points are not mirror images: They do not lie equally far on opposite "
                "sides of θ. Evaluate at θ + εΔ and θ − εΔ, with one and the same Δ."
            )
        elif not np.abs(np.abs(first) - 1).max() < ROUNDING:
            yield _misshapen(first, self.epsilon)
        else:
            yield from _unfair_coins(np.sign(first))
            yield from self._misfit()

    def over_budget(self) -> Iterator[str]:
        if max(self.counts) > self.arguments.get("budget", np.inf) and len(self.points[0]) == 2:
            yield (
                f"the same points evaluated again: That makes {max(self.counts)} evaluations, and "
                "the budget is 2. The numerator is the same for every entry."
            )

    def factor(self) -> float:
        """Each entry, times its parameter's run, should be the rise. This is their one ratio."""
        estimates, (first, second) = as_numbers(self.estimates), self._offsets()
        if estimates is None or estimates.shape != first.shape:
            return np.nan
        implied = estimates * 2 * self.epsilon * np.sign(first)
        actual = np.broadcast_to(self._rises()[:, None], first.shape)
        if not np.allclose([np.abs(first), np.abs(first + second) + 1], 1, atol=ROUNDING):
            return np.nan
        for ratio in (1, np.vdot(implied, actual) / np.vdot(actual, actual)):
            if close(ratio * actual, implied, DEFAULT_TOLERANCE).all():
                return float(ratio)
        return np.nan

    def _misfit(self) -> Iterator[str]:
        estimates = as_numbers(self.estimates)
        if estimates is None or estimates.shape != (CALLS, self.size):
            yield (
                "not one slope for each parameter: Divide the slope along Δ by each Δᵢ, to get a "
                f"vector like θ, here of shape ({self.size},)."
            )
        elif np.isnan(self.factor()):
            if (np.ptp(estimates, axis=1) == 0).all():
                yield "not divided by Δ: All entries are equal. Each needs the sign of its own Δᵢ."
            else:
                yield (
                    "an estimate that does not fit its points: The two evaluations are right. Each "
                    "entry should be their difference, divided by 2εΔᵢ with the very same Δ."
                )

    def _offsets(self) -> np.ndarray:
        """(2, calls, n), in units of ε."""
        return (np.array(self.points) - self.arguments["theta"]).swapaxes(0, 1) / self.epsilon

    def _rises(self) -> np.ndarray:
        landscape = self.arguments["objective"]
        return np.array([height(landscape, a) - height(landscape, b) for a, b in self.points])


def _misshapen(offsets: np.ndarray, epsilon: float) -> str:
    sizes = np.abs(offsets)
    if np.abs(offsets - offsets.round()).max() < ROUNDING and not offsets.round().all():
        return "zeros in the direction: Some parameters do not move. Each Δᵢ is −1 or +1, never 0."
    if np.ptp(sizes) < ROUNDING:
        return (
            f"steps of the wrong length: With ε = {epsilon:g}, each parameter moves by "
            f"±{epsilon * sizes.mean():.3g}. It must move by exactly ε."
        )
    return (
        "a direction that is not ±1: Every parameter must move by exactly +ε or −ε. Toss coins: "
        "no Gaussian or uniform numbers."
    )


def _unfair_coins(directions: np.ndarray) -> Iterator[str]:
    size = directions.shape[1]
    in_step = np.abs(directions.T @ directions) == CALLS
    if in_step.all():
        yield (
            f"a fixed direction: All {CALLS} calls perturb θ along the same line. Toss a new coin "
            "for each parameter, from the `rng` that you are given."
        )
    elif in_step.sum() > size:
        yield "shared coins: Two parameters always move in step. Each needs a coin of its own."
    elif size >= COINS_TO_SHOW_BIAS and np.mean(directions.sum(axis=1) ** 2) > MAX_IMBALANCE * size:
        yield "biased coins: The cross terms cancel only if +1 and −1 are equally likely."


class GradientField(Trial):
    """For a loop whose first argument is `estimate(theta, epsilon)`."""

    explanation = "Here `estimate(theta, epsilon)` is slope − curvature·θ + ε·ripple."

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        field, *others = (value for name, value in arguments.items() if name != "budget")
        calls = 0

        def estimate(theta: np.ndarray, epsilon: float) -> np.ndarray:
            nonlocal calls
            calls += 1
            if np.shape(theta) != field["slope"].shape or np.ndim(epsilon):
                raise Rejected(
                    "`estimate` takes the current θ, and then one number: this step's ε."
                )
            return field["slope"] - field["curvature"] * theta + epsilon * field["ripple"]

        return answer(estimate, *others), calls

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        path, calls = observed
        if calls > arguments.get("budget", np.inf):
            raise Rejected(f"It called `estimate` {calls} times in {arguments['budget']} steps.")
        return path
