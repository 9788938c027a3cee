"""The commands by which an instructor overrides what the course worked out."""

from collections.abc import Iterator
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from rlcourse._teaching import (
    apply_decisions,
    chosen_notebooks,
    course_option,
    say,
    say_changes,
    timezone_option,
    trust_option,
)

if TYPE_CHECKING:
    from autograder.course.books import Books
    from autograder.term.ledger import Kinship
    from autograder.term.term import Member, Term

_TIME = click.DateTime(["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S"])


@click.command()
@click.argument("notebooks", nargs=-1, required=True)
@click.argument("due", type=_TIME)
@course_option
@click.option(
    "--student",
    "students",
    metavar="EMAIL",
    multiple=True,
    help="Grant an extension until then, by email or id. May be repeated.",
)
@timezone_option
def deadline(
    notebooks: tuple[str, ...],
    due: datetime,
    root: Path,
    students: tuple[str, ...],
    timezone: ZoneInfo | None,
) -> None:
    """Set due dates or extensions, also before anything is handed in.

    The penalty is `percent_per_day` in the course's nbgrader_config.py.
    """
    from autograder.course.books import open_books
    from autograder.entities import naive_utc
    from autograder.term.ledger import Extension

    moment, names = naive_utc(due, timezone), chosen_notebooks(notebooks)
    with open_books(root, create=True) as books:
        decisions, term = books.ledger.decisions, books.term
        keys = [each.strip() if "@" in each else term.find(each).student.id for each in students]
        for name in names:
            assignment = books.gradebook.find_assignment(name)
            if not students:
                assignment.duedate = moment
                decisions.timezone = timezone.key if timezone else decisions.timezone
            decisions.extensions += [Extension(key, name, moment) for key in keys]
            whom = f" for {', '.join(keys)}" if keys else ""
            say(f"{name} is due at {moment} UTC{whom}.")
            if assignment.duedate is None:
                say("  The class has no due date for it yet.")
            elif assignment.duedate > moment:
                say(f"  The class has until {assignment.duedate} UTC, and the later date counts.")
        for key in keys:
            if not term.known_as(key):
                say(f"Nobody has the address {key} yet. It takes effect once a --roster lists it.")
        _republish(books)


@click.command()
@click.argument("student")
@click.argument("notebook", required=False)
@course_option
@click.option(
    "--choose",
    metavar="NUMBER",
    help="Make this version count. `none` counts none of them; `auto` undoes a choice.",
)
@trust_option
def versions(
    student: str, notebook: str | None, root: Path, choose: str | None, trust_submissions: bool
) -> None:
    """Show all that a student handed in, and choose which version counts."""
    from autograder.course.books import open_books

    with open_books(root) as books:
        member = books.term.find(student)
        names = chosen_notebooks([notebook]) if notebook else sorted(member.hand_ins)
        if choose is not None:
            if len(names) != 1:
                raise click.UsageError("Name the notebook too.")
            books.choose(member, names[0], choose)
            apply_decisions(books, trust_submissions)
            member = books.term.find(member.student.id)
        say(str(member.student) + ("" if member.hand_ins else " has handed in no notebook."))
        for name in names:
            for line in _describe_versions(books, member, name):
                say(line)


@click.command()
@course_option
@click.option("--join", nargs=2, metavar="ID ID", help="These two are one person.")
@click.option("--separate", metavar="ID", help="This id is not the person that it was joined to.")
@click.option("--distinct", nargs=2, metavar="ID ID", help="These namesakes are two people.")
@trust_option
def people(
    root: Path,
    join: tuple[str, str] | None,
    separate: str | None,
    distinct: tuple[str, str] | None,
    trust_submissions: bool,
) -> None:
    """List the class with each person's ids, or correct who is who."""
    from autograder.course.books import open_books

    with open_books(root) as books:
        term, kinships = books.term, books.ledger.decisions.kinships
        concerned = [term.find(key).student.id for key in (*(join or ()), *(distinct or ()))]
        if join:
            kinships += _relating(term, join, same=True)
        if distinct:
            kinships += _relating(term, distinct, same=False)
        if separate:
            kinships += _separating(term, separate)
            concerned.append(separate)
        if concerned:
            apply_decisions(books, trust_submissions)
        shown = map(books.term.known_as, concerned) if concerned else books.term.members.values()
        for member in dict.fromkeys(filter(None, shown)):
            others = sorted(member.person.ids - {member.student.id})
            also = f"; also {', '.join(others)}" if others else ""
            say(f"{member.student} {member.student.email}".strip() + also)


