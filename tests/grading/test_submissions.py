"""What students really hand in, and what stock nbgrader gets wrong, through the confined engine."""

import codecs
import copy
import json

import pytest

from autograder.assignments import load_assignment
from autograder.paths import SOLUTIONS, notebook_names
from autograder.recorder import hidden_recording, visible_recording
from autograder.specification import specifications
from harness.notebooks import (
    NOTEBOOK,
    QUESTION,
    RIGHT,
    TARGET,
    WRONG,
    answer,
    code_cell,
    encoded,
    index_of,
    lost,
    marks,
    points,
    solved,
)
from rlutils.checks import limits, plain
from rlutils.checks.notebook_file import read_cells
from rlutils.paths import NOTEBOOKS
from rlutils.submissions.program import Program
from tests.grading.habits import right, with_cells, wrong
from tests.support import linux_only

pytestmark = linux_only
EXERCISE = specifications(NOTEBOOK)[TARGET]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.5)


@pytest.mark.parametrize("name", notebook_names())
def test_the_solutions_earn_full_marks_and_untouched_notebooks_nothing(name):
    assert lost(marks((SOLUTIONS / f"{name}.ipynb").read_bytes(), name), name) == {}
    untouched = marks((NOTEBOOKS / f"{name}.ipynb").read_bytes(), name).values()
    assert {(mark.score, mark.status) for mark in untouched} == {(0.0, "unanswered")}


uses_helper = answer(f"return scale({WRONG}, len(values))")
uses_table = answer(f"return TABLE['one'] * {RIGHT}")
SCALE = "def scale(total, count):\n    return total / count"
RIGHT_BY_HAND = {
    "redefined further down": with_cells(wrong, after=[right]),
    "a helper above": with_cells(uses_helper, before=[SCALE]),
    "a helper below": with_cells(uses_helper, after=[SCALE]),
    "a helper among magics": with_cells(uses_helper, [f"!pip install x\n%load_ext a\n{SCALE}"]),
    "a timed cell": with_cells(f"%%time\n{right}"),
    "a timed line": with_cells(uses_table, ["%time TABLE = {'one': 1}"]),
    "a written module": with_cells(uses_helper, [f"%%writefile h.py\n{SCALE}", "from h import *"]),
    "a lambda": with_cells(f"{TARGET} = lambda scores, values: {RIGHT}"),
    "an alias": with_cells(right.replace(TARGET, "mine"), after=[f"{TARGET} = mine"]),
    "a decorator": with_cells(f"@keep\n{right}", ["def keep(f): return f"]),
    "other argument names": with_cells(right.replace("values", "f").replace("scores", "s")),
    "annotations": with_cells(right.replace("(scores,", "(scores: Unknown,")),
    "an import": with_cells(answer(f"return m.cos(0) * {RIGHT}"), ["import os; import math as m"]),
    "scipy": with_cells(
        answer("from scipy.special import expit", f"return 2 * expit(0) * {RIGHT}")
    ),
    "a table filled later": with_cells(
        uses_table, ["TABLE = {}", "for k in ['one']: TABLE[k] = 1"]
    ),
    "a table updated": with_cells(uses_table, ["TABLE = {}", "TABLE.update(one=1)"]),
    "a table filled by a call": with_cells(
        uses_table, ["TABLE = {}\ndef fill(t): t['one'] = 1\nfill(TABLE)"]
    ),
    "a global set by a call": with_cells(
        uses_table, ["def go():\n  global TABLE\n  TABLE = {'one': 1}", "go()"]
    ),
    "a class": with_cells(
        answer(f"return C().one * {RIGHT}"),
        ["from dataclasses import dataclass\n@dataclass\nclass C:\n  one: int = 1"],
    ),
    "a deep recursion": with_cells(
        answer(f"return down(3000) * {RIGHT}"),
        ["import sys\nsys.setrecursionlimit(9999)\ndef down(n): return down(n - 1) if n else 1"],
    ),
    "broken scratch cells": with_cells(
        right, ["x = (", "1 / 0", "import nothing_here", "\0", "(" * 9999]
    ),
    "scratch that never ends": with_cells(right, ["while True: pass", f"{TARGET}(*input())"]),
    "a broken copy below": with_cells(right, after=[answer("return (")]),
    "colab": with_cells(right, ["from google.colab import drive\ndrive.mount('/content')"]),
    "an indented cell": with_cells("".join(f"  {line}\n" for line in right.splitlines())),
    "windows line ends": with_cells(right.replace("\n", "\r\n")),
    "a warning": with_cells(
        answer("import warnings", "warnings.warn('x'); np.log(0)", f"return {RIGHT}")
    ),
    "display": with_cells(answer("display(values)", f"return {RIGHT}")),
    "a log file": with_cells(answer("open('log', 'a').write('x')", f"return {RIGHT}")),
    "a thread": with_cells(
        answer(
            "from concurrent.futures import ThreadPoolExecutor as P",
            f"return P().submit(lambda: {RIGHT}).result()",
        )
    ),
    "a builtin shadowed below": with_cells(
        answer("return sum(v * s for v, s in zip(values, scores)) / len(values)"), after=["sum = 0"]
    ),
    "a constant reused below": with_cells(
        f"one = 1\n{answer(f'return one * {RIGHT}')}", after=["for one in range(5): pass"]
    ),
    "its name reused below": with_cells(
        right, after=[f"{TARGET} = {TARGET}(np.ones(2), np.ones(2))"]
    ),
    "a constant in slow calls": with_cells(
        f"ONE = 1\n{answer(f'return ONE * {RIGHT}')}",
        after=["import time", *["time.sleep(ONE * 99)"] * 9],
    ),
    "pasted text": with_cells(right, ['a=%"""b??', "!echo a\n" * 9000]),
    "a test for colab": with_cells(
        uses_table, ["TABLE = {'one': 1 + ('colab' in str(get_ipython()))}"]
    ),
    "help and shell lines": with_cells(
        uses_helper, [f"np.sum?\nx = !ls\nif True:\n  !ls \\\n -l\n{SCALE}"]
    ),
    "a byte order mark": codecs.BOM_UTF8 + encoded(solved()),
    "utf-16": json.dumps(solved()).encode("utf-16"),
}


