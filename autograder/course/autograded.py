"""The notebook that Formgrader shows: each task, the student's answer, and the engine's finding."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.assignments import Assignment, Task, cell_metadata
from autograder.grading.results import Mark, Result
from rlutils.checks.explaining import GREEN, ORANGE, box, sentence_html
from rlutils.files import write_atomically
from rlutils.submissions.statuses import Status

# Formgrader passes text cells through Markdown and MathJax, which must find nothing to act on.
_INERT = str.maketrans({character: f"&#{ord(character)};" for character in "$\\\n\r`"})


def write_autograded(
    path: Path, assignment: Assignment, result: Result, remarks: Mapping[str, str] | None = None
) -> None:
    """`remarks` are shown above the task that they name, or at the top under the empty name."""
    write_atomically(path, json.dumps(_notebook(assignment, result, remarks or {})).encode())


def _notebook(assignment: Assignment, result: Result, remarks: Mapping[str, str]) -> dict[str, Any]:
    marks = {mark.task: mark for mark in result.marks}
    cells = _remark(remarks.get(""))
    for task in (task for task in assignment.tasks if task.name in marks):
        mark = marks[task.name]
        cells += _remark(remarks.get(task.name))
        cells += _written(task, mark) if task.written else _exercise(task, mark)
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _remark(text: str | None) -> list[dict[str, Any]]:
    return [_cell("markdown", box(sentence_html(text), ORANGE).translate(_INERT))] if text else []


def _written(task: Task, mark: Mark) -> list[dict[str, Any]]:
    html = (mark.answer or sentence_html(mark.message)).translate(_INERT)
    answer = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    graded = cell_metadata(task.name, solution=True, points=task.points)
    return [_cell("markdown", task.prompt), _cell("markdown", answer, graded)]


def _exercise(task: Task, mark: Mark) -> list[dict[str, Any]]:
    heading = next(iter(re.findall(r"^#+ .*", task.prompt, re.M)), f"### `{task.name}`")
    colour = GREEN if mark.status == Status.CORRECT else ORANGE
    finding = {
        "text/plain": mark.message,
        "text/html": box(sentence_html(mark.message) + mark.evidence, colour),
    }
    # As nbgrader spells partial credit, in case anything of its own reads this notebook.
    credit = {"text/plain": repr(float(mark.score or 0))}
    outputs = [
        {"output_type": "display_data", "data": finding, "metadata": {}},
        {"output_type": "execute_result", "data": credit, "metadata": {}, "execution_count": None},
    ]
    answer = _cell("code", mark.answer, cell_metadata(task.name, solution=True))
    check = _cell("code", f'check("{task.name}")', cell_metadata(task.grade_id, points=task.points))
    return [
        _cell("markdown", heading),
        answer | {"execution_count": None, "outputs": []},
        check | {"execution_count": None, "outputs": outputs},
    ]


def _cell(kind: str, source: str, metadata: dict[str, Any] | None = None) -> dict[str, Any]:
    return {"cell_type": kind, "source": source, "metadata": metadata or {}}
