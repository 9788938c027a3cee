"""The command that makes what an instructor hands out."""

from pathlib import Path

import click


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--colab", is_flag=True, help="Make notebooks that work alone, on Google Colab.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: dist/rl-course.zip, or dist/rl-course-colab.zip.",
)
def release(notebooks: tuple[str, ...], colab: bool, out: Path | None) -> None:
    """Make the student bundle, for all notebooks or those named."""
    from autograder.building.colab import write_colab_notebooks
    from autograder.building.release import write_bundle

    if colab:
        write_colab_notebooks(notebooks, out := out or Path("dist/rl-course-colab.zip"))
    else:
        write_bundle(notebooks, out := out or Path("dist/rl-course.zip"))
    click.echo(f"Wrote {out}")
