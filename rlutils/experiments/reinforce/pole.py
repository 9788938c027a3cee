"""REINFORCE on CartPole: the student's own loop, and many seeds of the batched one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError, whole_number
from rlutils.experiments.reinforce.batches import by_run, step_weights, undiscounted_returns
from rlutils.lockstep import Training, checked, stacked, train
from rlutils.progress import progress
from rlutils.rollouts import Softmax, evaluate, rollout

CARTPOLE = "CartPole-v1"
CHALLENGE_EPISODES, CHALLENGE_RUNS, CHALLENGE_SEED = 48, 40, 606


def own_loop(
    train_reinforce: Answer, episodes: int, step_size: float, gamma: float, runs: int, seed: int = 0
) -> np.ndarray:
    """(runs, episodes): the returns met by the student's loop on Gymnasium's CartPole."""
    returns = []
    for rng in progress(np.random.default_rng(seed).spawn(runs), "Training"):
        with gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(CARTPOLE), episodes) as env:
            env.reset(seed=int(rng.integers(2**32)))
            checked(train_reinforce, train_reinforce(env, episodes, step_size, gamma, rng), (2, 4))
            if len(env.return_queue) < episodes:
                raise CourseError(
                    f"Your `train_reinforce` finished fewer than {episodes} episodes."
                )
            returns.append(list(env.return_queue))
    return np.array(returns)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One way to run REINFORCE on CartPole, with γ = 1.

    batch: the episodes that are played for each update.
    sizes: the policy sees each of the four observations divided by its size.
    advantages: turns `(returns, lengths)` into the weights of the scores, and the update is then
        a mean over the batch's steps. Without it the weights are the returns, and the update is
        a mean over the episodes.
    """

    step_size: float = 1.0
    batch: int = 1
    sizes: ArrayLike = 1.0
    advantages: Answer | None = None


def _policy(thetas: np.ndarray, sizes: ArrayLike) -> Softmax:
    return Softmax(thetas, mean=0, var=np.square(sizes))


def cartpole(
    update: Answer, recipe: Recipe, episodes: int, runs: int = 10, seed: int = 0
) -> Training:
    """Train `runs` policies side by side, each on as many whole batches as `episodes` allows."""
    batch = whole_number("batch", recipe.batch, least=1)
    if batch > episodes:
        raise CourseError(f"A batch of {batch} episodes does not fit in the budget of {episodes}.")

    def improved(theta: np.ndarray, lengths: np.ndarray, *steps: np.ndarray) -> Any:
        scores, returns = steps
        if recipe.advantages is None:
            return update(theta, scores, returns, recipe.step_size / batch, 1.0)
        advantages = step_weights(recipe.advantages, returns, lengths)
        return update(theta, scores, advantages, recipe.step_size / len(advantages), 1.0)

    def iterate(thetas: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        policy = _policy(thetas, recipe.sizes)
        played = rollout(CARTPOLE, policy, seeds, batch, record=("scores", "rewards"))
        batches = by_run(played, played.scores, undiscounted_returns(played))
        results = [improved(theta, *steps) for theta, steps in zip(thetas, batches, strict=True)]
        return played.returns.mean(axis=1), stacked(update, results, (2, 4))

    return train(iterate, np.zeros((runs, 2, 4)), episodes // batch, seed)


def cartpole_scores(
    thetas: np.ndarray, sizes: ArrayLike, episodes: int = 20, seed: int = 0
) -> np.ndarray:
    """(runs,): each policy's mean return on Gymnasium's own CartPole-v1."""
    return evaluate(CARTPOLE, _policy(thetas, sizes), seed, episodes).returns.mean(axis=1)


def first_episode(theta: np.ndarray, sizes: ArrayLike, seed: int = 0) -> np.ndarray:
    """(steps, 4): the observations of one episode on Gymnasium's own CartPole-v1."""
    return evaluate(CARTPOLE, _policy(theta, sizes), seed, record="observations").observations


def _final_returns(
    update: Answer, recipe: Recipe, episodes: int, runs: int, seed: int
) -> np.ndarray:
    """(runs,): the mean return of each trained policy, on 30 fresh episodes."""
    thetas = cartpole(update, recipe, episodes, runs, seed).parameters
    return rollout(CARTPOLE, _policy(thetas, recipe.sizes), seed, episodes=30).returns.mean(axis=1)


class StepSizeSweep(NamedTuple):
    step_sizes: Sequence[float]
    raw: np.ndarray  # (step sizes, runs): final returns, when the policy sees raw observations
    scaled: np.ndarray  # and when it sees them divided by their sizes


def ablation(
    update: Answer,
    recipes: Mapping[str, tuple[Recipe, Sequence[float]]],
    sizes: ArrayLike,
    episodes: int,
    runs: int = 10,
    seed: int = 0,
) -> dict[str, StepSizeSweep]:
    """Each recipe at each of its step sizes, with and without `sizes`, on equal episodes."""

    def finals(recipe: Recipe, step_sizes: Sequence[float]) -> np.ndarray:
        tried = [replace(recipe, step_size=step_size) for step_size in step_sizes]
        return np.array([_final_returns(update, each, episodes, runs, seed) for each in tried])

    return {
        name: StepSizeSweep(
            step_sizes,
            raw=finals(replace(recipe, sizes=1.0), step_sizes),
            scaled=finals(replace(recipe, sizes=sizes), step_sizes),
        )
        for name, (recipe, step_sizes) in progress(recipes.items(), "Recipes")
    }


def challenge_score(update: Answer, recipe: Recipe) -> float:
    """The mean final return of the challenge's runs, after its budget of episodes."""
    finals = _final_returns(update, recipe, CHALLENGE_EPISODES, CHALLENGE_RUNS, CHALLENGE_SEED)
    return float(finals.mean())
