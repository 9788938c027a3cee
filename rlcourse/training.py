"""The command that trains a MuJoCo robot with the notebook's ARS."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import numpy as np

    from rlutils.ars.long_runs import Checkpoint

MAX_SEEDS, MAX_ITERATIONS = 1000, 100_000


@click.command()
@click.argument("task", type=click.Choice(["Swimmer", "Hopper", "HalfCheetah"], False))
@click.option(
    "--notebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your saved 03_ars.ipynb. Default: the solution, if it is installed.",
)
@click.option(
    "--seeds",
    default=3,
    show_default=True,
    type=click.IntRange(1, MAX_SEEDS),
    help="How many runs, with seeds 0, 1, ...",
)
@click.option(
    "--iterations",
    type=click.IntRange(1, MAX_ITERATIONS),
    help="In all, for each run. Default: a few minutes' worth.",
)
@click.option(
    "--folder",
    default="ars-runs",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where checkpoints are kept.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Train on the workers of a Dask scheduler.")
def train(
    task: str,
    notebook: Path | None,
    seeds: int,
    iterations: int | None,
    folder: Path,
    scheduler: str | None,
) -> None:
    """Train a MuJoCo robot with the ARS of notebook 3.

    After an interruption, the same command carries on from its last checkpoint.
    """
    if not find_spec("mujoco"):
        raise click.ClickException('Training needs its extra: pip install ".[mujoco]"')
    from rlutils.ars import long_runs
    from rlutils.ars.answers import load_answers
    from rlutils.ars.tasks import TASKS

    answers = load_answers(notebook or _solution())
    method = TASKS[task].method(answers.ars_update, answers.update_moments)
    iterations = iterations or TASKS[task].iterations
    path = folder / f"{task}-{seeds}-seeds.npz"
    checkpoint = long_runs.open_checkpoint(path, method, seeds, answers.digest)
    if done := checkpoint.runs.iterations[0]:
        click.echo(f"{path} holds {done} iterations already.")
    if done < iterations:
        click.echo(f"Training {method.world} up to iteration {iterations}, saving to {path}.")
    try:
        checkpoint = long_runs.train(method, checkpoint, iterations, path, scheduler)
    except KeyboardInterrupt:
        raise click.ClickException("Interrupted. The same command carries on.") from None
    returns = long_runs.final_returns(method, checkpoint.runs)
    click.echo(
        f"After {checkpoint.episodes[-1]:,} training episodes for each seed, the returns of "
        f"{returns.shape[1]} episodes of Gymnasium's {method.world} are:"
    )
    _report(checkpoint, returns, TASKS[task].threshold)


def _solution() -> Path:
    if find_spec("autograder") is None:
        raise click.ClickException("Name your saved notebook: --notebook my-notebooks/03_ars.ipynb")
    from autograder.paths import master_path

    return master_path("03_ars").with_suffix(".ipynb")


def _report(checkpoint: "Checkpoint", returns: "np.ndarray", threshold: float) -> None:
    template = "{:>4}{:>8}{:>8}{:>11}  {}"
    click.echo(template.format("seed", "mean", "std", "threshold", "first reached in a test"))
    for seed, final, tests in zip(checkpoint.runs.seeds, returns, checkpoint.scores, strict=True):
        reached = checkpoint.episodes[tests >= threshold]
        when = f"after {reached[0]:,} episodes" if len(reached) else "not yet"
        numbers = (f"{each:z.0f}" for each in (final.mean(), final.std(), threshold))
        click.echo(template.format(seed, *numbers, when))
