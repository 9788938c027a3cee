"""A table, a DQN and a policy gradient that learn Catch, many runs abreast."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from rlutils.checks.trials import Answer
from rlutils.experiments.policy_churn.updates import greedy_for
from rlutils.experiments.policy_churn.world import ACTIONS, COLUMNS, STEPS, catch_tables
from rlutils.experiments.sampling import draw_actions
from rlutils.lockstep import checked
from rlutils.network import Network, Trainer
from rlutils.progress import progress

NETWORK = Network(50, 32, ACTIONS, activation="relu")
GAMMA, BATCH, TARGET_PERIOD, STEP_SIZE = 0.9, 32, 10, 0.01
EPISODES_PER_UPDATE = 4  # of the policy gradient
CHECKPOINTS, WINDOW = 15, 8
EVERY_STATE = np.arange(STEPS * COLUMNS**2)
ONE_HOT = np.eye(ACTIONS)


class QNetwork:
    """One network with its optimiser, for the loop that stands in the notebook."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._trainer = Trainer(NETWORK, 1, STEP_SIZE, rng)

    def __call__(self, boards: np.ndarray) -> np.ndarray:
        """The action values (m, 3) of m boards (m, 50)."""
        values = NETWORK.forward(self._trainer.theta[0], np.asarray(boards, dtype=np.float32))
        return values.astype(float)

    def nudge(self, boards: np.ndarray, errors: np.ndarray, step_size: float) -> None:
        """One RMSProp step that moves the values of `boards` along `errors` (m, 3)."""
        self._trainer.step_size = step_size
        self._trainer.nudge(np.array([boards], dtype=np.float32), np.array([errors]))

    def everywhere(self) -> np.ndarray:
        """The action values (225, 3) of every state."""
        return self(catch_tables().features)


class History(NamedTuple):
    """A learner's outputs in every state, before and after each update of several short windows."""

    updates: np.ndarray  # (K,): the number of updates before each window
    outputs: np.ndarray  # (runs, K, WINDOW + 1, S, A): action values or logits
    policies: np.ndarray  # the same shape
    in_batch: np.ndarray  # (runs, K, WINDOW, S): whether the update was computed from this state


class _Windows:
    """Keeps what a `History` needs, out of what every update offers."""

    def __init__(self, updates: int, runs: int, outputs: Callable[[], np.ndarray]) -> None:
        self._starts = np.linspace(0, updates - WINDOW, CHECKPOINTS + 1).astype(int)
        self._wanted = self._starts[:, None] + np.arange(WINDOW + 1)
        self._numbers, self._now = set(self._wanted.ravel().tolist()), outputs
        self._outputs = {0: outputs()}
        self._in_batch = np.zeros((runs, updates + 1, len(EVERY_STATE)), dtype=bool)

    def note(self, updates_done: int, batch: np.ndarray) -> None:
        if updates_done in self._numbers:
            self._outputs[updates_done] = self._now()
            np.put_along_axis(self._in_batch[:, updates_done], batch, True, axis=1)

    def history(self, policy_for: Callable[[np.ndarray], np.ndarray]) -> History:
        kept = np.array([[self._outputs[each] for each in row] for row in self._wanted])
        outputs, in_batch = np.moveaxis(kept, 2, 0), self._in_batch[:, self._wanted[:, 1:]]
        return History(self._starts, outputs, policy_for(outputs), in_batch)


