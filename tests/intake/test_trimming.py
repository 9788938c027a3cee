"""What is sent to the workers lacks the course's pictures, and nothing that grading reads."""

import codecs
import json
from dataclasses import replace

import pytest

from autograder.assignments import load_assignment
from autograder.course.trimming import without_the_courses_outputs
from autograder.grading.written import mark_written
from autograder.samples.sample_class import filled_notebook
from harness.notebooks import code_cell
from rlutils.checks.notebook_file import read_cells

NAME = "05_reward_to_go"
PRINTED = [{"output_type": "stream", "name": "stdout", "text": "my own result " * 100}]


def test_only_the_outputs_of_unchanged_experiments_are_dropped():
    notebook = filled_notebook(NAME, {}, outputs=True)
    cells = notebook["cells"]
    experiment = next(cell for cell in cells if "image/png" in str(cell.get("outputs")))
    check = next(cell for cell in cells if "".join(cell["source"]).startswith("check("))
    check |= {"outputs": PRINTED, "metadata": {}}
    answer = next(cell for cell in cells if "YOUR ANSWER HERE" in str(cell["source"]))
    answer |= {"cell_type": "code", "source": experiment["source"], "outputs": PRINTED}
    changed = code_cell("".join(experiment["source"]) + "\nprint(1)") | {"outputs": PRINTED}
    cells.insert(cells.index(answer) + 1, changed)
    whole = codecs.BOM_UTF8 + json.dumps(notebook).encode()

    trimmed = without_the_courses_outputs(NAME, whole)

    assert len(trimmed) < len(whole) / 5
    assert trimmed.count(b"my own result") == 300
    before, after = read_cells(whole), read_cells(trimmed)
    assert [vars(replace(c, outputs=())) for c in after] == [
        vars(replace(c, outputs=())) for c in before
    ]
    marks = mark_written(load_assignment(NAME), after, {})
    assert marks == mark_written(load_assignment(NAME), before, {})
    assert any("my own result" in mark.answer for mark in marks.values())


@pytest.mark.parametrize(
    "content",
    [
        '{"cells": []}'.encode("utf-16"),
        b'{"cells": [{"source": "x", "outputs": [NaN]}]}',
        b'{"cells": [7]}',
        json.dumps({"cells": [{"source": [1], "outputs": PRINTED}]}).encode(),
        json.dumps({"cells": [{"source": "\ud800", "outputs": PRINTED}]}).encode(),
    ],
)
def test_an_unusual_notebook_is_sent_as_it_is(content):
    assert without_the_courses_outputs(NAME, content) == content