@click.command()
@click.argument("task")
@course_option
@click.option("--drop", "ruling", flag_value="dropped", help="It counts for nobody.")
@click.option("--give", "ruling", flag_value="given", help="All who handed in get its points.")
@click.option("--restore", "ruling", flag_value="restored", help="It counts as it did.")
@click.option("--notebook", help="Which one it is in, if several have a question of that name.")
def exercise(task: str, root: Path, ruling: str | None, notebook: str | None) -> None:
    """Drop an exercise or a written question, or give it to everyone."""
    from autograder.assignments import load_assignment
    from autograder.course.books import open_books
    from autograder.paths import notebook_names
    from autograder.term.ledger import Ruling

    if not ruling:
        raise click.UsageError("Say which: --drop, --give or --restore.")
    names = notebook_names([notebook] if notebook else [])
    homes = [name for name in names if task in (each.name for each in load_assignment(name).tasks)]
    if len(homes) != 1:
        found = f"It is in {' and '.join(homes)}: name one with --notebook."
        raise click.UsageError(found if homes else f"No task is called {task!r}: see scores.csv.")
    with open_books(root) as books:
        rulings = books.ledger.decisions.rulings.setdefault(homes[0], {})
        rulings.pop(task, None)
        if ruling != "restored":
            rulings[task] = Ruling(ruling)
        points = books.assignment(homes[0]).points
        say(f"`{task}` is {ruling}. {homes[0]} is out of {points:g}.")
        _republish(books)


def _relating(term: "Term", keys: tuple[str, str], *, same: bool) -> list["Kinship"]:
    """That every id of one person is, or is not, the same person as every id of the other."""
    from autograder.term.ledger import Kinship

    first, second = map(term.find, keys)
    if first is second:
        raise click.UsageError(f"Both are {first.student} now. See --separate.")
    pairs = sorted(product(first.person.ids, second.person.ids))
    return [Kinship((one, other), same) for one, other in pairs if one != other]


def _separating(term: "Term", student_id: str) -> list["Kinship"]:
    from autograder.term.ledger import Kinship

    ids = term.find(student_id).person.ids
    if student_id not in ids or len(ids) == 1:
        raise click.UsageError(f"That person's ids are: {', '.join(sorted(ids))}.")
    return [Kinship((student_id, other), same=False) for other in sorted(ids - {student_id})]


def _republish(books: "Books") -> None:
    from autograder.course.grading_run import align
    from autograder.reports.publishing import publish

    books.save()
    align(books)
    say_changes(publish(books))


def _describe_versions(books: "Books", member: "Member", notebook: str) -> Iterator[str]:
    from autograder.course.lateness import LateRule
    from autograder.term.ledger import Channel

    rule = LateRule(books.course, books.ledger.decisions.timezone)
    counts = member.counting(notebook)
    yield notebook
    for number, hand_ins in enumerate(member.versions(notebook), 1):
        version = hand_ins[0].version
        state = version.damage or f"{version.answered} exercises answered"
        label = "COUNTS: " if counts and counts.work == version.work else ""
        yield f"  {number}. {label}{state}"
        for each in hand_ins:
            when = rule.show(each.moment.submitted) if each.moment.submitted else "time unknown"
            is_stray = not each.is_own and each.channel is not Channel.SUPERSEDED
            purpose = ", which was for another notebook" if is_stray else ""
            yield f"     {each.version.origin} in {each.download}{purpose}; {when}"
        if key := version.files.get(f"{notebook}.ipynb"):
            yield f"     stored as {books.files.path(key)}"
    if decision := member.decisions.get(notebook):
        yield from (f"  {text}" for text in (*decision.doubts, *decision.offers))
    else:
        yield "  Nothing was handed in."
