"""Write `scores.csv`, `similar.csv`, the feedback pages and the class report."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.copies import findings
from autograder.course.books import Books
from autograder.course.changes import Change, Changes
from autograder.course.standings import Standings
from autograder.entities import Total
from autograder.reports import feedback
from autograder.reports.links import Links
from autograder.reports.overview import Overview
from autograder.reports.pages import render
from autograder.reports.seals import Seals
from autograder.reports.summaries import lost_by_name
from autograder.sheets import write_csv
from autograder.sheets.comments import Losses
from autograder.sheets.table import read_rows
from rlutils.files import update
from rlutils.progress import progress

SIMILAR = "similar.csv"
SCORE_COLUMNS = ("student", "notebook", "exercise", "score", "max_score", "status", "message")


@dataclass(frozen=True)
class Publication:
    overview: Overview
    changes: list[Change]
    totals: list[Total]
    losses: Losses
    copies: list[findings.Resemblance]


def publish(books: Books) -> Publication:
    course, standings = books.course, Standings(books)
    overview, changes = Overview(standings), Changes(books.documents, books.term)
    seals = Seals(books.documents)
    totals: list[Total] = []
    losses: dict[tuple[str, str], dict[str, float]] = {}

    def score_rows() -> Iterator[tuple[object, ...]]:
        for standing in progress(standings, "Writing feedback"):
            overview.add(standing)
            totals.extend(standing.totals)
            feedback.write_feedback(course, standing, seals)
            for work in standing.works:
                changes.add(standing.member, work)
                losses[standing.student.id, work.assignment.name] = lost_by_name(work)
                for item in work.items:
                    where = standing.student.id, work.assignment.name, item.task.name
                    yield (
                        *where,
                        item.mark.score,
                        item.task.points,
                        item.mark.status,
                        item.mark.message,
                    )

    write_csv(course.scores, SCORE_COLUMNS, score_rows(), bom=False)
    feedback.remove_other_pages(course, books.term.members)
    changed = changes.finish()
    copies = findings.find_copies(books, standings.assignments)
    write_csv(course.root / SIMILAR, findings.COLUMNS, findings.rows_of(copies), bom=False)
    shown = {"copies": copies, "alike": findings.students_in(copies), "links": Links(books)}
    update(course.report, render("report.html", overview=overview, changes=changed, **shown))
    _log(course.changes, changed)
    changes.remember()
    seals.remember()
    books.gradebook.db.commit()
    return Publication(overview, changed, totals, losses, copies)


def _log(path: Path, changes: list[Change]) -> None:
    """Add to the file, which a spreadsheet may have saved in its own way since."""
    if changes:
        earlier = read_rows(path)[1:] if path.is_file() and path.stat().st_size else []
        now = f"{datetime.now():%Y-%m-%d %H:%M}"
        rows = [*(row.cells for row in earlier), *((now, *change) for change in changes)]
        write_csv(path, ["when", *Change._fields], rows)
