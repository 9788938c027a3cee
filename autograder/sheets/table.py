"""Read a table as a spreadsheet saved it."""

import csv
import io
import re
import zipfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autograder.sheets.headers import role_of
from rlutils.errors import CourseError

MAX_SHEET_BYTES = 32 * 2**20
_MAX_UNPACKED_BYTES = 256 * 2**20
_HEADER_WITHIN = 30


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def text(self, column: int | None) -> str:
        return "" if column is None else " ".join(self.cells[column].split())

    def key(self, column: int | None) -> str:
        """Read an id, which a spreadsheet may have taken for a number."""
        text = self.text(column).removeprefix("'")
        if re.fullmatch(r"[1-9]\d{0,2}([,. '’]\d{3})+([.,]0{1,2})?", text):
            return re.sub(r"[.,]0{1,2}$|\D", "", text)
        return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]

    def column(self, role: str) -> int | None:
        return next((i for i, name in enumerate(self.header) if role_of(name) == role), None)

    def error(self, row: Row, message: str) -> CourseError:
        return CourseError(f"{self.path}, line {row.line}: {message}")


def read_rows(path: Path) -> list[Row]:
    """Return the rows that hold anything."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_SHEET_BYTES:
        raise CourseError(f"{path} is larger than the limit of {MAX_SHEET_BYTES // 2**20} MiB.")
    rows = _workbook_rows(path, content) if content[:4] == b"PK\3\4" else _csv_rows(path, content)
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    if not rows:
        raise CourseError(f"{path} is empty.")
    return rows


def read_table(path: Path) -> Table:
    """Find the header, and return the rows below it, each as wide as the header."""
    rows = read_rows(path)
    heading = max(rows[:_HEADER_WITHIN], key=lambda row: _likeness_to_header(row.cells))
    header = [cell.strip() for cell in heading.cells]
    table = Table(path, header, [])
    for row in rows[rows.index(heading) + 1 :]:
        if any(map(str.strip, row.cells[len(header) :])):
            raise table.error(row, "there are more cells than headings. Quote cells with commas.")
        cells = (row.cells + [""] * len(header))[: len(header)]
        if cells != heading.cells:
            table.rows.append(Row(row.line, cells))
    filled = [i for i, name in enumerate(header) if name or any(r.text(i) for r in table.rows)]
    rows = [Row(row.line, [row.cells[i] for i in filled]) for row in table.rows]
    return Table(path, [header[i] for i in filled], rows)


def _likeness_to_header(cells: list[str]) -> tuple[int, int]:
    """How many known headings the cells hold, then how many are filled."""
    return len({role_of(cell) for cell in cells} - {None}), sum(map(bool, map(str.strip, cells)))


def _csv_rows(path: Path, content: bytes) -> list[Row]:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise CourseError(f"{path} is not a CSV or .xlsx file. Save it as CSV UTF-8.")
    lines = io.StringIO(text, newline="").readlines()

    def best_header(delimiter: str) -> tuple[int, int]:
        starts = (line[:10_000] for line in islice(filter(str.strip, lines), _HEADER_WITHIN))
        rows = (next(csv.reader([start], delimiter=delimiter)) for start in starts)
        return max(map(_likeness_to_header, rows), default=(0, 0))

    delimiter = max(",;\t|", key=best_header)
    padded = f'{delimiter} "' in text
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise CourseError(f"{path}, line {line}: check the quotation marks ({error}).") from None
    return rows


def _workbook_rows(path: Path, content: bytes) -> list[Row]:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {_MAX_UNPACKED_BYTES // 2**20} MiB")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = []
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()
            sheets.append(
                [
                    Row(line, ["" if value is None else str(value) for value in values])
                    for line, values in enumerate(sheet.values, 1)
                    if values
                ]
            )
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise CourseError(f"Cannot read {path} as .xlsx ({error}). Save it as CSV UTF-8.") from None

    def best_header(rows: list[Row]) -> tuple[int, int]:
        return max((_likeness_to_header(r.cells) for r in rows[:_HEADER_WITHIN]), default=(0, 0))

    return max(sheets, key=best_header, default=[])
