"""One iteration of random search, for many seeds in lockstep.

Everything random in an iteration comes from the pair (seed, iteration). So a run does not depend
on which seeds share its batch, or on where it was paused, and its state is a few small arrays.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError, whole_number
from rlutils.lockstep import checked_seeds, stacked
from rlutils.rollouts import Deterministic, Greedy, Policy, Rollouts, parameter_shape, rollout
from rlutils.rollouts.spaces import spaces_of

# A seed has one stream of random numbers for each of these purposes.
STARTING, SEARCHING, TESTING, SCORING = range(4)
HIDDEN_LAYER_START = 0.3


@dataclass(frozen=True)
class Method:
    """A version of random search, and the world that it learns.

    update: `ars_update`; or `brs_update`, if there is no `top_b`.
    update_moments: if given, the policy sees normalised states, as in V2.
    common_noise: whether all episodes of an iteration meet the same random numbers.
    horizon: the length of a training episode, if shorter than the world's own.
    alive_bonus: the reward for each step survived, which training leaves out.
    """

    world: str
    update: Answer
    step_size: float
    noise: float
    directions: int
    top_b: int | None = None
    update_moments: Answer | None = None
    hidden: int = 0
    common_noise: bool = False
    horizon: int | None = None
    alive_bonus: float = 0.0

    def __post_init__(self) -> None:
        directions = whole_number("directions", self.directions, least=1)
        if self.top_b is not None and whole_number("top_b", self.top_b, least=1) > directions:
            raise CourseError(f"`top_b` is {self.top_b}, but there are {directions} directions.")

    def policy(self, theta: np.ndarray, mean: np.ndarray, var: np.ndarray) -> Policy:
        kind = Greedy if spaces_of(self.world).discrete else Deterministic
        return kind(theta, mean=mean, var=var, hidden=self.hidden)


class Runs(NamedTuple):
    """The whole state of S runs. Each array has one row for each."""

    seeds: np.ndarray
    iterations: np.ndarray
    steps: np.ndarray  # taken in training so far
    theta: np.ndarray
    mean: np.ndarray
    var: np.ndarray

    def each(self) -> list["Runs"]:
        return [Runs(*(rows[s : s + 1] for rows in self)) for s in range(len(self.seeds))]

    @staticmethod
    def joined(parts: Iterable["Runs"]) -> "Runs":
        return Runs(*map(np.concatenate, zip(*parts, strict=True)))


class Probes(NamedTuple):
    deltas: np.ndarray  # (S, N, ...)
    thetas: np.ndarray  # (S, 2N, ...): the N plus sides, then the N minus sides
    episode_seeds: np.ndarray  # (S, 2N)


def start(method: Method, seeds: Iterable[int]) -> Runs:
    """Runs at θ = 0. A hidden layer starts at random instead, since it has no slope at 0."""
    numbers = checked_seeds(seeds)
    shape = parameter_shape(method.world, method.hidden)
    theta = np.zeros((len(numbers), *shape))
    if method.hidden:
        theta[:] = [generator(n, STARTING).normal(0, HIDDEN_LAYER_START, shape) for n in numbers]
    moments_shape = len(numbers), spaces_of(method.world).observations
    return Runs(
        seeds=numbers,
        iterations=np.zeros_like(numbers),
        steps=np.zeros_like(numbers),
        theta=theta,
        mean=np.zeros(moments_shape),
        var=np.ones(moments_shape),
    )


def generator(seed: int, purpose: int, iteration: int = 0) -> np.random.Generator:
    return np.random.default_rng((purpose, iteration, seed))


def probe(
    theta: np.ndarray, generators: Iterable[np.random.Generator], directions: int, noise: float
) -> Probes:
    """Draw N directions around each of S parameter arrays, each from its own generator."""
    deltas = np.empty((len(theta), directions, *theta.shape[1:]))
    episode_seeds = np.empty((len(theta), 2 * directions), dtype=np.int64)
    for run, rng in enumerate(generators):
        rng.standard_normal(out=deltas[run])
        episode_seeds[run] = rng.bit_generator.random_raw(2 * directions) >> 1
    thetas = theta[:, None] + noise * np.concatenate([deltas, -deltas], axis=1)
    return Probes(deltas, thetas, episode_seeds)


def stepped(
    update: Answer,
    theta: np.ndarray,
    deltas: np.ndarray,
    returns: np.ndarray,
    *settings: float,
) -> np.ndarray:
    """Each run's next θ, from the (S, 2N) returns of its probes. `settings` go on to `update`."""
    runs = zip(theta.copy(), deltas, *np.split(returns, 2, axis=1), strict=True)
    return stacked(update, [update(*run, *settings) for run in runs], theta.shape[1:])


def advance(method: Method, runs: Runs, iterations: int = 1) -> Runs:
    for _ in range(iterations):
        runs = _iterate(method, runs)
    return runs


def _iterate(method: Method, runs: Runs) -> Runs:
    count, sides = len(runs.seeds), 2 * method.directions
    positions = zip(runs.seeds.tolist(), runs.iterations.tolist(), strict=True)
    generators = (generator(seed, SEARCHING, iteration) for seed, iteration in positions)
    deltas, thetas, episode_seeds = probe(runs.theta, generators, method.directions, method.noise)
    policy = method.policy(
        thetas.reshape(-1, *runs.theta.shape[1:]),
        runs.mean.repeat(sides, axis=0),
        runs.var.repeat(sides, axis=0),
    )
    seeds = episode_seeds[:, 0].repeat(sides) if method.common_noise else episode_seeds.ravel()
    record = ["moments"] if method.update_moments else []
    played = rollout(method.world, policy, seeds, horizon=method.horizon, record=record)

    survived = played.lengths - played.terminated
    returns = (played.returns - method.alive_bonus * survived).reshape(count, sides)
    settings = [method.step_size] if method.top_b is None else [method.step_size, method.top_b]
    theta = stepped(method.update, runs.theta, deltas, returns, *settings)
    mean, var = runs.mean, runs.var
    if method.update_moments:
        mean, var = _next_moments(method.update_moments, runs, played)
    steps = runs.steps + played.lengths.reshape(count, sides).sum(axis=1)
    return Runs(runs.seeds, runs.iterations + 1, steps, theta, mean, var)


def _next_moments(
    update_moments: Answer, runs: Runs, played: Rollouts
) -> tuple[np.ndarray, np.ndarray]:
    """Rollouts keep sums, not states, so the student's function receives a batch in miniature.

    Its two rows have the real batch's mean and variance, and the count shrinks in proportion.
    The result is the same, and a loop over the rows is as quick as a vectorised answer.
    """
    count, d = runs.mean.shape
    steps, means, variances = (part.reshape(count, -1, part[0].size) for part in played.moments)
    total = steps.sum(axis=1, keepdims=True)
    centre = (steps * means).sum(axis=1, keepdims=True) / total
    squares = (steps * (variances + (means - centre) ** 2)).sum(axis=1, keepdims=True)
    batches = centre + np.sqrt(squares / total) * [[-1], [1]]
    counts = (2 * runs.steps / total.ravel()).tolist()
    results = map(update_moments, counts, runs.mean.copy(), runs.var.copy(), batches)
    moments = stacked(update_moments, map(_mean_and_var, results), (2, d))
    return moments[:, 0], moments[:, 1]


def _mean_and_var(result: Any) -> Sequence[Any]:
    if not isinstance(result, tuple | list) or len(result) != 3:
        raise CourseError("Your `update_moments` must return three things: count, mean and var.")
    return result[1:]
