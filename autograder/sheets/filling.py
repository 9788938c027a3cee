"""Enter marks into the instructor's own Moodle worksheet, or Moodle's or Canvas's gradebook."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.entities import Student, System, Total, WorkStatus, some
from autograder.names import squeezed
from autograder.sheets.comments import Losses, is_summary, summary
from autograder.sheets.lms_sheets import (
    PARTICIPANT,
    canvas_assignment,
    canvas_points_row,
    is_canvas_gradebook,
    moodle_grade_item,
    moodle_grade_items,
    moodle_worksheet,
)
from autograder.sheets.roster import roster_entries
from autograder.sheets.table import Row, Table, read_table
from autograder.sheets.writing import as_text, write_rows
from rlutils.errors import CourseError

_UNFINISHED = (WorkStatus.UNREADABLE, WorkStatus.PENDING)
_NO = {"no", "nein", "non", "nee", "nao"}


@dataclass(frozen=True)
class _Target:
    """Where in a sheet the marks go."""

    grade: int
    identifier: int | None = None
    maximum: float | None = None
    decimal_comma: bool = False
    delimiter: str = ","


class LmsSheet:
    def __init__(self, path: Path, column: str | None = None, out_of: float | None = None) -> None:
        self._table = read_table(path)
        self._target = _target(self._table, column)
        if out_of and self._target.maximum not in (None, out_of):
            raise CourseError(f"{path} says that it is out of {self._target.maximum:g}.")
        self.maximum = self._target.maximum or out_of
        rows = {row.line: row for row in self._table.rows}
        self._rows = {entry.student: rows[entry.line] for entry in roster_entries(self._table)}
        self.students = list(self._rows)
        self.is_worksheet = self.students[0].system is System.MOODLE
        self._comments = self._table.column("feedback") if self.is_worksheet else None

    def fill(
        self,
        totals: Mapping[Student, Sequence[Total]],
        points: Mapping[str, float],
        out: Path,
        losses: Losses,
    ) -> list[str]:
        """Copy the sheet to `out` with each row's sum of `totals`; return what needs attention."""
        if out.exists() and out.samefile(self._table.path):
            raise CourseError(f"Writing to {out} would overwrite the original. Name another file.")
        possible = sum(points.values())
        scale = self.maximum / possible if self.maximum and possible else 1
        heading = self._table.header[self._target.grade]
        meaning = f"{heading}: the sum of {', '.join(points)}, out of {possible:g}"
        messages = [meaning + ("." if scale == 1 else f", scaled to the sheet's {self.maximum:g}.")]
        if not self.maximum:
            messages.append("The sheet states no maximum. If it is another, give it with --out-of.")
        commented = []
        for student, work in totals.items():
            if message := self._enter(self._rows[student], work, scale):
                messages.append(f"{student.name or student.id} {message}")
            elif not self._comment(self._rows[student], summary(work, losses)):
                commented.append(student.name or student.id)
        if commented:
            messages.append(f"Your own comments stay, in place of a summary: {some(commented)}.")
        others = [student.name or student.id for student in self._rows if student not in totals]
        if others:
            messages.append(
                f"No submission matches these rows, which are unchanged: {'; '.join(others)}"
            )
        if self.is_worksheet:
            messages += self._rows_filled_before(out)
        self._tidy()
        cells = [self._table.header, *(row.cells for row in self._table.rows)]
        write_rows(out, cells, bom=True, delimiter=self._target.delimiter)
        return messages

    def _enter(self, row: Row, work: Sequence[Total], scale: float) -> str | None:
        """Put the mark in the row, or say why not, or why the LMS will not take it."""
        column = self._target.grade
        before = row.text(column)
        skipped = " Moodle will skip the row." if self.is_worksheet else ""
        if before.upper() == "EX":
            return "is excused in the sheet, and stays so."
        if doubtful := [total.notebook for total in work if total.status == WorkStatus.ATTENTION]:
            return f"is left unchanged: the report has a question on {', '.join(doubtful)}."
        if reasons := [f"{t.notebook} is {t.status}" for t in work if t.status in _UNFINISHED]:
            row.cells[column] = ""
            was = f" The sheet had {before}." if before.strip("-") else ""
            return f"is left blank: {', '.join(reasons)}.{was}{skipped}"
        score = round(sum(total.score or 0 for total in work) * scale, 2)
        row.cells[column] = f"{score:.2f}".replace(".", "," if self._target.decimal_comma else ".")
        if self.maximum and score > self.maximum:
            return (
                f"has {score:g} with extra credit, above the maximum of {self.maximum:g}.{skipped}"
            )
        if squeezed(row.text(self._table.column("changeable"))) in _NO:
            return "has a grade that is locked or overridden in Moodle, which will skip the row."
        return None

    def _comment(self, row: Row, text: str) -> bool:
        """Return False if the instructor's own comment is in the way."""
        if self._comments is None:
            return True
        if row.text(self._comments) and not is_summary(row.text(self._comments)):
            return False
        row.cells[self._comments] = text
        return True

    def _after_grade(self, row: Row) -> list[str]:
        """These cells change when Moodle has taken an upload."""
        columns = range(self._target.grade + 1, len(row.cells))
        return [row.cells[column] for column in columns if column != self._comments]

    def _rows_filled_before(self, out: Path) -> Iterator[str]:
        """Uploading the earlier copy has made those rows newer in Moodle than in this worksheet."""
        try:
            earlier = LmsSheet(out)
        except CourseError:
            return
        column = self._target.grade
        if earlier._table.header != self._table.header:
            return
        changed = [
            student.name or student.id
            for student, row in self._rows.items()
            if (old := earlier._rows.get(student))
            and old.text(column) not in ("", row.text(column))
            if self._after_grade(old) == self._after_grade(row)
        ]
        if changed:
            yield (
                f"{out.name} had other marks for {some(changed)}. If you uploaded it, Moodle will "
                "skip these rows: download the worksheet again, and fill that in."
            )

    def _tidy(self) -> None:
        """Restore ids that a spreadsheet reformatted, and keep names from running as formulas."""
        table, identifier = self._table, self._target.identifier
        roles = ("name", "first", "last", "group")
        names = [i for role in roles if (i := table.column(role)) is not None]
        if identifier is not None:
            for row in self._rows.values():
                row.cells[identifier] = row.key(identifier)
        for row in table.rows:
            for i in names:
                row.cells[i] = as_text(row.cells[i])


