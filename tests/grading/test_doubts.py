"""What the grader cannot do as Jupyter did costs no mark beside it, and is never a number."""

import errno
import json
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlutils
from autograder.assignments import load_assignment
from autograder.grading import engine
from autograder.grading.results import Result, deciding_files
from autograder.paths import PACKAGE, SOLUTIONS, notebook_names
from autograder.recorder import visible_recording
from autograder.sandbox import launching, readable
from autograder.specification import specifications
from harness.notebooks import NOTEBOOK, RIGHT, TARGET, WRONG, answer, encoded, index_of, lost, marks
from rlutils.checks import limits
from rlutils.checks.notebook_file import Cell
from rlutils.errors import CourseError
from rlutils.submissions import differences, session
from rlutils.submissions.cells import split_cell
from rlutils.submissions.program import Program
from tests.grading.habits import right, with_cells, wrong
from tests.support import linux_only

pytestmark = linux_only
NESTED_QUOTES = 'print(f"{dict(a=1)["a"]}")'
uses_one = answer(f"return ONE * {RIGHT}")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.3)


BESIDE_THE_ANSWER = {
    "newer syntax": "{answer}\n" + NESTED_QUOTES,
    "newer syntax within it": "{head}    " + NESTED_QUOTES + "\n{body}",
    "a newer statement": "type Vector = list[float]\n{answer}",
    "a missing library": "import no_such as n, math\nmath.pi\n{answer}",
    "a missing name": "from math import no_such, pi\n{answer}",
    "prose": 'Here is my answer\n"""a\nb"""\n{answer}\nprint(1',
    "a failing test": "assert False\n{answer}",
    "a timed cell": "%%time\nimport no_such\n{answer}",
    "a forbidden call": "import socket; socket.socket()\n{answer}",
    "exits": "exit()\nraise KeyboardInterrupt\ninput()\n{answer}",
}


@pytest.mark.parametrize("kind", BESIDE_THE_ANSWER)
def test_one_line_does_not_decide_the_answer_beside_it(kind):
    for code, expected in ((right, {}), (wrong, {TARGET: 0})):
        head, body = code.splitlines(keepends=True)
        cell = BESIDE_THE_ANSWER[kind].replace("{answer}", code)
        cell = cell.replace("{head}", head).replace("{body}", body)
        if "within" in kind and expected and sys.version_info < (3, 12):
            expected = {TARGET: None}
        assert lost(marks(with_cells(cell))) == expected


IN_DOUBT = {
    "a missing library": (["import no_such", "ONE = no_such.one"], "no_such", True),
    "a library tried": (["try: import no_such as ONE\nexcept: ONE = None"], "no_such", True),
    "another NumPy": (["ONE = np.no_longer_there(1)"], "no_longer_there", True),
    "a file not handed in": (["ONE = np.loadtxt('../one.csv')"], "one.csv", False),
    "a script not handed in": (["%run helper.py"], "helper.py", False),
    "a shell command": (["ONE = !echo 1"], "shell commands", False),
    "a process": (["import subprocess", "ONE = subprocess.call('true') + 1"], "Permission", False),
    "typed input": (["ONE = 2", "ONE = int(input())"], "EOFError", False),
    "an error that a magic hides": (["%%capture o\nimport no_such\nONE = 1"], "no_such", True),
    "a slow cell": (["import time", "ONE = time.sleep(99) or 1"], "too long", False),
    "a slow call": (
        ["import time\nONE = np.zeros(1)\ndef fill(): time.sleep(99); ONE.fill(1)", "fill()"],
        "too long",
        False,
    ),
    "a file that a command replaces": (
        ["np.save('one.npy', 2)", "!cp new.npy one.npy", "ONE = np.load('one.npy')"],
        "`!cp new.npy one.npy`",
        False,
    ),
    "a file that a missing library writes": (
        ["import no_such\nnp.savetxt('a', [2])", "no_such.to_csv('a')", "ONE = np.loadtxt('a')"],
        "no_such",
        True,
    ),
    "a file looked for": (["import os", "ONE = 2 - os.path.exists('a')"], "which files", False),
    "a variable of the student's shell": (
        ["import os", "ONE = int(os.environ.get('ONE', 2))"],
        "which environment variables",
        False,
    ),
    "a file tried": (["try: ONE = np.load('a')\nexcept OSError: ONE = 2"], "which files", False),
    "a library tried in a function": (
        ["def one():\n    try: import no_such\n    except: return 2", "ONE = 2 or one"],
        "which libraries",
        True,
    ),
    "a library tried in a module": (
        ["%%writefile h.py\ntry: import no_such\nexcept: ONE = 2", "from h import ONE"],
        "no_such",
        True,
    ),
    "data kept on a function": (
        ["import no_such\ndef f(): pass\nf.v = [2]", "f.v.append(no_such.one)", "ONE = f.v[-1]"],
        "no_such",
        True,
    ),
}


