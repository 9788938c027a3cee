"""PPO on many seeds at once, through the student's own policy loss."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rlutils.adam import Adam
from rlutils.checks.explaining import ORANGE
from rlutils.checks.interactive import say
from rlutils.checks.trials import Answer
from rlutils.lockstep import checked_seeds
from rlutils.ppo.batches import Batch, Collector
from rlutils.ppo.losses import MAX_LOG_RATIO, loss_and_slopes
from rlutils.ppo.settings import VALUE_WEIGHT, Settings
from rlutils.ppo.stacks import Stack
from rlutils.progress import progress

PATIENCE_SECONDS = 60


class History(NamedTuple):
    """The curves are (runs, iterations), and each point belongs to one batch."""

    steps: np.ndarray  # (iterations,): played so far
    agents: Stack  # after the last update
    returns: np.ndarray  # of each environment's latest episode; NaN until one has ended
    entropy: np.ndarray  # of the policy that played, estimated from its actions
    kl: np.ndarray  # from that policy to the updated one, estimated likewise
    explained_variance: np.ndarray  # of the targets, by the critic before the update


class Learner:
    """Updates a stack of agents in place. Each run shuffles with its own generator."""

    def __init__(
        self, loss: Answer, settings: Settings, agents: Stack, rngs: Sequence[np.random.Generator]
    ) -> None:
        self.loss, self.settings, self.agents, self.rngs = loss, settings, agents, rngs
        self._gradient = Stack(agents.world, agents.hidden, len(rngs))
        self._adam = Adam(agents.parameters)
        self.seconds_in_loss = 0.0

    def update(self, batch: Batch, share: float = 1.0) -> None:
        """`share` scales the step size and the clipping range."""
        if self.settings.standardise:
            centred = batch.advantages - batch.advantages.mean(axis=1, keepdims=True)
            spread = batch.advantages.std(axis=1, ddof=1, keepdims=True)
            batch = batch._replace(advantages=centred / (spread + 1e-8))
        for _ in range(self.settings.epochs):
            for minibatch in self._minibatches(batch):
                gradient = self._differentiate(minibatch, share * self.settings.clip)
                norms = np.sqrt(np.vecdot(gradient, gradient))[:, None]
                gradient *= np.minimum(1, self.settings.max_norm / (norms + 1e-6))
                self._adam.step(gradient, share * self.settings.step_size)

    def _minibatches(self, batch: Batch) -> Iterable[Batch]:
        (runs, length), size = batch.targets.shape, self.settings.minibatch_size
        if size >= length:
            return [batch]
        orders = np.array([rng.permutation(length) for rng in self.rngs])
        orders += length * np.arange(runs)[:, None]
        rows = [column.reshape(runs * length, *column.shape[2:]) for column in batch]
        parts = np.split(orders, range(size, length, size), axis=1)
        return (Batch(*(column.take(part, axis=0) for column in rows)) for part in parts)

    def _differentiate(self, steps: Batch, clip: float) -> np.ndarray:
        agents, count = self.agents, steps.targets.shape[1]
        likelihood = agents.likelihood(steps.observations, steps.actions)
        started = time.perf_counter()
        _, slopes = loss_and_slopes(
            self.loss, likelihood.log_probs, steps.old_log_probs, steps.advantages, clip
        )
        self.seconds_in_loss += time.perf_counter() - started
        likelihood.backward(slopes, -self.settings.entropy_weight / count, self._gradient)
        errors = agents.critic.forward(steps.observations) - steps.targets[..., None]
        agents.critic.backward(2 * VALUE_WEIGHT / count * errors, self._gradient.critic)
        return self._gradient.parameters


def train(loss: Answer, settings: Settings, seeds: Sequence[int]) -> History:
    """One run for each seed, which depends on no other. `loss` is called like `ppo_clip_loss`."""
    seeds = checked_seeds(seeds).tolist()
    rngs = [np.random.default_rng(seed) for seed in seeds]
    agents = Stack(settings.world, settings.hidden, len(rngs))
    agents.initialise(rngs)
    collector = Collector(settings.world, seeds, settings.environments)
    learner, readings = Learner(loss, settings, agents, rngs), []
    for iteration in progress(range(settings.iterations), "Training"):
        batch = collector.collect(
            agents, settings.steps, settings.gamma, settings.lam, settings.reward_scale
        )
        learner.seconds_in_loss = 0.0
        learner.update(batch, 1 - iteration / settings.iterations if settings.anneal else 1.0)
        readings.append([collector.returns, *_gauges(agents, batch)])
        if iteration == 1:  # The first one includes PyTorch's warming up.
            _warn_if_slow(learner.seconds_in_loss * settings.iterations)
    steps = settings.batch_size * np.arange(1, settings.iterations + 1)
    curves = np.stack(readings, axis=-1)  # (4, runs, iterations)
    return History(steps, agents, *curves)


def explained_variance(targets: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Along the last axis. NaN where the targets do not vary."""
    spread = targets.var(axis=-1)
    return 1 - errors.var(axis=-1) / np.where(spread > 0, spread, np.nan)


def _gauges(agents: Stack, batch: Batch) -> list[np.ndarray]:
    """Each run's entropy, KL and explained variance, as `History` describes them."""
    log_ratios = (
        agents.likelihood(batch.observations, batch.actions).log_probs - batch.old_log_probs
    )
    changes = np.expm1(np.minimum(log_ratios, MAX_LOG_RATIO), dtype=float)
    return [
        -batch.old_log_probs.mean(axis=1),
        # A ratio's mean is 1, so adding ratio − 1 adds no bias, and no term is then negative.
        (changes - log_ratios).mean(axis=1),
        explained_variance(batch.targets, errors=batch.advantages),
    ]


def _warn_if_slow(seconds: float) -> None:
    if seconds > PATIENCE_SECONDS:
        say(
            f"! This training will spend about {seconds / 60:.0f} min in your policy loss. If that "
            "loops over the steps, interrupt it, and let each operation work on all steps at once.",
            ORANGE,
        )
