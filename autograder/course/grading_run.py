"""Bring `submitted/` and the gradebook's results up to date with what counts."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.assignments import exercises_by_notebook
from autograder.course import database
from autograder.course.books import Books
from autograder.course.database import RESULTS, SHOWN
from autograder.course.markings import Shown, save_shown
from autograder.course.storage import decode
from autograder.course.submitted import EXCHANGE_SECRET, contents_of
from autograder.course.trimming import without_the_courses_outputs
from autograder.course.writer import Graded, Writer
from autograder.entities import Version, digest
from autograder.grading.results import Job, Result, notebook_version
from autograder.grading.workers import Workers
from autograder.term.counting import HandIn
from autograder.term.term import Member
from rlutils.errors import CourseError
from rlutils.progress import progress

_SECONDS_BETWEEN_COMMITS = 1.0
_EMPTY_NOTEBOOK_BYTES = 500


@dataclass(frozen=True)
class Gradable:
    """A version that counts, and whether the gradebook has its result."""

    member: Member
    hand_in: HandIn
    fingerprint: str
    is_current: bool = False
    is_provisional: bool = False


def align(books: Books) -> list[Gradable]:
    """Do all that needs no grading, and list what counts."""
    term, db = books.term, books.gradebook.db
    books.submitted.lay_out(term)
    graded = database.graded_notebooks(RESULTS.c.fingerprint, SHOWN.c.body)
    rows = {(row.student, row.notebook): row for row in db.execute(graded).all()}
    counting = [
        _compare(books, member, hand_in, rows.pop((student, hand_in.version.notebook), None))
        for student, member in term.members.items()
        for hand_in in filter(None, map(member.counting, sorted(member.decisions)))
    ]
    if leftovers := [row for row in rows.values() if row.notebook in exercises_by_notebook()]:
        books.markings.gather()
        writer = Writer(books)
        for row in leftovers:
            writer.remove(row)
    books.documents.write("due", term.due)
    books.enrolment.write({key: member.student for key, member in term.members.items()})
    db.commit()
    return counting


def grade_outstanding(
    books: Books, workers: Workers, forced: Collection[str] = ()
) -> tuple[int, int]:
    """Grade what is new or changed, and the `forced` notebooks. Count these, and all there are."""
    everything = align(books)
    outstanding = [
        each
        for each in everything
        if not each.is_current or each.is_provisional or each.hand_in.version.notebook in forced
    ]
    grade(books, outstanding, workers)
    return len(outstanding), len(everything)


def grade(books: Books, outstanding: Sequence[Gradable], workers: Workers) -> None:
    if not outstanding:
        return
    by_files = defaultdict(list)
    for each in outstanding:
        by_files[each.fingerprint].append(each)
    groups, writer = list(by_files.values()), Writer(books)
    jobs = (job_for(books, group[0].hand_in.version) for group in groups)
    for batch in _batches(progress(workers(jobs), "Grading", total=len(groups))):
        writer.save(
            [
                Graded(each.member, each.hand_in, each.fingerprint, result)
                for index, result in batch
                for each in groups[index]
            ]
        )


def require_current(books: Books) -> None:
    """Refuse to go on with marks that an interrupted run or a corrected exercise has left stale."""
    if stale := sum(not each.is_current for each in align(books)):
        advice = f"Run `rlcourse grade --course {books.course.root}` first"
        raise CourseError(f"Notebooks whose marks are not up to date: {stale}. {advice}.")


def job_for(books: Books, version: Version) -> Job:
    files = {name: books.files.read(key) for name, key in version.files.items()}
    files.pop(EXCHANGE_SECRET, None)
    name = version.notebook
    content = files.pop(f"{name}.ipynb", None)
    if content and not version.damage:
        content = without_the_courses_outputs(name, content)
    return Job(name, content, files, books.course.secret, notebook_version(name))


def _compare(books: Books, member: Member, hand_in: HandIn, row: Any) -> Gradable:
    """`row` is what the gradebook has for this person and notebook, if anything."""
    fingerprint = _fingerprint(books, hand_in.version)
    if not (row and row.body and row.fingerprint == fingerprint):
        return Gradable(member, hand_in, fingerprint)
    shown = decode(row.body, Shown)
    if shown.hand_in != hand_in.id:  # The same files were handed in again.
        save_shown(
            books.gradebook.db, row.id, replace(shown, hand_in=hand_in.id, work=hand_in.work)
        )
    is_current = _is_in_formgrader(books, row.student, row.notebook)
    return Gradable(member, hand_in, fingerprint, is_current, shown.is_provisional)


def _fingerprint(books: Books, version: Version) -> str:
    """Changes whenever the marks might."""
    name = version.notebook
    return digest(name, notebook_version(name), books.course.secret, contents_of(version))


def _is_in_formgrader(books: Books, student: str, notebook: str) -> bool:
    # `nbgrader autograde` first writes an empty notebook, and may have been interrupted.
    path = books.course.autograded(student, notebook)
    return path.is_file() and path.stat().st_size > _EMPTY_NOTEBOOK_BYTES


def _batches(results: Iterable[tuple[int, Result]]) -> Iterator[list[tuple[int, Result]]]:
    """Few short transactions: they are faster, and leave the gradebook free for Formgrader."""
    batch, started = [], time.monotonic()
    for item in results:
        batch.append(item)
        if time.monotonic() - started > _SECONDS_BETWEEN_COMMITS:
            yield batch
            batch, started = [], time.monotonic()
    yield batch
