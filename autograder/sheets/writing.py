"""Write CSV files whole or not at all, with text that a spreadsheet cannot run."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from rlutils.errors import CourseError
from rlutils.files import write_atomically


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], *, bom: bool = True
) -> None:
    """Write UTF-8. Excel needs the byte order mark; pass `bom=False` for files that programs read.

    Give numbers as numbers: the text "-1" gets an apostrophe, as any formula does.
    """
    cells = ([_cell(value) for value in row] for row in chain([header], rows))
    write_rows(path, cells, bom=bom)


def write_rows(
    path: Path, rows: Iterable[Sequence[object]], *, bom: bool, delimiter: str = ","
) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    try:
        write_atomically(path, text.getvalue().encode("utf-8-sig" if bom else "utf-8", "replace"))
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from None


def as_text(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would take for a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value.replace("\0", ""))
    return round(float(value), 6) if isinstance(value, float) else value
