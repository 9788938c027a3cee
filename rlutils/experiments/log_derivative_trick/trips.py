"""The fishing trip's eight trajectories, and the gradient estimates that they give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.lockstep import checked, stacked
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP
from rlutils.worlds.fishing import ACTION_NAMES, HOME, STATE_NAMES, fishing_trip

TRIP = fishing_trip()
TRIP_SHAPE = (2, 3)
UNIFORM = np.zeros(TRIP_SHAPE)


def trip_name(path: exact.Trajectory) -> str:
    (first, second), (sail, cast) = path.states, path.actions
    return f"{ACTION_NAMES[first][sail]}, {STATE_NAMES[second]}, {ACTION_NAMES[second][cast]}"


def _log_probability(
    answer: Answer, world: TabularMDP, theta: np.ndarray, path: exact.Trajectory
) -> float:
    policy, states = exact.action_probabilities(world, theta), np.append(path.states, HOME)
    result = answer(world.start.copy(), world.transitions.copy(), policy, states, path.actions)
    return float(checked(answer, result, ()))


def list_trips(trajectory_log_probability: Answer) -> list[tuple[str, int, float, float, float]]:
    """Under the uniform policy: each trip's name, return, two factors and probability."""
    return [
        (
            trip_name(path),
            int(path.rewards.sum()),
            path.policy_factor,
            path.dynamics_factor,
            np.exp(_log_probability(trajectory_log_probability, TRIP, UNIFORM, path)),
        )
        for path in exact.trajectories(TRIP, UNIFORM)
    ]


