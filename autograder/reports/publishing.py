"""Write `scores.csv`, the feedback pages and the class report, in one pass over the gradebook."""

import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from autograder.course.books import Books
from autograder.course.changes import Change, Changes
from autograder.course.standings import Standings
from autograder.records import Student, Total
from autograder.reports import feedback
from autograder.reports.overview import Overview
from autograder.reports.pages import render
from autograder.sheets import write_csv
from rlutils.files import update
from rlutils.lockstep import progress

SCORE_COLUMNS = ("student", "notebook", "exercise", "score", "max_score", "status", "message")


@dataclass(frozen=True)
class Publication:
    overview: Overview
    changes: list[Change]
    totals: list[Total]


def publish(books: Books) -> Publication:
    course, standings = books.course, Standings(books)
    overview, changes = Overview(standings), Changes(books.documents, books.term)
    totals: list[Total] = []

    def score_rows() -> Iterator[tuple[object, ...]]:
        for standing in progress(standings, "Writing feedback"):
            overview.add(standing)
            totals.extend(standing.totals)
            feedback.write_feedback(course, standing)
            for work in standing.works:
                changes.add(standing.member, work)
                for item in work.items:
                    where = standing.student.id, work.assignment.name, item.task.name
                    yield (
                        *where,
                        item.mark.score,
                        item.task.points,
                        item.mark.status,
                        item.mark.message,
                    )

    def link(student: Student) -> str:
        page = feedback.page_path(course, student)
        return "./" + quote(Path(os.path.relpath(page, course.root)).as_posix())

    write_csv(course.scores, SCORE_COLUMNS, score_rows(), bom=False)
    feedback.remove_other_pages(course, books.term.members)
    changed = changes.finish()
    update(course.report, render("report.html", overview=overview, changes=changed, link=link))
    _log(course.changes, changed)
    changes.remember()
    books.gradebook.db.commit()
    return Publication(overview, changed, totals)


def _log(path: Path, changes: list[Change]) -> None:
    if changes:
        lines = path.read_text("utf-8-sig").splitlines()[1:] if path.is_file() else []
        now = f"{datetime.now():%Y-%m-%d %H:%M}"
        write_csv(
            path, ["when", *Change._fields], [*csv.reader(lines), *((now, *c) for c in changes)]
        )