def _target(table: Table, column: str | None) -> _Target:
    if is_canvas_gradebook(table):
        grade = canvas_assignment(table, column)
        points = canvas_points_row(table)
        comma = points is not None and "," in points.text(grade)
        maximum = _maximum(table, points, grade) if points else None
        return _Target(grade, table.column("id"), maximum, comma, ";" if comma else ",")
    worksheet = moodle_worksheet(table)
    if worksheet is None and (items := moodle_grade_items(table)):
        comma = any("," in row.text(item) for row in table.rows for item in items)
        return _Target(moodle_grade_item(table, column), decimal_comma=comma)
    if worksheet is None:
        raise CourseError(
            f"{table.path} is neither a Moodle grading worksheet (Identifier, Grade, Maximum"
            " grade), Moodle's gradebook (Email address, and columns that end in `(Real)`)"
            " nor a Canvas gradebook (Student, ID, Section), or it lists no students."
        )
    if column is not None:
        raise CourseError(f"{table.path} is a Moodle worksheet, which needs no --column.")
    if table.column("scale") is not None:
        raise CourseError(f"{table.path} grades on a scale. Set the grade type to Point in Moodle.")
    students = (row for row in table.rows if PARTICIPANT.fullmatch(row.text(worksheet.identifier)))
    rows = [row for row in students if row.text(worksheet.maximum)]
    maxima = {_maximum(table, row, worksheet.maximum) for row in rows}
    if len(maxima) > 1:
        raise CourseError(f"The maximum grade differs between the rows of {table.path}.")
    comma = any("," in row.text(worksheet.maximum) for row in rows)
    return _Target(worksheet.grade, worksheet.identifier, next(iter(maxima), None), comma)


def _maximum(table: Table, row: Row, column: int | None) -> float | None:
    text = row.text(column)
    if not text:
        return None
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[,. ]\d{3})+(?=[.,]))(?:[.,](\d\d?|\d{4,}))?", text)
    if not number:
        raise table.error(row, f"cannot read the maximum grade {text!r}. Write it like 100.00.")
    return float(re.sub(r"\D", "", number[1]) + "." + (number[2] or "0"))
