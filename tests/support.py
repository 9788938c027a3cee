"""Make submissions, and run the commands as users do."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from autograder.assignments import load_assignment
from autograder.grading.engine import grade
from autograder.grading.results import Job, notebook_version
from autograder.samples.answers import solution_source
from autograder.samples.sample_class import filled_notebook
from autograder.specification import specifications

ROOT = Path(__file__).parent.parent
NOTEBOOK = "04_log_derivative_trick"
TARGET = "score_function_gradient"
QUESTION = "constant_bonus"
RIGHT = "np.tensordot(values, scores, axes=1) / len(values)"
WRONG = "np.tensordot(values, scores, axes=1)"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")


def answer(*lines):
    """The target exercise, with these lines as its body."""
    return f"def {TARGET}(scores, values):\n" + "".join(f"    {line}\n" for line in lines)


def solved(name=NOTEBOOK, **changes):
    right = {key: solution_source(exercise) for key, exercise in specifications(name).items()}
    return filled_notebook(name, right | changes)


def code_cell(source):
    empty = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "source": source, **empty}


def index_of(notebook, grade_id):
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return ids.index(grade_id)


def encoded(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()


def marks(notebook, name=NOTEBOOK, modules=None, secret=1, **options):
    job = Job(name, encoded(notebook), modules or {}, secret, notebook_version(name))
    return {mark.task: mark for mark in grade(job, **options).marks}


def lost(found, name=NOTEBOOK):
    """The exercises that did not get full marks, with what they got."""
    tasks = [task for task in load_assignment(name).tasks if not task.written]
    return {t.name: found[t.name].score for t in tasks if found[t.name].score != t.points}


def points(task=None):
    """Of one task, or of all the exercises."""
    tasks = load_assignment(NOTEBOOK).tasks
    return sum(t.points for t in tasks if (t.name == task if task else not t.written))


def hand_in(folder, student, notebook, file=f"{NOTEBOOK}.ipynb"):
    path = folder / student / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(notebook))
    return path


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def without_landlock(module, *arguments):
    """The same command, on what looks to it like a kernel that has no Landlock."""
    start = (
        "import errno, runpy, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); "
        "f.add_rule(s.ERRNO(errno.ENOSYS), 444); f.load(); "
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    return [sys.executable, "-c", start, *map(str, arguments)]


def run(module, *arguments, fails=False, **options):
    done = subprocess.run(command(module, *arguments), capture_output=True, text=True, **options)
    output = done.stdout + done.stderr
    assert bool(done.returncode) == fails, output
    assert "Traceback" not in output, output
    return output


def rlcourse(*arguments, **options):
    return run("rlcourse", *arguments, **options)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def scores(course, student):
    return {
        row["exercise"]: row for row in rows(course / "scores.csv") if row["student"] == student
    }


def copy_of_project(folder):
    """A copy that a test may edit, and the options that make commands use it."""
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("rlcourse", "autograder", "solutions", "notebooks", "docs", "requirements"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignore)
    # With its compiled kernels, which are tied to the files' times.
    shutil.copytree(ROOT / "rlutils", folder / "rlutils")
    for name in ("run.py", "pyproject*.toml", "requirements.txt", "README.md", ".gitignore"):
        for path in ROOT.glob(name):
            shutil.copy(path, folder)
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder)}}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120, page=None):
    """A browser's `page` makes no progress unless the waiting is its own."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        page.wait_for_timeout(100) if page else time.sleep(0.02)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(arguments, **options):
    """A background process, which is ended afterwards together with all that it started."""
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    process = psutil.Popen(arguments, **quiet | options)
    try:
        yield process
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
