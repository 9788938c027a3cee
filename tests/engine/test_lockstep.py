import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from rlutils import lockstep, progress
from rlutils.errors import CourseError


def my_update():
    """Stands for a student's function; only its name is used."""


def test_results_are_stacked_as_floats():
    stack = lockstep.stacked(my_update, iter([[1, 2], (3, 4), np.array([5, 6])]), (2,))
    assert stack.dtype == float and stack.tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (None, "None"),
        ([1, np.nan], "NaN"),
        ([1, -np.inf], "infinity"),
        ([[1], [2]], r"shape \(2, 1\), where \(2,\)"),
        ({"a": 1}, "a dict"),
    ],
)
@pytest.mark.parametrize("good", [[], [[1, 2]]])
def test_a_bad_result_names_the_function(good, bad, message):
    with pytest.raises(CourseError, match=f"`my_update` returned {message}"):
        lockstep.stacked(my_update, [*good, bad], (2,))


@pytest.mark.parametrize(
    ("delay", "quiet", "shown"), [(0, "", True), (0, "1", False), (999, "", False)]
)
def test_the_bar_shows_only_on_long_work(monkeypatch, capsys, delay, quiet, shown):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_BAR", delay)
    monkeypatch.setenv("RLCOURSE_QUIET", quiet)
    assert list(progress.progress(range(3), "Training")) == [0, 1, 2]
    assert ("Training" in capsys.readouterr().err) == shown


def test_the_bar_leaves_nothing_in_a_saved_notebook(monkeypatch):
    monkeypatch.delenv("RLCOURSE_QUIET", raising=False)
    source = """from rlutils import progress
progress.SECONDS_BEFORE_BAR = 0
for _ in progress.progress(range(3), "Training"): pass"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    NotebookClient(notebook).execute()
    assert [output.data for output in notebook.cells[0].outputs] == [{}]