def step_scores(
    softmax_score: Answer, policies: np.ndarray, states: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """The student's score for each row: a table π(a | s), a state and an action."""
    results = (
        softmax_score(policy[state].copy(), TRIP.features[state].copy(), action)
        for policy, state, action in zip(policies, states, actions, strict=True)
    )
    return stacked(softmax_score, results, TRIP_SHAPE)


def _path_scores(softmax_score: Answer, theta: np.ndarray, path: exact.Trajectory) -> np.ndarray:
    policies = exact.action_probabilities(TRIP, [theta] * len(path.states))
    return step_scores(softmax_score, policies, path.states, path.actions)


class TripGradients(NamedTuple):
    """For each sea, one number per trip, or per trip and parameter."""

    seas: list[str]
    names: list[str]
    log_probabilities: np.ndarray  # (seas, trips)
    measured: np.ndarray  # (seas, trips, n): numerical derivatives of log P(τ | θ)
    summed_scores: np.ndarray  # (trips, n)


def dynamics_drop_out(
    trajectory_log_probability: Answer, softmax_score: Answer, seed: int = 0
) -> TripGradients:
    """Differentiate log P(τ | θ) numerically in two seas, at a random θ."""
    theta, epsilon = np.random.default_rng(seed).normal(0, 2, TRIP_SHAPE), 0.01
    seas = {"the usual sea": TRIP, "shoals near the coast": fishing_trip(near=0.9, far=0.1)}
    paths = exact.trajectories(TRIP, theta)

    def table(theta: np.ndarray) -> np.ndarray:
        return np.array(
            [
                [_log_probability(trajectory_log_probability, sea, theta, path) for path in paths]
                for sea in seas.values()
            ]
        )

    nudges = epsilon * np.eye(theta.size).reshape(-1, *TRIP_SHAPE)
    rises = np.stack([table(theta + nudge) - table(theta - nudge) for nudge in nudges], axis=-1)
    summed = np.array([_path_scores(softmax_score, theta, p).sum(axis=0).ravel() for p in paths])
    names = list(map(trip_name, paths))
    return TripGradients(list(seas), names, table(theta), rises / (2 * epsilon), summed)


def _estimates_by_trip(
    softmax_score: Answer, full_return_gradient: Answer, world: TabularMDP
) -> tuple[np.ndarray, np.ndarray]:
    """Under the uniform policy: each trip's probability (8,) and its estimate (8, n)."""
    paths = exact.trajectories(world, UNIFORM)
    results = (
        full_return_gradient(_path_scores(softmax_score, UNIFORM, path), path.rewards, 1.0)
        for path in paths
    )
    estimates = stacked(full_return_gradient, results, TRIP_SHAPE).reshape(len(paths), -1)
    return np.array([path.probability for path in paths]), estimates


def expected_estimate(
    softmax_score: Answer, full_return_gradient: Answer
) -> list[tuple[str, float, float, float]]:
    """For each parameter: its name, the estimate's exact mean, ∇J, and the estimate's std."""
    chances, estimates = _estimates_by_trip(softmax_score, full_return_gradient, TRIP)
    mean = chances @ estimates
    spread = np.sqrt(chances @ (estimates - mean) ** 2)
    names = [f"{STATE_NAMES[s]}: {ACTION_NAMES[s][a]}" for a, s in np.ndindex(TRIP_SHAPE)]
    rows = zip(names, mean, exact.gradient(TRIP, UNIFORM).ravel(), spread, strict=True)
    return sorted(rows, reverse=True)


class LogbookErrors(NamedTuple):
    sizes: np.ndarray  # (K,): the trips in a logbook
    errors: dict[str, np.ndarray]  # (K,) for each sea: the root-mean-square error over ‖∇J‖


def logbook_errors(
    logbook_gradient: Answer,
    softmax_score: Answer,
    full_return_gradient: Answer,
    seed: int = 0,
) -> LogbookErrors:
    """Estimate ∇J at the uniform policy from ever longer logbooks, in two seas."""
    rng, runs, sizes = np.random.default_rng(seed), 50, 4 ** np.arange(2, 8)
    seas = {"the usual sea": TRIP, "shoals half the time, near or far": fishing_trip(0.5, 0.5)}

    def error(sea: TabularMDP, size: int) -> float:
        chances, estimates = _estimates_by_trip(softmax_score, full_return_gradient, sea)
        logbooks = rng.choice(len(chances), (runs, size), p=chances)
        results = (logbook_gradient(each, estimates, chances) for each in logbooks)
        return _relative_error(stacked(logbook_gradient, results, (UNIFORM.size,)), sea)

    errors = {name: np.array([error(sea, int(n)) for n in sizes]) for name, sea in seas.items()}
    return LogbookErrors(sizes, errors)


def _relative_error(estimates: np.ndarray, world: TabularMDP) -> float:
    """The root-mean-square error of estimates (runs, n) at the uniform policy, over ‖∇J‖."""
    truth = exact.gradient(world, UNIFORM).ravel()
    return float(np.sqrt(np.mean((estimates - truth) ** 2) / np.mean(truth**2)))


class MethodErrors(NamedTuple):
    """Root-mean-square errors as a share of ‖∇J‖, by method."""

    budget: int
    epsilons: np.ndarray
    by_epsilon: dict[str, np.ndarray]
    bonuses: np.ndarray
    by_bonus: dict[str, np.ndarray]
    epsilon: float  # used while the bonus varies
    bias: np.ndarray  # for each ε, the error of central differences of the exact J


def against_finite_differences(
    softmax_score: Answer, full_return_gradient: Answer, runs: int = 200, seed: int = 0
) -> MethodErrors:
    """Give each method the same number of trips, at the uniform policy."""
    rng, budget, size = np.random.default_rng(seed), 1200, UNIFORM.size
    units = np.eye(size).reshape(-1, *TRIP_SHAPE)

    def by_scores(world: TabularMDP) -> float:
        # There are only eight trips, so a batch is described by how often each occurs.
        chances, estimates = _estimates_by_trip(softmax_score, full_return_gradient, world)
        return _relative_error(rng.multinomial(budget, chances, runs) @ estimates / budget, world)

    def by_differences(world: TabularMDP, epsilon: float, shared: bool) -> float:
        nudges = epsilon * np.tile(units, (runs, 1, 1))
        keys = rng.integers(2**62, size=(2, len(nudges)))
        up, down = (
            rollout(world, Softmax(thetas), key, budget // (2 * size)).returns.mean(axis=1)
            for thetas, key in [(nudges, keys[0]), (-nudges, keys[0 if shared else 1])]
        )
        return _relative_error((up - down).reshape(runs, size) / (2 * epsilon), world)

    def without_noise(epsilon: float) -> float:
        rises = exact.value(TRIP, epsilon * units) - exact.value(TRIP, -epsilon * units)
        return _relative_error(rises / (2 * epsilon), TRIP)

    def errors(worlds: list[TabularMDP], epsilons: np.ndarray) -> dict[str, np.ndarray]:
        settings = list(zip(worlds, epsilons, strict=True))
        return {
            "score function": np.array([by_scores(world) for world in worlds]),
            "central differences": np.array([by_differences(*s, False) for s in settings]),
            "with shared random numbers": np.array([by_differences(*s, True) for s in settings]),
        }

    epsilons, bonuses, epsilon = 2.0 ** np.arange(-5, 4), np.array([0, 1, 2, 4, 7, 10, 15]), 1.0
    richer = [replace(TRIP, rewards=TRIP.rewards + bonus) for bonus in bonuses]
    by_epsilon = errors([TRIP] * len(epsilons), epsilons)
    by_bonus = errors(richer, np.full(len(bonuses), epsilon))
    bias = np.array([without_noise(each) for each in epsilons])
    return MethodErrors(budget, epsilons, by_epsilon, bonuses, by_bonus, epsilon, bias)
