"""Training that lasts minutes or hours: it keeps a checkpoint, and carries on from it."""

import io
import zipfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rlutils.ars.answers import PassedAnswers, given_answers
from rlutils.ars.search import SCORING, Method, Runs, generator, start
from rlutils.ars.sweeps import stretches
from rlutils.ars.tasks import TASKS, PaperSettings
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError, whole_number
from rlutils.files import write_atomically
from rlutils.progress import progress
from rlutils.rollouts import Policy, evaluate

EPISODES_BETWEEN_CHECKPOINTS = 64
TEST_EPISODES, FINAL_EPISODES = 2, 10


class Checkpoint(NamedTuple):
    runs: Runs
    episodes: np.ndarray  # (K,): used in training by each run, at each test
    scores: np.ndarray  # (S, K)
    digest: str  # of the code that trained the runs

    def save(self, path: Path) -> None:
        content = io.BytesIO()
        state = self.runs._asdict()
        np.savez(content, **state, episodes=self.episodes, scores=self.scores, digest=self.digest)
        write_atomically(path, content.getvalue())

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        try:
            with np.load(io.BytesIO(path.read_bytes())) as saved:
                runs = Runs(*(saved[name] for name in Runs._fields))
                return Checkpoint(runs, saved["episodes"], saved["scores"], str(saved["digest"]))
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
            raise CourseError(
                f"{path} is not a checkpoint. Move it away to start afresh."
            ) from None


def open_checkpoint(path: Path, method: Method, seeds: int, digest: str) -> Checkpoint:
    """The checkpoint at `path`, or a new one for seeds 0 to `seeds` - 1 if there is none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        runs = start(method, range(seeds))
        return Checkpoint(runs, np.empty(0, dtype=int), np.empty((seeds, 0)), digest)
    checkpoint = Checkpoint.load(path)
    if checkpoint.digest != digest:
        raise CourseError(
            f"{path} was trained with other code. Choose another folder, or move the file away."
        )
    return checkpoint


def train(
    method: Method, checkpoint: Checkpoint, iterations: int, path: Path, scheduler: str | None
) -> Checkpoint:
    """Carry on until the runs have had `iterations` in all, saving after each stretch."""
    done, sides = int(checkpoint.runs.iterations[0]), 2 * method.directions
    if done >= iterations:
        return checkpoint
    every = max(1, EPISODES_BETWEEN_CHECKPOINTS // sides)
    stops = [*range((done // every + 1) * every, iterations, every), iterations]
    with closing(stretches(method, checkpoint.runs, stops, TEST_EPISODES, scheduler)) as trained:
        for stop in progress(stops, method.world):
            runs, scores = next(trained)
            checkpoint = checkpoint._replace(
                runs=runs,
                episodes=np.append(checkpoint.episodes, sides * stop),
                scores=np.column_stack([checkpoint.scores, scores]),
            )
            checkpoint.save(path)
    return checkpoint


def final_returns(method: Method, runs: Runs) -> np.ndarray:
    """(S, FINAL_EPISODES), on Gymnasium's own environment."""
    seeds = [generator(seed, SCORING).integers(2**63) for seed in runs.seeds.tolist()]
    policy = method.policy(runs.theta, runs.mean, runs.var)
    return evaluate(method.world, policy, seeds, FINAL_EPISODES).returns


def train_robot(
    task: str,
    ars_update: Answer,
    update_moments: Answer,
    *,
    seeds: int = 1,
    iterations: int | None = None,
    folder: str | Path = "ars-runs",
) -> Policy:
    """`rlcourse train`, from a notebook's cell. Returns the policy of the best seed."""
    return train_task(
        task, given_answers(ars_update, update_moments), seeds, iterations, Path(folder)
    )


def train_task(
    name: str,
    answers: PassedAnswers,
    seeds: int,
    iterations: int | None,
    folder: Path,
    scheduler: str | None = None,
) -> Policy:
    """Train or carry on, print every seed's result, and return the best seed's policy."""
    if name not in TASKS:
        raise CourseError(f"The robots are {', '.join(TASKS)}, not {name!r}.")
    task, seeds = TASKS[name], whole_number("seeds", seeds, least=1)
    iterations = (
        task.iterations if iterations is None else whole_number("iterations", iterations, least=1)
    )
    method = task.method(answers.ars_update, answers.update_moments)
    path = folder / f"{name}-{seeds}-seeds.npz"
    checkpoint = open_checkpoint(path, method, seeds, answers.digest)
    if done := checkpoint.runs.iterations[0]:
        print(f"{path} holds {done} iterations already.")
    if done < iterations:
        print(f"Training {task.world} up to iteration {iterations}, saving to {path}.", flush=True)
    checkpoint = train(method, checkpoint, iterations, path, scheduler)
    runs, returns = checkpoint.runs, final_returns(method, checkpoint.runs)
    _report(task, checkpoint, returns)
    best = returns.mean(axis=1).argmax()
    return method.policy(runs.theta[best], runs.mean[best], runs.var[best])


def _report(task: PaperSettings, checkpoint: Checkpoint, returns: np.ndarray) -> None:
    print(
        f"After {checkpoint.episodes[-1]:,} training episodes for each seed, the returns of "
        f"{FINAL_EPISODES} episodes of Gymnasium's {task.world} are:"
    )
    template = "{:>4}{:>8}{:>8}{:>11}  {}"
    print(template.format("seed", "mean", "std", "threshold", "first reached in a test"))
    for seed, final, tests in zip(checkpoint.runs.seeds, returns, checkpoint.scores, strict=True):
        reached = checkpoint.episodes[tests >= task.threshold]
        when = f"after {reached[0]:,} episodes" if len(reached) else "not yet"
        numbers = (f"{each:z.0f}" for each in (final.mean(), final.std(), task.threshold))
        print(template.format(seed, *numbers, when))
