"""Decide which notebooks an export counts, and give their marks and pages to an LMS."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from autograder.course.standings import Standings
from autograder.entities import Total
from autograder.reports.returning import moodle
from autograder.reports.returning.packing import pack_feedback
from autograder.sheets import LmsSheet
from autograder.sheets.comments import Losses
from autograder.sheets.totals import maxima
from autograder.term.rows import assignment_of, place_in_rows
from autograder.term.term import Term
from rlutils.errors import CourseError


def fill_sheet(
    term: Term,
    totals: Sequence[Total],
    chosen: Sequence[str],
    sheet: LmsSheet,
    out: Path,
    losses: Losses | None = None,
) -> list[str]:
    """Return what the instructor should know."""
    notebooks = chosen or _notebooks_for(term, totals, sheet)
    totals = [total for total in totals if total.notebook in notebooks]
    placement = place_in_rows(term, totals, sheet.students)
    if not placement.totals:
        raise CourseError("No graded student matches a row of the sheet. Is it this class's?")
    theirs = {t.notebook for work in placement.totals.values() for t in work}
    if others := {t.notebook for t in totals if t.score is not None} - theirs:
        # They would count as 0 for everyone, and lower every mark.
        raise CourseError(
            f"Nobody in the sheet handed in {', '.join(sorted(others))}. "
            f"Name the notebooks that count: {_options(sorted(theirs))}"
        )
    return sheet.fill(placement.totals, maxima(totals), out, losses or {}) + placement.messages


def return_feedback(
    standings: Standings,
    totals: Sequence[Total],
    chosen: Sequence[str],
    sheet: LmsSheet | None,
    out: Path,
) -> list[str]:
    """A Moodle worksheet says best who has which number."""
    term = standings.term
    notebooks = chosen or (_notebooks_for(term, totals, sheet) if sheet else term.due)
    if not (sheet and sheet.is_worksheet):
        return pack_feedback(standings, notebooks, out)
    own = assignment_of(term, sheet.students)
    if own and set(own).isdisjoint(notebooks):
        raise CourseError(
            f"This is the worksheet of {', '.join(own)}, whose participant numbers are not those "
            f"of {', '.join(notebooks)}. Download that assignment's worksheet."
        )
    counted = [total for total in totals if total.notebook in notebooks]
    placed = place_in_rows(term, counted, sheet.students).totals
    rows = [(term.members[total.student.id], row) for row in placed for total in placed[row]]
    book = moodle.by_worksheet(term, notebooks, rows, sheet.students)
    return pack_feedback(standings, notebooks, out, book)


def _notebooks_for(term: Term, totals: Sequence[Total], sheet: LmsSheet) -> list[str]:
    points = maxima(totals)
    own = assignment_of(term, sheet.students) if sheet.is_worksheet else []
    own = [name for name in own if name in points]
    if own and own != term.due:
        for notebooks in (own, term.due):
            if sum(points[name] for name in notebooks) == sheet.maximum:
                return notebooks
        raise CourseError(
            f"This is the worksheet of {', '.join(own)}, and the course has more. "
            f"Say what counts: {_options(own)}, or for the whole term {_options(term.due)}"
        )
    # A notebook that a few did ahead of time would raise the maximum, and lower every grade.
    counts = Counter(total.notebook for total in totals if total.score)
    attempts = {name: counts[name] for name in term.due}
    if 2 * min(attempts.values()) < max(attempts.values()):
        listing = ", ".join(f"{name} ({count})" for name, count in attempts.items())
        raise CourseError(
            f"Far fewer students earned marks in some notebooks than in others: {listing}. "
            "Name those that count with --notebook."
        )
    return term.due


def _options(notebooks: Sequence[str]) -> str:
    return " ".join(f"--notebook {name.partition('_')[0]}" for name in notebooks)