@pytest.mark.parametrize("kind", IN_DOUBT)
def test_what_an_answer_needed_and_did_not_get_is_left_to_a_person(kind, impatient):
    before, cause, provisional = IN_DOUBT[kind]
    found = marks(with_cells(uses_one, before))
    assert lost(found) == {TARGET: None}
    assert (found[TARGET].status, found[TARGET].provisional) == ("error", provisional)
    assert cause in found[TARGET].message


def saved_as_passing(notebook):
    saved = json.loads((SOLUTIONS / f"{NOTEBOOK}.ipynb").read_bytes())
    check = f"check_{TARGET}"
    notebook["cells"][index_of(notebook, check)] = saved["cells"][index_of(saved, check)]
    return notebook


ON_ANOTHER_MACHINE = {
    "deeper calls": ("down(2000)", "def down(n): return down(n - 1) if n else 1"),
    "an older NumPy": ("np.array([1], copy=False)", ""),
    "a value from the system": (
        "ONE",
        "import sys\nONE = 1 if 'google.colab' in sys.modules else 2",
    ),
    "a line that seems unrelated": ("2", "!./repair"),
}


@pytest.mark.parametrize("kind", ON_ANOTHER_MACHINE)
def test_what_may_have_passed_on_another_machine_is_left_to_a_person(kind):
    factor, before = ON_ANOTHER_MACHINE[kind]
    notebook = with_cells(answer(f"return {factor} * {RIGHT}"), [before])
    assert lost(marks(notebook)) == {TARGET: 0}
    assert lost(marks(saved_as_passing(notebook))) == {TARGET: None}


def test_an_answer_that_was_spoilt_after_its_check_passed_has_a_number():
    for spoilt in (wrong, uses_one):
        assert lost(marks(saved_as_passing(with_cells(spoilt)))) == {TARGET: 0}


@pytest.mark.parametrize(("on_visible_inputs", "score"), [("pass", 0), ("time.sleep(0.3)", None)])
def test_a_stop_after_a_saved_pass_is_a_number_only_if_the_visible_cases_are_quick(
    monkeypatch, on_visible_inputs, score
):
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.6)
    cases = visible_recording(specifications(NOTEBOOK)[TARGET]).cases
    visible = [np.ravel(case.arguments["values"]).tolist() for case in cases]
    endless_on_others = f"while np.ravel(values).tolist() not in {visible}: pass"
    code = answer("import time", endless_on_others, on_visible_inputs, f"return {RIGHT}")
    assert lost(marks(saved_as_passing(with_cells(code)))) == {TARGET: score}


def test_an_answer_that_is_too_slow_for_the_shortcut_still_has_its_full_time(monkeypatch):
    monkeypatch.setattr(limits, "STEP_SECONDS", 1.0)
    slow_once = answer("time.sleep(WAIT.pop() if WAIT else 0)", f"return {RIGHT}")
    notebook = with_cells(slow_once, ["import time\nWAIT = [0.4]"], ["unrelated = len('abc')"])
    assert lost(marks(notebook)) == {}


def test_commands_that_change_no_file_leave_no_doubt():
    before = ["!pip install -q numpy\n!ls", "np.save('a.npy', 2)", "ONE = np.load('a.npy')"]
    assert lost(marks(with_cells(uses_one, before))) == {TARGET: 0}


