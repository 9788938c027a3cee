"""Leave out of a notebook the pictures that grading never looks at, which are most of its bytes."""

import codecs
from functools import cache

import msgspec

from autograder.assignments import load_assignment

_WORTH_DROPPING_BYTES = 1000
_NO_OUTPUTS = msgspec.Raw(b"[]")


class _Notebook(msgspec.Struct):
    cells: list[dict[str, msgspec.Raw]]
    """Each field stays as it is spelt in the file, so no picture is decoded."""


def without_the_courses_outputs(notebook: str, content: bytes) -> bytes:
    """Drop what the course's own experiments printed and drew, if their cells are unchanged.

    Any other output may be part of a written answer, or the saved verdict of a check.
    """
    try:
        document = msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8), type=_Notebook)
        for cell in document.cells:
            is_large = len(cell.get("outputs", _NO_OUTPUTS)) > _WORTH_DROPPING_BYTES
            if is_large and _is_an_experiment(cell, notebook):
                cell["outputs"] = _NO_OUTPUTS
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return content  # The engine's reader accepts more, such as UTF-16 and NaN.
    return msgspec.json.encode(document)


def _is_an_experiment(cell: dict[str, msgspec.Raw], notebook: str) -> bool:
    # nbgrader's id would make it the place of an answer, whatever it holds.
    if "source" not in cell or b"grade_id" in bytes(cell.get("metadata", b"")):
        return False
    source = msgspec.json.decode(cell["source"], type=str | list[str])
    return "".join(source) in _experiments(notebook)


@cache
def _experiments(notebook: str) -> set[str]:
    code = (cell for cell in load_assignment(notebook).cells if cell.kind == "code")
    return {cell.source for cell in code if not cell.grade_id and "check" not in cell.source}