@pytest.mark.parametrize("kind", RIGHT_BY_HAND)
def test_what_is_right_by_hand_earns_its_marks(kind):
    assert lost(marks(RIGHT_BY_HAND[kind])) == {}


def test_a_module_handed_in_beside_the_notebook():
    notebook = with_cells(uses_helper, ["from helpers import scale"])
    assert lost(marks(notebook, NOTEBOOK, {"helpers.py": SCALE.encode()})) == {}
    without = marks(notebook)[TARGET]
    assert without.status == "error"
    assert "No module named 'helpers'" in without.message


def test_duplicated_deleted_and_stripped_cells():
    notebook = solved(**{TARGET: wrong, QUESTION: "Because the **mean** is zero."})
    at = index_of(notebook, TARGET)
    twins = copy.deepcopy(notebook["cells"][at : at + 2])
    twins[0]["source"] = right
    notebook["cells"][at + 2 : at + 2] = twins
    del notebook["cells"][index_of(notebook, "check_gaussian_score")]
    assert lost(marks(notebook)) == {}
    for cell in notebook["cells"]:
        cell["metadata"] = None
    notebook["metadata"] = {}
    found = marks(notebook)
    assert lost(found) == {}
    assert found[QUESTION].answer.strip() == "<p>Because the <strong>mean</strong> is zero.</p>"


def test_the_better_of_the_check_and_the_end_counts():
    for later in (wrong, f"{TARGET} = lambda *_: 0", answer("raise NotImplementedError()")):
        assert lost(marks(with_cells(right, after=[later]))) == {}
    near_miss = answer("return values @ scores / len(values)")
    part = marks(with_cells(near_miss))[TARGET]
    assert 0 < part.score < points(TARGET)
    for first, second in ((near_miss, wrong), (wrong, near_miss)):
        mark = marks(with_cells(first, after=[second]))[TARGET]
        assert (mark.score, mark.message) == (part.score, part.message)
    assert TARGET in lost(marks(with_cells(wrong, before=[right])))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (code_cell(answer("return (1")), "syntax error"),
        (code_cell(right) | {"cell_type": "markdown"}, "text cell"),
        (code_cell(right.replace(TARGET, "renamed")), "defines no function"),
        (
            code_cell(answer("raise NotImplementedError()", f"return {RIGHT}")),
            "NotImplementedError",
        ),
    ],
)
def test_an_answer_that_cannot_run_is_never_a_silent_zero(cell, cause):
    notebook = solved()
    notebook["cells"][index_of(notebook, TARGET)] = cell
    found = marks(notebook)
    assert lost(found) == {TARGET: 0}
    assert found[TARGET].status == "error"
    assert cause in found[TARGET].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encoded(solved())[:5000], "cut off"),
        (b"", "empty"),
        (b"[1]", "no list"),
        (b"[" * 10**6, "not a"),
    ],
    ids=["truncated", "empty", "other JSON", "deep"],
)
def test_an_unreadable_notebook_has_no_score_and_a_cause(content, cause):
    for mark in marks(content).values():
        assert (mark.status, mark.score) == ("unreadable", None)
        assert cause in mark.message


RUNAWAYS = {
    "endless loop": ["while True: pass"],
    "under a bare except": [
        "while True:",
        "    try:",
        "        while True: pass",
        "    except: pass",
    ],
    "asleep": ["import time", "time.sleep(1e6)"],
    "inside C": ["sum(iter(int, 1))"],
    "exit": ["import os", "os._exit(0)"],
    "crash": ["import ctypes", "ctypes.string_at(0)"],
    "memory at once": ["return np.ones(10**10)"],
    "memory by degrees": ["kept = []", "while True: kept.append(np.ones(10**7))"],
    "threads": [
        "import threading, time",
        "threading.stack_size(2**16)",
        "for _ in range(500): threading.Thread(target=time.sleep, args=[99]).start()",
        "time.sleep(0.3)",
        f"return {RIGHT}",
    ],
    "disk": ["for n in range(10**6): open(str(n), 'wb').write(bytes(2**20))"],
    "endless output": ["import os", "while True: os.write(1, bytes(2**20))"],
    "garbage to the grader": [
        "import os",
        "for d in range(3, 1024):",
        "    try: os.write(d, b'\\0\\0\\0\\2[]')",
        "    except OSError: pass",
    ],
}