def q_learning(
    greedy_policy: Answer,
    q_learning_targets: Answer,
    epsilon: float,
    table_start: float | None = None,
    acting_period: int = 1,
    step_size: float = STEP_SIZE,
    updates: int = 2700,
    runs: int = 12,
    seed: int = 0,
) -> History:
    """Q-learning on Catch, with one replayed batch after every step.

    The values are those of a network (a DQN) that learns with `step_size`, or of a table filled
    with `table_start` that moves halfway to each target. Actions come from a copy of the values
    that is refreshed every `acting_period` updates.
    """
    world, rng = catch_tables(), np.random.default_rng(seed)
    every_run, trainer = np.arange(runs)[:, None], Trainer(NETWORK, runs, step_size, rng)
    table = np.full((runs, *world.rewards.shape), table_start or 0.0, dtype=float)

    def q_values(states: Any = EVERY_STATE) -> np.ndarray:
        if table_start is None:
            return NETWORK.forward(trainer.theta, world.features[states])
        return table[every_run, states]

    memory = np.zeros((runs, updates), dtype=int)  # Flat indices into tables of shape (S, A).
    windows = _Windows(updates, runs, q_values)
    for update in progress(range(updates), "updates"):
        if update % STEPS == 0:
            state = rng.choice(world.starts, runs)
        if update % TARGET_PERIOD == 0:
            target_values = q_values().astype(float)
        if acting_period > 1 and update % acting_period == 0:
            frozen = q_values()
        here = frozen[every_run, state[:, None]] if acting_period > 1 else q_values(state[:, None])
        explores = rng.random((runs, 1)) < epsilon
        greedy = greedy_for(greedy_policy, here[:, 0])
        action = draw_actions(np.where(explores, 1 / ACTIONS, greedy), rng)
        memory[:, update] = state * ACTIONS + action
        state = world.successors[state, action]

        pairs = memory[every_run, rng.integers(update + 1, size=(runs, BATCH))]
        states, actions = np.divmod(pairs, ACTIONS)
        rewards, ends = world.rewards.take(pairs.ravel()), world.ends.take(pairs.ravel())
        rows = every_run * len(EVERY_STATE) + world.successors.take(pairs)
        ahead = target_values.reshape(-1, ACTIONS).take(rows.ravel(), axis=0)
        targets = q_learning_targets(rewards, ahead, ends, GAMMA)
        targets = checked(q_learning_targets, targets, rewards.shape).reshape(runs, BATCH)
        errors = targets - q_values(states)[every_run, np.arange(BATCH), actions]
        if table_start is None:
            trainer.nudge(world.features[states], ONE_HOT.take(actions, axis=0) * errors[..., None])
        else:
            table[every_run, states, actions] += 0.5 * errors
        windows.note(update + 1, states)
    return windows.history(partial(greedy_for, greedy_policy))


def policy_gradient(
    pull: float = 0.0, updates: int = 2700, runs: int = 12, seed: int = 0
) -> History:
    """REINFORCE on Catch with the DQN's network and optimiser.

    Each visited state also costs `pull` × half its squared logits, which keeps it uncertain.
    """
    world, rng = catch_tables(), np.random.default_rng(seed)
    trainer = Trainer(NETWORK, runs, STEP_SIZE, rng)
    windows = _Windows(updates, runs, partial(NETWORK.forward, trainer.theta, world.features))
    for update in progress(range(updates), "updates"):
        states, actions = np.zeros((2, STEPS, runs, EPISODES_PER_UPDATE), dtype=int)
        state = rng.choice(world.starts, (runs, EPISODES_PER_UPDATE))
        # With Gumbel noise, the largest logit is a draw from the softmax.
        noise = rng.gumbel(size=(*states.shape, ACTIONS))
        logits = np.zeros_like(noise)
        for t in range(STEPS):
            logits[t] = NETWORK.forward(trainer.theta, world.features[state])
            states[t], actions[t] = state, (logits[t] + noise[t]).argmax(axis=-1)
            state = world.successors[state, actions[t]]
        results = world.rewards[states[-1], actions[-1], None]
        wishes = results * (ONE_HOT[actions] - softmax(logits, axis=-1)) - pull * logits
        batch = np.hstack(list(states))
        trainer.nudge(world.features[batch], np.hstack(list(wishes)))
        windows.note(update + 1, batch)
    return windows.history(lambda outputs: softmax(outputs.astype(float), axis=-1))


def made_greedy(greedy_policy: Answer, history: History) -> History:
    """The same run, judged by the policy that is greedy for its outputs."""
    return history._replace(policies=greedy_for(greedy_policy, history.outputs))
