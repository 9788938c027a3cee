"""Read who works with whom."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from autograder.sheets.headers import role_of
from autograder.sheets.roster import roster_entries
from autograder.sheets.table import Row, read_rows, read_table
from rlutils.errors import CourseError

Identify = Callable[[str], str]
"""Gives the id of the person whom a cell names, or raises a CourseError."""


def read_pairs(path: Path, identify: Identify) -> list[list[str]]:
    """The file has a row for each group, or a row for each student and a `Group` column."""
    rows = read_rows(path)
    roles = [{role_of(cell) for cell in row.cells} - {None} for row in rows]
    if any("group" in each and len(each) > 1 for each in roles):
        rows = _rows_by_group(path)
    else:
        rows = _without_headings(rows, identify)
    lines: dict[str, int] = {}
    groups = []
    for row in rows:
        try:
            groups.append(list(dict.fromkeys(identify(c) for c in row.cells if c.strip())))
        except CourseError as error:
            advice = "Somebody who has handed in nothing needs a --roster."
            raise CourseError(f"{path}, line {row.line}: {error} {advice}") from None
        for student in groups[-1]:
            if lines.setdefault(student, row.line) != row.line:
                raise CourseError(f"{path}: {student} is on lines {lines[student]} and {row.line}.")
    if not any(len(group) > 1 for group in groups):
        raise CourseError(
            f"{path} pairs nobody. Give each group a row, with a member in each cell."
        )
    return groups


def _rows_by_group(path: Path) -> list[Row]:
    members = defaultdict(list)
    for entry in roster_entries(read_table(path)):
        if (student := entry.student).group:
            named = student.email or student.login or student.name or student.id
            members[student.group.casefold()].append((entry.line, named))
    return [Row(group[0][0], [named for _, named in group]) for group in members.values()]


def _without_headings(rows: list[Row], identify: Identify) -> list[Row]:
    """Drop the rows above the first student, and a first column that names the groups."""

    def is_student(cell: str) -> bool:
        try:
            return bool(cell.strip() and identify(cell))
        except CourseError:
            return "@" in cell

    first = next((at for at, row in enumerate(rows) if any(map(is_student, row.cells))), 0)
    has_labels = not any(is_student(row.cells[0]) for row in rows)
    return [Row(row.line, row.cells[1:] if has_labels else row.cells) for row in rows[first:]]
