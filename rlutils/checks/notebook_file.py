"""Read a notebook as a student saved it, tell which notebook it is, and what it answers."""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rlutils.errors import CourseError

MAX_NOTEBOOK_BYTES = 256 * 2**20
PLACEHOLDER = "YOUR ANSWER HERE"
"""What nbgrader leaves in the cell of a written answer."""
SET_UP_BEGINS, SET_UP_ENDS = (
    "# @title Run this first: it sets up the course",
    "# End of the set-up.",
)
"""Around the code with which a notebook for Colab brings `rlutils` along."""

_BINDING = re.compile(
    r"(?:>>> |%time +)?(?:"
    r"(?:async +)?def\s+(?P<function>\w+)"
    r"|class\s+(?P<type>\w+)"
    r"|(?:from\s+[\w.]+\s+)?import\b(?P<imported>.*)"
    r"|(?P<assigned>(?:[\w, ]++(?::[^=]{1,80})?=(?!=))++))"
)
_UNSEEN_CODE = re.compile(
    r"^[ \t]*+(?:%?run +[-\w./'\"]|exec\(|from +(?P<module>\w*+)[\w.]* +import +\*)", re.M
)
_LIBRARIES = {"numpy", "scipy", "matplotlib", "pylab", "rlutils", *sys.stdlib_module_names}
_TEXT_OR_REMARK = re.compile(r"(?s:\"\"\".*?\"\"\"|\'\'\'.*?\'\'\')|\"[^\"\n]*\"|\'[^\'\n]*\'|#.*")
_STUB = re.compile(
    r"\([^()]*\)[^:]*:(?:\s*+(?:raise NotImplementedError(?:\([^()]*\))?|pass\b|\.\.\.))*+\s*"
)


class UnreadableNotebook(CourseError):
    """The file is no notebook. The message gives the cause."""


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    grade_id: str | None = None
    attachments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    id: str = ""
    outputs: Sequence[Any] = field(default=(), compare=False, repr=False)
    stamp: str = field(default="", compare=False, repr=False)
    """The digest of what the cell held when the course handed it out."""


def read_cells(content: bytes) -> list[Cell]:
    """Unlike nbformat, accept any metadata."""
    if not content.strip():
        raise UnreadableNotebook("the file is empty")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UnreadableNotebook(_why_not_json(content, error)) from None
    cells = member(document, "cells")
    if not isinstance(cells, list):
        raise UnreadableNotebook("the file is JSON but has no list of notebook cells")
    return [parse_cell(cell) for cell in cells if isinstance(cell, dict)]


def recognise(text: str, exercises: Mapping[str, Collection[str]]) -> list[str]:
    """Name the notebooks whose exercises `text` defines or checks, the best match first."""
    mentioned = set(re.findall(r"(?:\bdef\s+|\bcheck\(\W{1,2})(\w+)", text))
    matches = {name: len(mentioned.intersection(names)) for name, names in exercises.items()}
    return sorted((name for name in matches if matches[name]), key=lambda name: -matches[name])


def answered(cells: Iterable[Cell], names: Collection[str]) -> set[str]:
    """The exercises among `names` that the code gives a meaning other than a stub.

    Nothing is run, so an answer that is wrong or cannot be parsed counts too.
    """
    found: set[str] = set()
    # Code from another file may define any exercise, unless a stub below it overrides that.
    from_elsewhere: set[str] = set()
    for source in (cell.source for cell in cells if cell.kind == "code"):
        if runs_unseen_code(source):
            from_elsewhere = set(names)
        if any(name in source for name in names):
            for name, is_stub in bindings(source):
                if is_stub:
                    from_elsewhere.discard(name)
                else:
                    found.add(name)
    return (found | from_elsewhere).intersection(names)


def bindings(source: str) -> Iterator[tuple[str, bool]]:
    """The names that code seems to bind, even if it cannot be parsed, and which are stubs."""
    for statement in _outline(source):
        if not (match := _BINDING.match(statement)):
            continue
        if match["function"]:
            yield match["function"], bool(_STUB.fullmatch(statement, match.end()))
        elif match["imported"]:
            for alias in match["imported"].split(","):
                yield from ((name, False) for name in re.findall(r"\w+", alias)[-1:])
        else:
            targets = re.sub(r":[^=]*", "", match["type"] or match["assigned"] or "")
            yield from ((name, False) for name in re.findall(r"\w+", targets))


def runs_unseen_code(source: str) -> bool:
    """Whether it has `%run`, `exec`, or `import *` from what may be the student's own file."""
    if not ("run " in source or "exec(" in source or "import *" in source):
        return False
    return any(match["module"] not in _LIBRARIES for match in _UNSEEN_CODE.finditer(source))


def _outline(source: str) -> list[str]:
    """The lines without strings and comments, joined within brackets and within a function."""
    joined: list[list[str]] = []
    brackets, function_indent = 0, None
    for line in _TEXT_OR_REMARK.sub("", source).split("\n"):
        code = line.strip()
        if not code:
            continue
        indent, defines = len(line) - len(line.lstrip()), code.startswith(("def ", "class "))
        in_function = function_indent is not None and indent > function_indent
        if in_function or (brackets > 0 and not defines):
            joined[-1].append(code)
        else:
            joined.append([code])
            brackets, function_indent = 0, indent if defines else None
        brackets += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
    return [" ".join(lines) for lines in joined]


def _why_not_json(content: bytes, error: Exception) -> str:
    if b"\n<<<<<<< " in content:
        return "the file holds an unresolved git merge conflict"
    if b'"cells"' in content[:4096] or b'"nbformat"' in content[:4096]:
        return f"the notebook's JSON is cut off or damaged ({error})"
    return "the file is not a notebook: it does not hold a notebook's JSON"


def member(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def parse_cell(cell: dict[str, Any]) -> Cell:
    source = cell.get("source") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    before, _, set_up = text.partition(SET_UP_BEGINS)
    if SET_UP_ENDS in set_up:
        text = before + set_up.partition(SET_UP_ENDS)[2]
    grade_id = member(cell, "metadata", "nbgrader", "grade_id")
    attachments, outputs = cell.get("attachments"), cell.get("outputs")
    return Cell(
        kind=str(cell.get("cell_type")),
        # JSON can spell half a surrogate pair, which no file can hold.
        source=text.encode(errors="replace").decode().replace("\r\n", "\n"),
        grade_id=grade_id if isinstance(grade_id, str) else None,
        attachments=attachments if isinstance(attachments, dict) else {},
        # Colab keeps a cell's id among its metadata.
        id=str(cell.get("id") or member(cell, "metadata", "id") or ""),
        outputs=outputs if isinstance(outputs, list) else (),
        stamp=str(member(cell, "metadata", "rlcourse", "given") or ""),
    )