def test_an_answer_without_its_check_counts_as_it_stood_in_its_cell():
    notebook = with_cells(right, after=[wrong])
    del notebook["cells"][index_of(notebook, f"check_{TARGET}")]
    assert lost(marks(notebook)) == {}


def test_the_shortcut_does_not_miss_what_setattr_spoils():
    before = ["import math\nmath.one = 1", "setattr(math, 'one', 2)"]
    assert lost(marks(with_cells(answer(f"return math.one * {RIGHT}"), before))) == {TARGET: 0}


def test_a_library_that_is_installed_later_gives_the_mark(tmp_path, monkeypatch):
    libraries = tmp_path / "site-packages"
    libraries.mkdir()
    monkeypatch.syspath_prepend(libraries)
    notebook, own_zygote = with_cells(uses_one, ["from late import ONE"]), [tmp_path / "private"]
    assert marks(notebook, private=own_zygote)[TARGET].provisional
    (libraries / "late.py").write_text("ONE = 1")
    assert lost(marks(notebook, private=own_zygote)) == {}


def test_slow_and_crashing_scratch_is_paid_for_once_and_changes_no_mark(impatient, monkeypatch):
    started, supervised = [], session.supervised
    monkeypatch.setattr(session, "supervised", lambda *a: started.append(a) or supervised(*a))
    scratch = ["import os, time", "os._exit(1)", "np.ones(10**10)", *["time.sleep(99)"] * 6]
    marks(with_cells(right))
    started.clear()
    assert lost(marks(with_cells(right, scratch))) == {}
    assert len(started) == 1
    mark = marks(with_cells(wrong, scratch))[TARGET]
    assert (mark.status, mark.score) == ("wrong", 0)
    assert mark.mistake == marks(with_cells(wrong))[TARGET].mistake != ""


def test_a_notebook_that_never_gets_to_its_end_has_no_number(monkeypatch):
    monkeypatch.setattr(session, "MOST_CHILDREN", 5)
    found = marks(with_cells(wrong, ["import os", *["os._exit(1)"] * 9]))
    assert lost(found) == {TARGET: None}


def test_what_one_answer_uses_up_does_not_cost_the_next():
    hoards = answer("while True: KEPT.append(open(np.__file__))")
    opens = "def softmax_score(probs, features, action):\n    open(np.__file__).close()\n"
    opens += "    return np.outer(np.eye(len(probs))[action] - probs, features)"
    notebook = with_cells(hoards, ["KEPT = []"], softmax_score=opens)
    assert lost(marks(notebook)).keys() == {TARGET}


def test_everything_in_rlutils_imports_and_runs_confined():
    modules = [each.name for each in pkgutil.walk_packages(rlutils.__path__, "rlutils.")]
    before = [
        *(f"import {name}" for name in modules),
        "from numba import njit\n@njit(cache=True)\ndef one(): return 1",
        "from rlutils.rollouts import Softmax, parameter_shape, rollout",
        "policy = Softmax(np.zeros(parameter_shape('rlutils/ShortCorridor-v0')))",
        "played = rollout('rlutils/ShortCorridor-v0', policy, seed=0, horizon=2)",
        "import gymnasium\nrobot = gymnasium.make('Hopper-v5')",
        f"ONE = one() * bool([played, robot, {', '.join(modules)}])",
    ]
    assert marks(with_cells(uses_one, before))[TARGET].message == "Correct."


def test_an_answer_may_rely_on_one_of_the_courses_experiments():
    experiment = "if ready('gaussian_score'):\n    ONE = len([experiments])\n    draw.no_such()"
    assert lost(marks(with_cells(uses_one, [experiment]))) == {}


@pytest.mark.parametrize("name", notebook_names())
def test_the_courses_experiments_are_off(name):
    assignment = load_assignment(name)
    set_up = next(c for c in assignment.cells if c.kind == "code" and "import numpy" in c.source)
    # Also in a notebook from before a revision, whose cells the course no longer knows.
    for handed_out in (assignment.cells, [set_up]):
        program = Program(assignment.cells, {}, assignment.exercises, handed_out)
        running = [program.statements[at] for at in program.everything()]
        calls = [each for each in running if not each.quick]
        assert not [s.code for s in calls if s.reads & {"experiments", "draw", "plots"}]
        assert not [s.code for s in running if s.binds & {"experiments", "draw", "plots"}]


