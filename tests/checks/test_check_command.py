"""`rlcourse check`."""

import sys
from contextlib import suppress

import psutil
import pytest

from harness.notebooks import QUESTION, RIGHT, TARGET, WRONG, answer, hand_in, solved
from harness.processes import rlcourse, validate, wait_until
from rlutils.submissions.self_check import check_notebook
from tests.grading.habits import with_cells


def test_a_solved_notebook_passes_under_any_name(tmp_path):
    hand_in(tmp_path, "me", solved(), "x.ipynb")
    hand_in(tmp_path, "me", b"what macOS leaves on a memory stick", "._x.ipynb")
    assert "5 of 5 exercises pass" in rlcourse("check", tmp_path / "me")


def test_it_sees_the_notebooks_folder_and_lists_the_written_answers(tmp_path):
    uses_files = "import utils.one\n%run two\n" + answer(
        f"return utils.one.ONE * TWO / 2 * {RIGHT}"
    )
    path = hand_in(tmp_path, "me", solved(**{TARGET: uses_files, QUESTION: "It cancels."}))
    hand_in(tmp_path, "me", b"ONE = 1", "utils/one.py")
    script = hand_in(tmp_path, "me", b"TWO = 2; open('two.py', 'w')", "two.py")
    lines = [line.split() for line in rlcourse("check", path).splitlines()]
    assert ["written", QUESTION, "It", "cancels."] in lines
    assert [line[0] for line in lines].count("empty") == 1
    assert script.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="the workers are forked")
def test_workers_that_a_scratch_cell_leaves_behind_are_ended(tmp_path):
    pid = tmp_path / "pid"
    forks = (
        f"if not (worker := os.fork()): time.sleep(999)\nopen({str(pid)!r}, 'w').write(str(worker))"
    )
    notebook = with_cells(answer("os._exit(0)"), ["import os, time", forks])
    findings, _ = check_notebook(hand_in(tmp_path, "me", notebook))
    assert findings[TARGET].status == "stopped"
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(pid.read_text()))
        wait_until(lambda: worker.status() == psutil.STATUS_ZOMBIE)


def test_each_kind_of_failure_is_reported_and_the_rest_is_checked(tmp_path):
    hand_in(tmp_path, "me", solved(**{TARGET: answer(f"return {WRONG}")}), "a.ipynb")
    hand_in(tmp_path, "me", solved(**{TARGET: answer(f"return {RIGHT} + deleted")}), "b.ipynb")
    hand_in(tmp_path, "me", solved(**{TARGET: answer("import os", "os._exit(0)")}), "c.ipynb")
    hand_in(tmp_path, "me", solved(**{TARGET: answer("return (1")}), "d.ipynb")
    hand_in(tmp_path, "me", b'{"cells": [', "e.ipynb")
    output = rlcourse("check", tmp_path / "me", fails=True)
    assert output.count("4 of 5 exercises pass") == 4
    for cause in ("'deleted' is not defined", "crashed", "syntax error", "cut off"):
        assert cause in output


def test_nbgraders_validate_button_tells_the_truth(tmp_path):
    def said_of(last):
        notebook = solved(**{TARGET: answer(last)})
        notebook["cells"] = [c for c in notebook["cells"] if "ready(" not in "".join(c["source"])]
        return validate(hand_in(tmp_path, "me", notebook), cwd=tmp_path)

    assert f"`{TARGET}` does not pass" in said_of(f"return {WRONG}")
    assert "does not pass" not in said_of(f"return {RIGHT}")
