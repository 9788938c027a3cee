"""The students' commands."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import click

_SIGNS = {"correct": ("ok", "green"), "unanswered": ("open", None)}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER OPTIONS]")
def lab(arguments: tuple[str, ...]) -> None:
    """Open JupyterLab on your own copies of the notebooks.

    Notebooks that DIR (default: my-notebooks) lacks are copied into it. Nothing is overwritten.
    """
    from rlutils.paths import NOTEBOOKS

    options = list(arguments)
    folder = Path(options.pop(0) if options and not options[0].startswith("-") else "my-notebooks")
    if folder.resolve() == NOTEBOOKS:
        raise click.ClickException(f"{folder} holds the course's originals. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # An instructor opens a course directory for Formgrader, and needs no copies there.
    for original in [] if (folder / "gradebook.db").exists() else NOTEBOOKS.glob("*.ipynb"):
        with contextlib.suppress(FileExistsError), (folder / original.name).open("xb") as copy:
            copy.write(original.read_bytes())
    click.echo(f"Your work is saved in {folder.resolve()}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    # The kernel must be this Python, even if the user has registered another under the same name.
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
    command = [sys.executable, "-P", "-m", "jupyterlab", *options]
    compiling = subprocess.Popen([sys.executable, "-P", "-m", "rlutils.rollouts.warm_up"])
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        while server.returncode is None:
            # Ctrl-C is JupyterLab's to handle: it asks before it shuts down.
            with contextlib.suppress(KeyboardInterrupt):
                server.wait()
    compiling.terminate()
    sys.exit(server.returncode)


@click.command()
@click.argument("notebooks", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def check(notebooks: tuple[Path, ...]) -> None:
    """Check saved notebooks from a fresh state, before handing in.

    Give notebooks, or a folder of them. Exits with 1 unless every exercise passes. Written
    answers are listed, and not judged.
    """
    paths = [p for n in notebooks for p in (sorted(n.glob("*.ipynb")) if n.is_dir() else [n])]
    if not paths:
        raise click.ClickException("There are no notebooks in that folder.")
    results = [_report(path) for path in paths]
    sys.exit(0 if all(results) else 1)


def _report(path: Path) -> bool:
    from rlutils.errors import CourseError
    from rlutils.submissions.self_check import check_notebook

    click.secho(str(path), bold=True)
    try:
        findings, written = check_notebook(path)
    except CourseError as error:
        click.secho(f"  It cannot be checked: {str(error).rstrip('.')}.", fg="red")
        return False
    for name, finding in findings.items():
        sign, colour = _SIGNS.get(finding.status, (finding.status, "red"))
        _row(sign, colour, name, "" if finding.status in _SIGNS else finding.message)
    for answer in written:
        if answer.cells:
            text = " ".join(cell.source for cell in answer.cells)
            _row(
                "written",
                "green",
                answer.name,
                textwrap.shorten(text[:200], 60, placeholder=" ..."),
            )
        else:
            _row("empty", "yellow", answer.name, f"Type your answer below: {answer.title}")
    passes = [finding.status == "correct" for finding in findings.values()]
    found = sum(bool(answer.cells) for answer in written)
    click.echo(f"  {sum(passes)} of {len(passes)} exercises pass.")
    click.echo(f"  {found} of {len(written)} written answers were found. A person marks those.")
    return all(passes)


def _row(sign: str, colour: str | None, name: str, message: str) -> None:
    wrapped = textwrap.fill(message, 100, initial_indent=" " * 38, subsequent_indent=" " * 38)
    click.echo(f"  {click.style(sign.ljust(8), fg=colour)}{name:<27} {wrapped.lstrip()}".rstrip())