def test_the_code_shown_is_the_answers_own():
    helper = "def weights(): return 1"
    cell = f"{helper}\n{answer(f'return weights() * {WRONG} + h.X')}"
    files = {"h.py": b"X = 0", "other.py": b"Y = 0"}
    shown = marks(with_cells(cell, ["import h"]), NOTEBOOK, files)[TARGET].answer
    assert helper in shown and WRONG in shown and "X = 0" in shown and "Y = 0" not in shown
    before = ["def weights(): return 2", "import h", "for n in range(2): print(weights())"]
    after = ["def weights(): return 3", f"print({TARGET}(np.ones(1), np.ones(1)))"]
    assert marks(with_cells(cell, before, after), NOTEBOOK, files)[TARGET].answer == shown


PIECES = ["def f(x):", "  return (", ")", "'''", "%%time", "%run a", "!ls \\", "x?", "@d", "else:"]
PIECES += ['f"{a["b"]}"', "if ready('f'):", "  x = 1", "\0", "\f", ">>> y", "import a, b", "é = 1"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map("\n".join))
def test_any_text_is_split_into_statements_that_parse(source):
    for statement in split_cell(source):
        assert statement.code or statement.error or statement.doubt
    program = Program([Cell("code", source)], {}, ["f"], ())
    assert set(program.shortcut()) <= set(program.everything())
    assert all(isinstance(text, str) for text in program.code_of(["f"], 0))


def test_a_machine_that_fails_a_known_answer_refuses(tmp_path, monkeypatch):
    """As on WSL, where the rules for a folder under /mnt/c used to lapse."""
    engine.self_test()
    course = Path(*rlutils.__path__)

    def all_but_the_course(private):
        return [path for path in readable.readable_paths(private) if path != course]

    monkeypatch.setattr(launching, "readable_paths", all_but_the_course)
    with pytest.raises(CourseError, match=r"known to be right fails.*Permission denied"):
        marks(with_cells(right), private=[tmp_path])


def test_a_full_temporary_folder_ends_the_run(tmp_path, monkeypatch):
    # The limit on a file's size makes writing fail, as a full disk does.
    script = (
        "import resource, signal; from autograder.grading.engine import self_test;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4)); self_test(trusted=True)"
    )
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "CourseError: Nothing can be written to the temporary folder" in done.stderr

    fills_up = with_cells(answer(f"raise OSError({errno.ENOSPC}, 'No space left on device')"))
    assert lost(marks(fills_up)) == {TARGET: None}
    usage = shutil.disk_usage(tempfile.gettempdir())
    monkeypatch.setattr(differences.shutil, "disk_usage", lambda _: usage._replace(free=0))
    with pytest.raises(CourseError, match="No space left"):
        marks(fills_up)


def test_the_fingerprint_covers_all_the_code_that_grading_loads():
    script = (
        "import json, sys; from autograder.grading.engine import Job, grade, notebook_version;"
        f"name = {NOTEBOOK!r};"
        "grade(Job(name, sys.stdin.buffer.read(), {}, 1, notebook_version(name)));"
        "print(json.dumps([getattr(m, '__file__', '') for m in list(sys.modules.values())]))"
    )
    notebook = encoded(with_cells(wrong))
    done = subprocess.run([sys.executable, "-c", script], input=notebook, capture_output=True)
    loaded = {Path(file) for file in json.loads(done.stdout) if file}
    ours = {f for f in loaded if f.is_relative_to(PACKAGE) or f.is_relative_to(*rlutils.__path__)}
    assert PACKAGE / "specification.py" in ours
    assert ours <= set(deciding_files(NOTEBOOK))


def test_a_result_stored_before_marks_could_be_provisional_still_loads():
    mark = {"task": "t", "status": "correct", "score": 1, "message": ""}
    stored = json.dumps({"notebook": NOTEBOOK, "fingerprint": "f", "marks": [mark]})
    assert Result.loads(stored).marks[0].provisional is False
