"""The command that trains a MuJoCo robot with the notebook's ARS."""

from importlib.util import find_spec
from pathlib import Path

import click

TASKS = ("Swimmer", "Hopper", "HalfCheetah")
MAX_SEEDS, MAX_ITERATIONS = 1000, 100_000


@click.command()
@click.argument("task", type=click.Choice(TASKS, case_sensitive=False))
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
    from rlutils.ars.answers import load_answers
    from rlutils.ars.long_runs import train_task

    answers = load_answers(notebook or _solution())
    try:
        train_task(task, answers, seeds, iterations, folder, scheduler)
    except KeyboardInterrupt:
        raise click.ClickException("Interrupted. The same command carries on.") from None


def _solution() -> Path:
    if find_spec("autograder") is None:
        raise click.ClickException("Name your saved notebook: --notebook my-notebooks/03_ars.ipynb")
    from autograder.paths import master_path

    return master_path("03_ars").with_suffix(".ipynb")
