"""The instructors' commands for each week: grade and export."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from rlcourse._teaching import (
    FILE,
    chosen_notebooks,
    course_option,
    say,
    say_changes,
    say_list,
    timezone_option,
    trust_option,
)

if TYPE_CHECKING:
    from autograder.course.books import Books
    from autograder.reports.publishing import Publication


@click.command()
@click.argument("submissions", required=False, type=click.Path(exists=True, path_type=Path))
@course_option
@click.option("--roster", type=FILE, help="A class list, Moodle worksheet or Canvas gradebook.")
@click.option(
    "--notebook",
    "notebooks",
    multiple=True,
    help="What the download is for, if `grade` takes it for another. May be repeated.",
)
@click.option("--pairs", type=FILE, help="Who shares their work: a row for each group.")
@timezone_option
@click.option("--force", is_flag=True, help="Grade again, even what has not changed.")
@click.option("--withdraw", is_flag=True, help="Take back a download that was graded by mistake.")
@click.option("--workers", type=click.IntRange(1), help="Processes to use. Default: one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask scheduler's workers.")
@trust_option
def grade(
    submissions: Path | None,
    root: Path,
    roster: Path | None,
    notebooks: tuple[str, ...],
    pairs: Path | None,
    timezone: ZoneInfo | None,
    force: bool,
    withdraw: bool,
    workers: int | None,
    scheduler: str | None,
    trust_submissions: bool,
) -> None:
    """Grade a folder, one notebook or an LMS zip, and write the feedback.

    Only what is new or has changed is graded. Without SUBMISSIONS, the course is brought up to
    date, for instance after `rlcourse mark`.
    """
    # Idle BLAS threads spin, on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    chosen = chosen_notebooks(notebooks)
    if not submissions and (withdraw or (chosen and not (force or pairs))):
        raise click.UsageError("Name the download too.")
    if pairs and not (submissions or chosen):
        raise click.UsageError("Say what the pairs are for: a download, or --notebook.")
    private = [path.resolve() for path in (root, submissions) if path]

    from autograder.grading.workers import started

    with ExitStack() as stack:
        graders = stack.enter_context(started(trust_submissions, private, workers, scheduler))

        # Only now, so that the workers warm up meanwhile.
        from autograder.course import grading_run, taking_in
        from autograder.course.books import open_books
        from autograder.paths import notebook_names
        from autograder.reports.publishing import publish

        books = stack.enter_context(open_books(root, create=bool(submissions), recover=force))
        if withdraw and submissions:
            taking_in.withdraw(books, submissions)
            numbers = []
        else:
            numbers = taking_in.take_in(
                books,
                submissions,
                roster=roster,
                notebooks=chosen,
                pairs=pairs,
                timezone=timezone,
                reread=force,
                processes=workers,
            )
        _say_reading(books, numbers)
        if submissions and not (withdraw or numbers):
            say("No new submissions were found there.")
        downloaded = [name for number in numbers for name in books.term.purposes[number].notebooks]
        forced = (chosen or downloaded or notebook_names()) if force else []
        graded, total = grading_run.grade_outstanding(books, graders, forced)
        publication = publish(books)
    students = publication.overview.students
    say(f"Notebooks graded: {graded}. Unchanged: {total - graded}. Students: {students}.")
    say_changes(publication)
    _summarise(books, publication)
    if not (total or withdraw):
        raise click.ClickException("No notebook of this course was found.")


@click.command()
@course_option
@click.option(
    "--notebook", "notebooks", multiple=True, help="Count only this one. May be repeated."
)
@click.option("--into", type=FILE, help="A Moodle worksheet, or a gradebook, to fill in.")
@click.option("--column", help="The assignment, if the gradebook has several.")
@click.option(
    "--out-of",
    type=click.FloatRange(0, min_open=True),
    help="The column's maximum, which Moodle's gradebook does not state.",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="The file to write.")
@click.option(
    "--feedback",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.zip",
    help="Also write the feedback pages, named as the LMS takes them back.",
)
def export(
    root: Path,
    notebooks: tuple[str, ...],
    into: Path | None,
    column: str | None,
    out_of: float | None,
    out: Path | None,
    feedback: Path | None,
) -> None:
    """Write the grades for a spreadsheet, Moodle or Canvas, and the feedback for an LMS."""
    from autograder import sheets
    from autograder.course.books import open_books
    from autograder.course.grading_run import require_current
    from autograder.course.standings import Standings
    from autograder.reports.exporting import fill_sheet, return_feedback
    from autograder.reports.publishing import publish
    from autograder.reports.returning.packing import require_free

    if not into and (column or out_of):
        raise click.UsageError("--column and --out-of go with --into.")
    chosen = chosen_notebooks(notebooks)
    if feedback:
        require_free(feedback)
    with open_books(root) as books:
        require_current(books)
        publication, term = publish(books), books.term
        say_changes(publication)
        totals = [each for each in publication.totals if each.notebook in chosen or not chosen]
        if not (totals and (chosen or term.due)):
            raise click.ClickException("Nobody has handed in these notebooks.")
        sheet = sheets.LmsSheet(into, column, out_of) if into else None
        if feedback:
            for message in return_feedback(Standings(books), totals, chosen, sheet, feedback):
                say(message)
    out = out or root / (f"{into.stem}-filled.csv" if into else "grades.csv")
    if sheet:
        for message in fill_sheet(term, totals, chosen, sheet, out, publication.losses):
            say(message)
    else:
        sheets.export_table(totals, chosen or term.due, out)
    say(f"Wrote {out}")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--students", default=30, type=click.IntRange(1, 20_000), show_default=True)
@click.option("--notebook", "notebooks", multiple=True, default=["04", "05"], show_default=True)
@click.option(
    "--lms", default="moodle", type=click.Choice(["moodle", "canvas", "ilias", "blackboard"])
)
@click.option("--seed", default=0, type=click.IntRange(0))
def sample(folder: Path, students: int, notebooks: tuple[str, ...], lms: str, seed: int) -> None:
    """Generate a sample class's LMS download, to try grading on."""
    from autograder.samples.sample_class import write_sample_class
    from rlutils.submissions.reporting import as_typed

    download, sheet = write_sample_class(folder, students, notebooks, lms, seed)
    course = f'--course "{folder / "course"}"'
    click.echo(f"Wrote {download}. Now try:\n  {as_typed('grade', download)} {course}")
    if sheet:
        click.echo(f"  {as_typed('export --into', sheet)} {course}")


