"""The command that makes what an instructor hands out."""

from pathlib import Path

import click


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--colab", is_flag=True, help="Make notebooks that work alone, on Google Colab.")
@click.option("--gradescope", is_flag=True, help="Make an autograder to upload to Gradescope.")
@click.option(
    "--course",
    type=click.Path(file_okay=False, path_type=Path),
    help="With --gradescope: use this course directory's hidden cases.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: dist/rl-course.zip, or with -colab or -gradescope in its name.",
)
def release(
    notebooks: tuple[str, ...], colab: bool, gradescope: bool, course: Path | None, out: Path | None
) -> None:
    """Make the student bundle, for all notebooks or those named."""
    if colab and gradescope:
        raise click.UsageError("Choose one of --colab and --gradescope.")
    if course and not gradescope:
        raise click.UsageError("--course goes with --gradescope.")
    if gradescope:
        from autograder.gradescope.packing import write_autograder

        out = out or Path("dist/rl-course-gradescope.zip")
        click.echo("\n".join(write_autograder(notebooks, out, course)))
    elif colab:
        from autograder.building.colab import write_colab_notebooks

        out = out or Path("dist/rl-course-colab.zip")
        write_colab_notebooks(notebooks, out)
    else:
        from autograder.building.release import write_bundle

        out = out or Path("dist/rl-course.zip")
        write_bundle(notebooks, out)
    click.echo(f"Wrote {out}")
