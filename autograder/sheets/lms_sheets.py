"""Recognise a Moodle worksheet, or Moodle's or Canvas's gradebook, and find its columns."""

import re
from dataclasses import dataclass
from itertools import chain, takewhile

from autograder.names import words
from autograder.sheets.headers import role_of
from autograder.sheets.table import Row, Table
from rlutils.errors import CourseError

PARTICIPANT = re.compile(r"\D+?(\d+)")
_ASSIGNMENT = re.compile(r"(.*?)\s*\((\d+)\)")
_MOODLE_MIN_COLUMNS = 7
_GRADE_ITEM = re.compile(r"(?:[^:]+: *)?(.*?)\s*\((\D+)\)")
_TOTAL = re.compile(r"(?i)\b(totale?|gesamt|cursustotaal)\b")
_POINTS = {"real", "punkte", "brut", "reale", "reeel"}


@dataclass(frozen=True)
class Worksheet:
    """Where the columns of a Moodle worksheet are."""

    identifier: int
    name: int | None
    grade: int
    maximum: int | None
    submitted: int | None


def moodle_worksheet(table: Table) -> Worksheet | None:
    """Go by the headings; in a language that is not listed, by Moodle's order of columns."""
    identifier = table.column("identifier")
    if identifier is None:
        identifier = table.column("id") or 0
    if not any(PARTICIPANT.fullmatch(row.text(identifier)) for row in table.rows):
        return None
    name, grade = table.column("name"), table.column("grade")
    maximum, submitted = table.column("maximum"), table.column("submitted")
    if maximum is None and len(table.header) >= _MOODLE_MIN_COLUMNS:
        maximum = next((i for i in range(2, len(table.header)) if _is_maximum(table, i)), None)
    if maximum is None and (grade is None or table.column("identifier") is None):
        return None
    if maximum is not None:
        grade = maximum - 1 if grade is None else grade
        if name is None and _holds_names(table, identifier + 1):
            name = identifier + 1
        # "Last modified (submission)" comes before "Last modified (grade)".
        modified = [i for i, text in enumerate(table.header) if i > maximum and text.endswith(")")]
        submitted = modified[0] if submitted is None and len(modified) == 2 else submitted
    return None if grade is None else Worksheet(identifier, name, grade, maximum, submitted)


def is_canvas_gradebook(table: Table) -> bool:
    headings = {"".join(words(heading)) for heading in table.header}
    return (
        "id" in headings
        and bool(headings & {"student", "lastname"})
        and ("section" in headings or any(map(_ASSIGNMENT.fullmatch, table.header)))
    )


def canvas_points_row(table: Table) -> Row | None:
    """Canvas puts it above the students, after any row on how marks are posted."""
    labelled = (row for row in table.rows if words(row.text(0)) == ["points", "possible"])
    above = takewhile(lambda row: not row.text(table.column("id")), table.rows)
    translated = (row for row in above if any(cell.strip()[:1].isdigit() for cell in row.cells))
    return next(chain(labelled, translated), None)


def canvas_assignment(table: Table, wanted: str | None) -> int:
    """Find an existing assignment's column: Canvas would make a new assignment of any other."""
    assignments = {
        i: match for i, text in enumerate(table.header) if (match := _ASSIGNMENT.fullmatch(text))
    }
    if not assignments:
        raise CourseError(
            f"{table.path} has no assignment column. "
            "Create the assignment in Canvas, then export the gradebook again."
        )
    titles = {i: [match[0], match[1], match[2]] for i, match in assignments.items()}
    return _choose(table, titles, wanted)


def moodle_grade_items(table: Table) -> dict[int, list[str]]:
    """The columns of points in Moodle's gradebook, such as `Assignment: Week 1 (Real)`."""
    if all(table.column(role) is None for role in ("email", "number", "login")):
        return {}
    matches = {i: m for i, text in enumerate(table.header) if (m := _GRADE_ITEM.fullmatch(text))}
    return {
        i: [match[0], match[1], match[0].rpartition("(")[0]]
        for i, match in matches.items()
        if "".join(words(match[2])) in _POINTS
    }


def moodle_grade_item(table: Table, wanted: str | None) -> int:
    items = moodle_grade_items(table)
    # Moodle works out the course's total, in the last column, for itself.
    if _TOTAL.search(table.header[max(items)]):
        del items[max(items)]
    return _choose(table, items, wanted)


def _choose(table: Table, titles: dict[int, list[str]], wanted: str | None) -> int:
    chosen = [i for i in titles if wanted is None or words(wanted) in map(words, titles[i])]
    if len(chosen) == 1:
        return chosen[0]
    trouble = "several assignments" if chosen else "no assignment"
    called = "" if wanted is None else f" called {wanted!r}"
    choices = "".join(f"\n  {table.header[i]}" for i in chosen or titles)
    raise CourseError(f"{table.path} has {trouble}{called}. Name one with --column:{choices}")


def _holds_names(table: Table, column: int) -> bool:
    """In blind marking the status stands where the names would, and most rows share it."""
    texts = [row.text(column) for row in table.rows]
    is_varied = 2 * len(set(texts)) > len(texts) + 1 or len(texts) == 1
    return role_of(table.header[column]) is None and is_varied


def _is_maximum(table: Table, column: int) -> bool:
    values = {row.text(column) for row in table.rows}
    is_constant = len(values) == 1 and bool(re.fullmatch(r"[1-9]\d*[.,]\d\d", values.pop()))
    # When all have the same mark the grade is constant too, but the maximum follows it.
    return is_constant and not (column + 1 < len(table.header) and _is_maximum(table, column + 1))