def _say_reading(books: "Books", numbers: Sequence[int]) -> None:
    """Say what each download was taken to be for, and what of it does not count."""
    term = books.term
    for number in numbers:
        download, notebooks = books.ledger.downloads[number], term.purposes[number].notebooks
        if not notebooks:
            say(f"{download.name} holds work on no notebook.")
        else:
            advice = " If it is not, say so with --notebook." if not download.notebooks else ""
            say(f"{download.name} is for {', '.join(notebooks)}.{advice}")
    outdated = [
        f"{member.student.id}, {hand_in.version.notebook}: {counts} is later, and counts"
        for member, hand_in, counts in term.overtaken(numbers)
    ]
    say_list("Older than what the course holds", outdated, rest_in="`rlcourse versions`")


def _summarise(books: "Books", publication: "Publication") -> None:
    from autograder.copies.findings import students_in
    from autograder.reports.publishing import SIMILAR

    overview = publication.overview
    lines = [
        (f"{notice.student.id}, " if notice.student else "") + f"{notice.where}: {notice.text}"
        for notice in overview.attention
    ]
    say_list("Needing attention", lines, rest_in="The report")
    if overview.pending:
        say(f"Answers to mark with `rlcourse mark`: {overview.pending}")
    if alike := students_in(publication.copies):
        say(
            f"Students with an answer much like another: {len(alike)}. See the report or {SIMILAR}."
        )
    course = books.course
    click.echo(f"Scores:   {course.scores}\nReport:   {course.report}\nFeedback: {course.feedback}")
