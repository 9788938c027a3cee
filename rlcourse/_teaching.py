"""What the instructors' commands share: options, and how a run is summed up."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

if TYPE_CHECKING:
    from autograder.course.books import Books
    from autograder.reports.publishing import Publication

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MOST_LINES, _LONGEST_LINE = 15, 400


def _zone(_: click.Context, __: click.Parameter, name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise click.BadParameter(f"{name!r} is no time zone. Try one like Europe/Berlin.") from None


course_option = click.option(
    "--course",
    "root",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The nbgrader course directory.",
)
timezone_option = click.option(
    "--timezone", callback=_zone, help="Of times that state none. Default: this machine's."
)
trust_option = click.option(
    "--trust-submissions", is_flag=True, help="Run student code unconfined, as you."
)


def chosen_notebooks(choices: Sequence[str]) -> list[str]:
    """Those named, also as `04,05`. Unlike in `notebook_names`, no name means no notebook."""
    from autograder.paths import notebook_names

    names = [name for choice in choices for name in choice.split(",") if name]
    return notebook_names(names) if names else []


def open_in_browser(address: str) -> None:
    """In a thread, since a browser that runs in the terminal would keep the server waiting."""
    import webbrowser

    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def say(text: str) -> None:
    """Students' text must not reach the terminal as control codes."""
    click.echo("".join(character if character.isprintable() else " " for character in text))


def say_list(title: str, lines: Sequence[str], *, rest_in: str) -> None:
    if lines:
        say(f"{title}: {len(lines)}")
    for line in lines[:_MOST_LINES]:
        say(f"  {line}"[:_LONGEST_LINE])
    if len(lines) > _MOST_LINES:
        say(f"  {rest_in} lists the rest.")


def say_changes(publication: "Publication") -> None:
    def shown(score: float | None) -> str:
        return "no mark" if score is None else f"{round(score, 2):g}"

    lines = [
        f"{student}, {notebook}: {shown(before)} → {shown(after)}, since {why}"
        for student, notebook, before, after, why in publication.changes
    ]
    say_list("Marks that changed", lines, rest_in="changes.csv")


def apply_decisions(books: "Books", trusted: bool) -> None:
    """Grade whatever counts now and did not before, and say what that changed."""
    from autograder.course import grading_run
    from autograder.grading.workers import on_demand
    from autograder.reports.publishing import publish

    books.save()
    grading_run.grade_outstanding(books, on_demand(trusted, [books.course.root]))
    say_changes(publish(books))
