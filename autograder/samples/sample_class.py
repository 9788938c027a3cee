"""A class of generated students, with the catalogue's mistakes and the usual mess."""

import codecs
import json
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from autograder.assignments import load_assignment
from autograder.entities import Student
from autograder.paths import SOLUTIONS, notebook_names
from autograder.samples.answers import catalogued_source, solution_source
from autograder.samples.packing import pack, pack_sheet
from autograder.specification import Exercise, specifications
from rlutils.errors import CourseError
from rlutils.paths import NOTEBOOKS
from rlutils.progress import progress

_WRITTEN = "A generated answer, with a formula: $\\mathbb{E}[\\nabla \\log \\pi_\\theta] = 0$."
_SHARE_COPIED = 0.04
"""Of the right answers, those that are the published solution."""
_SCRATCH = (
    "%matplotlib inline\nprint('trying something')",
    "x = np.arange(3\n",
    "undefined_name + 1",
)


def write_sample_class(
    folder: Path, size: int, chosen: Sequence[str], lms: str, seed: int, *, outputs: bool = False
) -> tuple[Path, Path | None]:
    """Return the download and, if the LMS has one, the sheet that its grades go into."""
    notebooks, download = notebook_names(chosen), folder / f"{lms}-download.zip"
    sheet = folder / f"{lms}-grades.csv" if lms in ("moodle", "canvas") else None
    if download.exists() or (sheet and sheet.exists()):
        raise CourseError(f"{folder} already holds a {lms} download. Choose another folder.")
    students = [
        Student(f"s{n:04}", name=f"Student {n:03}", lms_user_id=str(1000 + n))
        for n in range(1, size + 1)
    ]
    pack(lms, _hand_ins(students, notebooks, random.Random(seed), outputs), download)
    if sheet:
        pack_sheet(lms, students, sheet, sum(load_assignment(name).points for name in notebooks))
    return download, sheet


def filled_notebook(name: str, answers: Mapping[str, str], outputs: bool = False) -> dict[str, Any]:
    """The student notebook with `answers` in its answer cells, and pictures if `outputs`."""
    notebook = json.loads(_text(NOTEBOOKS, name))
    executed = json.loads(_text(SOLUTIONS, name))["cells"] if outputs else notebook["cells"]
    # A solution has no closing cell.
    for cell, twin in zip(notebook["cells"], executed, strict=False):
        task = cell["metadata"].get("nbgrader", {}).get("grade_id")
        cell["source"] = answers.get(task, cell["source"])
        if "outputs" in cell:
            cell["outputs"] = twin["outputs"]
    return notebook


def sample_answers(name: str, rng: random.Random, skill: float) -> dict[str, str]:
    answers, exercises = {}, specifications(name)
    for task in load_assignment(name).tasks:
        if rng.random() > 0.25 * (1 - skill):
            answers[task.name] = (
                _WRITTEN if task.written else _code(exercises[task.name], rng, skill)
            )
    return answers


@cache
def _text(folder: Path, name: str) -> bytes:
    return (folder / f"{name}.ipynb").read_bytes()


def _code(exercise: Exercise, rng: random.Random, skill: float) -> str:
    luck = rng.random()
    if luck < 0.001:
        return f"def {exercise.name}(*arguments):\n    while True:\n        pass"
    if luck > skill and exercise.mistakes:
        # Some mistakes are far more common than others.
        weights = [1 / rank for rank in range(1, len(exercise.mistakes) + 1)]
        answer = rng.choices(exercise.mistakes, weights)[0].answer
    elif exercise.variants and rng.random() > _SHARE_COPIED:
        answer = rng.choice(exercise.variants)
    else:
        return solution_source(exercise)
    return catalogued_source(exercise, answer) or solution_source(exercise)


def _hand_ins(
    students: list[Student], notebooks: list[str], rng: random.Random, outputs: bool
) -> Iterator[tuple[Student, str, bytes]]:
    for student in progress(students, "Generating"):
        skill = rng.uniform(0.5, 1.0)
        for name in notebooks:
            notebook = filled_notebook(name, sample_answers(name, rng, skill), outputs)
            yield student, *_messy(name, notebook, rng)


def _messy(name: str, notebook: dict[str, Any], rng: random.Random) -> tuple[str, bytes]:
    if rng.random() < 0.3:
        scratch: dict[str, Any] = {"cell_type": "code", "metadata": {}, "outputs": []}
        notebook["cells"].insert(
            2, scratch | {"execution_count": None, "source": rng.choice(_SCRATCH)}
        )
    if rng.random() < 0.1:
        for cell in notebook["cells"]:
            cell["metadata"] = {}
    content = json.dumps(notebook, indent=1).encode()
    if rng.random() < 0.05:
        content = codecs.BOM_UTF8 + content
    if rng.random() < 0.01:
        content = content[: len(content) // 2]
    file_names = [f"{name}.ipynb", f"{name} (1).ipynb", f"week{name[:2]}.ipynb"]
    return rng.choices(file_names, weights=[8, 1, 1])[0], content
