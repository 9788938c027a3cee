"""The command that makes what an instructor hands out."""

from pathlib import Path

import click


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option(
    "--out", default="dist/rl-course.zip", type=click.Path(dir_okay=False, path_type=Path)
)
def release(notebooks: tuple[str, ...], out: Path) -> None:
    """Make the student bundle, for all notebooks or those named."""
    from autograder.building.release import write_bundle

    write_bundle(notebooks, out)
    click.echo(f"Wrote {out}")