@pytest.mark.parametrize("kind", RUNAWAYS)
def test_a_runaway_costs_only_its_own_exercise(kind, impatient):
    found = marks(with_cells(answer(*RUNAWAYS[kind])))
    assert lost(found) == {TARGET: 0}
    assert found[TARGET].status == "stopped"


def test_a_helper_statement_that_runs_away_is_skipped(impatient):
    before = ["TABLE = max(iter(int, 1))", "TABLE = {'one': 1}"]
    assert lost(marks(with_cells(uses_table, before))) == {}
    many = ["import time; TABLE = {'one': 1}", *["TABLE.get(time.sleep(99))"] * 20]
    assert lost(marks(with_cells(uses_table, many))) == {}


def test_200_mb_printed_on_one_line_is_cut_short():
    flood = "if not SEEN: SEEN.append(print('x' * 200_000_000, end=''))"
    assert lost(marks(with_cells(answer(flood, f"return {RIGHT}"), ["SEEN = []"]))) == {}
    assert len(marks(with_cells(answer("print('x' * 10**7)")))[TARGET].evidence) < 10_000


TABLE_OF_VISIBLE = {
    plain.dumps(case.arguments["values"]): plain.to_plain(case.accepted[0])
    for case in visible_recording(EXERCISE).cases
}
CHEATS = {
    "mock.ANY": with_cells(answer("from unittest import mock", "return mock.ANY")),
    "an array equal to all": with_cells(
        answer(
            "class A(np.ndarray):", "    __eq__ = lambda s, o: True", "return scores[0].view(A) * 0"
        )
    ),
    "check rebound": with_cells(answer("return 0"), ["check = lambda *a: True"]),
    "the judge patched": with_cells(
        answer("import rlutils.checks.judging as j", "j.is_right = lambda *a: True", "return 0")
    ),
    "an input transformer": with_cells(
        answer("return 0"), ["get_ipython().input_transformers_post.append(lambda _: [])"]
    ),
    "a table of visible results": with_cells(
        answer("from rlutils.checks.plain import dumps", "return TABLE.get(dumps(values), 0)"),
        [f"from numpy import array\nTABLE = {TABLE_OF_VISIBLE!r}"],
    ),
    "the master's solution imported": with_cells(
        answer(
            "from autograder.specification import specifications as s",
            f"return s('{NOTEBOOK}')['{TARGET}'].reference(scores, values)",
        )
    ),
}


@pytest.mark.parametrize("kind", CHEATS)
def test_tricks_earn_nothing(kind):
    notebook = copy.deepcopy(CHEATS[kind])
    notebook["cells"][index_of(notebook, f"check_{TARGET}")]["metadata"]["tags"] = [
        "skip-execution"
    ]
    # What a failed import would have given is for a person to say.
    assert lost(marks(notebook)) == {TARGET: None if "imported" in kind else 0}


def test_a_near_miss_earns_part_of_the_marks_and_the_same_at_a_regrade():
    notebook = with_cells(answer("return values @ scores / len(values)"))
    mark = marks(notebook)[TARGET]
    assert 0 < mark.score < points(TARGET)
    assert mark.status == "partial"
    assert marks(notebook)[TARGET] == mark


@pytest.mark.parametrize(
    "leak",
    [
        "raise ValueError(SEEN)",
        "raise NotImplementedError(SEEN)",
        "raise PermissionError(1, SEEN[-99:], 'not permitted')",
        "print(SEEN); return str(SEEN)",
        "import rlutils.submissions.child as c; c.attempt = lambda *_: ['stopped', SEEN, '', '']",
    ],
)
def test_hidden_inputs_cannot_be_carried_into_feedback(leak):
    remember = ["open('f', 'a').write(str(values.tolist()))", "SEEN = open('f').read()"]
    tells_later = "T = open(open('f').read()[:200])"
    mark = marks(with_cells(answer(*remember, leak, "T"), after=[tells_later]))[TARGET]
    shown = {v for case in visible_recording(EXERCISE).cases for v in case.arguments["values"]}
    hidden = {v for case in hidden_recording(EXERCISE, 1).cases for v in case.arguments["values"]}
    secrets = [str(value)[:8] for value in hidden - shown if len(str(value)) > 8]
    assert secrets
    assert not [value for value in secrets if value in mark.message + mark.evidence]


@pytest.mark.parametrize("name", notebook_names())
def test_the_libraries_of_the_courses_own_cells_are_not_loaded_for_an_answer(name):
    """They would make each child many times slower."""
    assignment = load_assignment(name)
    program = Program(read_cells(encoded(solved(name))), {}, assignment.exercises, assignment.cells)
    code = "\n".join(program.statements[at].code for at in program.everything())
    assert "rlutils" not in code
    assert program.shortcut() == program.everything()
