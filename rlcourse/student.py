"""The students' commands."""

import sys
from pathlib import Path

import click

from rlcourse._setup.folders import remember, split_folder, work_folder

_COPYING_SECONDS = 5


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER OPTIONS]")
def lab(arguments: tuple[str, ...]) -> None:
    """Open JupyterLab on your own copies of the notebooks.

    Notebooks that DIR (default: my-notebooks) lacks are copied into it. Nothing is overwritten.
    """
    from rlcourse._lab import serving
    from rlutils.submissions.reporting import as_typed
    from rlutils.updating.folder import add_missing, is_outdated, notebooks_in

    serving.require_jupyterlab()
    given, options = split_folder(list(arguments))
    folder = _own_folder(given)
    # An instructor opens a course directory for Formgrader and the report, and needs no copies.
    if _is_course_directory(folder):
        handler = "autograder.reports.serving.CourseFiles"
        options.append(f"--ContentsManager.files_handler_class={handler}")
        sys.exit(serving.serve(folder, options, for_students=False))
    added = add_missing(folder)
    remember(folder)
    click.echo(f"Your work is saved in {folder}")
    notebooks = notebooks_in(folder)
    if due := [path.name for path in notebooks if is_outdated(path)]:
        click.secho(f"There is a newer text of {', '.join(due)}.", fg="yellow", bold=True)
        click.echo(f"To get it and keep your work, run: {as_typed('update', folder)}")
    sys.exit(serving.serve(folder, options, start=added[0] if added else _last_saved(notebooks)))


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False))
def update(folder: str | None) -> None:
    """Bring your notebooks to the course's current text, and keep your work.

    Close them in Jupyter first. FOLDER is my-notebooks by default. Every answer, and every cell
    that you added or changed, stays; a copy of each old file goes into FOLDER/before-update.
    """
    from rlutils.errors import CourseError
    from rlutils.updating.folder import add_missing, notebooks_in, outdated

    own = _own_folder(folder)
    if not own.is_dir() or _is_course_directory(own):
        raise click.ClickException(f"{own} is no folder of a student's notebooks. Name yours.")
    failures = 0
    for path in notebooks_in(own):
        try:
            if notebook := outdated(path):
                copy = notebook.update()
                click.echo(f"Updated {path.name}. The old file is {copy.relative_to(own)}")
        except (CourseError, OSError) as error:
            click.secho(f"{path.name} is left as it was: {error}.", fg="red")
            failures += 1
    for path in add_missing(own):
        click.echo(f"Added {path.name}")
    remember(own)
    if failures:
        sys.exit(1)
    click.echo(f"The notebooks in {own} have the latest text that you were given.")


@click.command()
@click.argument("notebooks", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def check(notebooks: tuple[Path, ...]) -> None:
    """Check saved notebooks from a fresh state, before handing in.

    Give notebooks, or a folder of them. Exits with 1 unless every exercise passes. Written
    answers are listed, and not judged.
    """
    from rlutils.submissions.reporting import report
    from rlutils.updating.folder import notebooks_in

    paths = []
    for given in notebooks:
        paths += notebooks_in(given) if given.is_dir() else [given]
    if not paths:
        raise click.ClickException("There are no notebooks in that folder.")
    results = []
    for path in paths:
        click.secho(str(path), bold=True)
        results.append(report(path))
    sys.exit(0 if all(results) else 1)


def _last_saved(notebooks: list[Path]) -> Path | None:
    """Of a newcomer's copies, which were all made within moments, the first."""
    saved = {path: path.stat().st_mtime for path in notebooks}
    latest = max(saved.values(), default=0)
    return next((path for path in notebooks if saved[path] > latest - _COPYING_SECONDS), None)


def _own_folder(given: str | None) -> Path:
    from rlutils.paths import NOTEBOOKS

    folder = work_folder(given).resolve()
    if folder == NOTEBOOKS or (folder.name == "notebooks" and (folder.parent / "run.py").exists()):
        raise click.ClickException(f"{folder} holds the course's originals. Choose another folder.")
    return folder


def _is_course_directory(folder: Path) -> bool:
    """A `gradebook.db` is no sign: one click in nbgrader's menus makes one anywhere."""
    return (folder / "nbgrader_config.py").exists()
