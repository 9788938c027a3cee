"""Every notebook meets the course's standard, runs, and matches its master."""

import re
from itertools import pairwise

import nbformat
import pytest

from autograder.assignments import load_assignment
from autograder.building.build import drifted
from autograder.building.executing import READER_ENVIRONMENT, execute, run_all
from autograder.building.masters import read_master
from autograder.paths import SOLUTIONS, notebook_names
from autograder.proving.proof import prove
from autograder.specification import specifications
from harness.processes import ROOT
from rlutils.paths import NOTEBOOKS

COMPARE = "<details><summary>Compare with your prediction"
QUICK = ("00", "01", "04", "05", "14")
NAMES = notebook_names()
EXERCISES = [exercise for name in NAMES for exercise in specifications(name).values()]
each_notebook = pytest.mark.parametrize("name", NAMES)
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)


def test_generated_files_match_their_masters():
    assert drifted() == []


@pytest.mark.parametrize(
    "name", [n if n.startswith(QUICK) else pytest.param(n, marks=pytest.mark.slow) for n in NAMES]
)
def test_solution_runs_and_passes_its_checks(name, monkeypatch):
    # With live sliders and games, as students run it.
    monkeypatch.setitem(READER_ENVIRONMENT, "RLCOURSE_STILL", "")
    notebook = read_master(name, specifications(name))
    execute(notebook)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    passes = [data for data in shown if data.get("text/plain", "").startswith("✓")]
    assert len(passes) == len(specifications(name))
    assert sum("image/png" in data for data in shown) >= 3


@each_notebook
def test_untouched_notebook_runs_and_says_what_is_open(name):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    run_all(notebook)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert not [
            o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
        ]
        text = "".join(output.get("data", {}).get("text/plain", "") for output in cell.outputs)
        if cell.source.startswith("check("):
            assert "is still open" in text
        elif needs := re.search(r"if ready\(([^)]+)\)", cell.source):
            graded = set(re.findall(r"\w+", needs[1])) & set(load_assignment(name).exercises)
            assert ("waits for" if graded else "shows the bug") in text


def test_a_run_keeps_its_last_output_and_prints_nothing_of_the_kernels_shutdown(capfd):
    last = "import atexit, os\natexit.register(os.write, 2, b'Traceback')\nprint('last')"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(last)])
    run_all(notebook)
    assert notebook.cells[0].outputs[0].text == "last\n"
    assert "Traceback" not in capfd.readouterr().err


@each_notebook
def test_notebook_has_every_part(name):
    assignment = load_assignment(name)
    text = "\n".join(cell.source for cell in assignment.cells)
    for part in ("**Goals.**", "**Time.**", "**Predict.**", "## Recap", "## Further reading"):
        assert part in text
    assert len(assignment.exercises) >= 5
    assert any(task.written for task in assignment.tasks)
    assert all("<details>" in task.prompt for task in assignment.tasks if not task.written)
    assert (SOLUTIONS / f"{name}.ipynb").stat().st_size < 1.5e6


@each_notebook
def test_notebook_keeps_its_answers_folded_and_ends_with_practice(name):
    cells = load_assignment(name).cells
    texts = [cell.source for cell in cells if cell.kind != "code"]
    in_view = [re.sub(r"<details>.*?</details>", "", text, flags=re.S) for text in texts]
    assert not [text for text in in_view if re.search(r"\b(slides|whiteboard)\b", text)]
    predictions = [at for at, cell in enumerate(cells) if "**Predict.**" in cell.source]
    for start, end in pairwise([*predictions, len(cells) - 1]):
        after_code = (b for a, b in pairwise(cells[start : end + 1]) if a.kind == "code")
        folds = [each for each in after_code if each.source.startswith(COMPARE)]
        assert folds, cells[start].source
    assert any(exercise.faulty for exercise in specifications(name).values())
    ending = "\n".join(cell.source for cell in cells).partition("## Challenge")[2]
    assert "challenge(" in ending.partition("## Recap")[0]


@each_exercise
def test_check_is_proven(exercise):
    assert len(exercise.mistakes) >= 4
    assert len(exercise.variants) >= 3
    proof = prove(exercise, secrets=[1001, 1002], mutant_secrets=[1003])
    assert proof.faults == []
    assert proof.mutants > proof.equivalent


def test_students_package_never_imports_the_grader():
    for path in (ROOT / "rlutils").rglob("*.py"):
        assert not re.search(r"^\s*(from|import) autograder", path.read_text("utf-8"), re.M), path
