"""What is read off a saved notebook and its folder, before anything runs."""

from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.assignments import load_assignment
from autograder.paths import SOLUTIONS, notebook_names
from rlutils.checks.notebook_file import Cell, answered, read_cells
from rlutils.submissions import companions

STUB = 'def f(x):\n    """Return it."""\n    # YOUR CODE HERE\n    raise NotImplementedError()'


@pytest.mark.parametrize("name", notebook_names())
def test_solutions_answer_everything_and_untouched_notebooks_nothing(name):
    assignment = load_assignment(name)
    solution = read_cells((SOLUTIONS / f"{name}.ipynb").read_bytes())
    assert answered(solution, assignment.exercises) == set(assignment.exercises)
    assert answered(assignment.cells, assignment.exercises) == set()


@pytest.mark.parametrize(
    "code",
    [
        "def f(x): return x",
        "def f(\n    x,\n):\n    return (x",
        "def f(x):\n    raise NotImplementedError()\n    return x",
        "def f(x):\n    print(x)",
        "%%time\n  def f(x):\n      return x",
        "f = lambda x: x",
        "g = f = mine",
        "f: Callable = mine",
        "if True:\n    f = mine",
        "from helper import g, f",
        "from helper import (\n    g as f,\n)",
        "from helper import *",
        "%run helper",
        "exec(open('helper.py').read())",
    ],
)
def test_what_counts_as_an_answer(code):
    assert answered([Cell("code", STUB), Cell("code", code)], ["f"]) == {"f"}
    assert answered([Cell("code", STUB), Cell("markdown", code)], ["f"]) == set()


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    pass",
        f"{STUB}\n\nprint(f(1))",
        "# def f(x): return x",
        "def ff(x): return x",
        "def g(x):\n    f = 1",
        "f == 1",
        "plot(\n    f=1,\n)",
        "from helper import f as g",
        "from numpy import *",
        f"from helper import *\n{STUB}",
    ],
)
def test_what_is_no_answer(code):
    assert answered([Cell("code", STUB), Cell("code", code)], ["f"]) == set()


def test_the_students_own_small_files_come_along(tmp_path):
    own = ["t.csv", "helpers.ipynb", "my-helpers.py", "utils/__init__.py", "data/a/b.npy"]
    left = ["rlutils/exact.py", ".venv/x.py", "env/lib/site-packages/x.py", "utils/__pycache__/x"]
    left += [".ipynb_checkpoints/mine-checkpoint.ipynb", "mine.html", "mine.ipynb"]
    for name in own + left:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "large.npy").write_bytes(bytes(companions.MAX_FILE_BYTES + 1))
    assert companions.files_beside(tmp_path / "mine.ipynb") == {n: n.encode() for n in own}


@pytest.mark.parametrize("path", ["", "../x.py", "/x.py", "a/../../x.py", "C:/x.py", "a\\..\\x"])
def test_no_path_leads_out_of_the_folder(path):
    assert not companions.comes_along(PurePosixPath(path), 1)


@given(st.lists(st.integers(0, 2 * companions.MAX_FILE_BYTES), max_size=20), st.integers(0, 1))
def test_the_totals_hold_and_data_never_crowds_out_code(sizes, many):
    sizes += [0] * (many * companions.MAX_FILES)
    files = {PurePosixPath(f"{number}.csv"): size for number, size in enumerate(sizes)}
    files[PurePosixPath("deep/down/helper.py")] = 1000
    chosen = companions.within_limits(files)
    assert PurePosixPath("deep/down/helper.py") in chosen
    assert len(chosen) <= companions.MAX_FILES
    assert sum(files[path] for path in chosen) <= companions.MAX_BYTES
