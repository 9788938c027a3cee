"""Marks and feedback beside stock nbgrader, on the same submissions without their experiments.

With RLCOURSE_BASELINE=PATH, also beside another checkout of the course.
"""

import json
import os
import random
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from autograder.paths import SOLUTIONS
from autograder.samples.answers import solution_source
from autograder.samples.sample_class import filled_notebook, sample_answers
from autograder.specification import specifications
from benchmarks.timing import Row, python
from harness.notebooks import hand_in, rows

ALL_RIGHT, SAMPLED, STUDENTS, WHOLE_CLASS = 200, 50, 100, 300
NOTEBOOK = "04_log_derivative_trick"
FILE = f"{NOTEBOOK}.ipynb"


def without_experiments(notebook: dict[str, Any]) -> dict[str, Any]:
    """Keep the text, the answers, the checks, and only the imports that those need."""
    setup, *others = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    setup["source"] = "import numpy as np\n\nfrom rlutils import check"
    cut = [cell for cell in others if "nbgrader" not in cell["metadata"]]
    return notebook | {"cells": [cell for cell in notebook["cells"] if cell not in cut]}


def write_class(folder: Path, size: int, answers: Callable[[], dict[str, str]]) -> Path:
    for number in range(size):
        # Identical files would be graded only once.
        own = {task: f"{text}\n# {number}" for task, text in answers().items()}
        notebook = without_experiments(filled_notebook(NOTEBOOK, own))
        hand_in(folder / f"s{number:03}", NOTEBOOK, notebook, FILE)
    return folder


def first_of(submitted: Path, count: int, folder: Path) -> Path:
    for student in sorted(submitted.iterdir())[:count]:
        shutil.copytree(student, folder / student.name)
    return folder


def stock(submitted: Path) -> tuple[float, int]:
    """The seconds for a `submitted/` folder, and how many answers pass."""
    root = submitted.parent
    solution = without_experiments(json.loads((SOLUTIONS / FILE).read_bytes()))
    hand_in(root / "source", NOTEBOOK, solution, FILE)
    python("-m", "nbgrader", "generate_assignment", NOTEBOOK, cwd=root)
    steps = ("autograde", "generate_feedback")
    seconds = sum(python("-m", "nbgrader", step, NOTEBOOK, cwd=root).seconds for step in steps)
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as book:
        submissions = book.notebook_submissions(NOTEBOOK, NOTEBOOK)
        return seconds, sum(bool(grade.auto_score) for each in submissions for grade in each.grades)


def ours(submitted: Path, checkout: str | None = None) -> tuple[float, int]:
    """The median of three runs. Python takes the packages in its working folder first."""
    seconds = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as scratch:
            course = Path(scratch, "course")
            arguments = "-m", "rlcourse", "grade", submitted, "--course", course
            seconds.append(python(*arguments, cwd=checkout).seconds)
            correct = sum(row["status"] == "correct" for row in rows(course / "scores.csv"))
    return statistics.median(seconds), correct


def beside_stock(work: str, submitted: Path, theirs: tuple[float, str], target: int) -> Row:
    seconds, correct = ours(submitted)
    return (
        work,
        f"{seconds:.1f} s ({correct} answers pass)",
        f"stock nbgrader: {theirs[0]:.0f} s ({theirs[1]})",
        f"{theirs[0] / seconds:.0f}× (target {target}×)",
    )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        root, rng = Path(scratch), random.Random(0)
        solutions = {name: solution_source(e) for name, e in specifications(NOTEBOOK).items()}
        right = write_class(root / "right", ALL_RIGHT, lambda: solutions)
        seconds, _ = stock(first_of(right, SAMPLED, root / "sample" / "submitted"))
        scaled = seconds * ALL_RIGHT / SAMPLED, f"scaled up from the first {SAMPLED}"
        yield beside_stock(f"marks and feedback for {ALL_RIGHT} right notebooks", right, scaled, 60)

        whole = write_class(
            root / "whole", WHOLE_CLASS, lambda: sample_answers(NOTEBOOK, rng, 0.75)
        )
        some = first_of(whole, STUDENTS, root / "some" / "submitted")
        seconds, passed = stock(some)
        work = f"the same for {STUDENTS}, with a quarter of their answers wrong"
        yield beside_stock(work, some, (seconds, f"{passed} pass"), 40)
        scaled = seconds * WHOLE_CLASS / STUDENTS, f"scaled up from the first {STUDENTS}"
        yield beside_stock(f"the same for {WHOLE_CLASS}", whole, scaled, 40)

        if checkout := os.environ.get("RLCOURSE_BASELINE"):
            for work, submitted in (("all right", right), ("a quarter wrong", whole)):
                (now, _), (before, _) = ours(submitted), ours(submitted, checkout)
                yield work, f"{now:.1f} s", f"{checkout}: {before:.1f} s", f"{before / now:.2f}×"
