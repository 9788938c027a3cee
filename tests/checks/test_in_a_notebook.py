"""What `check` and `ready` do about the things that happen to a new student."""

import re

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from autograder.paths import master_path, notebook_names
from autograder.samples.answers import solution_source
from autograder.specification import specifications
from harness.notebooks import RIGHT, TARGET, answer
from rlutils import check, ready
from rlutils.checks import limits
from rlutils.errors import CourseError

SOLVED = {n: solution_source(e) for n, e in specifications("01_stochastic_policies").items()}
OPEN = "raise NotImplementedError()"


def run(source, capsys):
    exec(compile(source, "<cell>", "exec"), {"np": np, "check": check, "ready": ready})
    return capsys.readouterr().out


def test_an_answer_that_calls_an_open_one_says_which(capsys):
    source = f"def softmax(x):\n    {OPEN}\n" + answer("return softmax(values)")
    said = run(source + f"check('{TARGET}')", capsys)
    assert "calls `softmax`, which is still open" in said
    assert "replace" not in said


def test_what_an_open_answer_prints_is_shown(capsys):
    said = run(answer("print('rows:', len(values))", OPEN) + f"check('{TARGET}')", capsys)
    assert "is still open" in said
    assert "rows: 2" in said


def test_an_interruption_shows_what_was_printed_and_no_frames(capsys):
    with pytest.raises(CourseError) as stop:
        run(answer("print('so far')", "raise KeyboardInterrupt") + f"check('{TARGET}')", capsys)
    assert stop.value._render_traceback_() == ["Interrupted."]
    assert re.search("was interrupted.*\n.*so far", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("seconds", "warning"),
    [
        (0.01, ""),
        (limits.STEP_SECONDS + 0.5, "took 5.5 s on one input"),
        (limits.STEP_SECONDS - 1, "would take 84 s on all the grader's inputs"),
    ],
)
def test_a_slow_answer_is_warned_of_the_graders_limits(seconds, warning, monkeypatch, capsys):
    clock = iter(np.arange(999) * seconds)
    monkeypatch.setattr(limits, "monotonic", lambda: next(clock))
    said = run(answer(f"return {RIGHT}") + f"check('{TARGET}')", capsys)
    assert "passes all" in said
    assert warning in said
    assert ("earns no marks" in said) == bool(warning)


def test_a_greedy_answer_is_warned_of_the_memory_limit(monkeypatch, capsys):
    peaks = iter([0, 2 * limits.MEMORY_BYTES])
    monkeypatch.setattr(limits, "_peak_memory", lambda: next(peaks))
    assert "used 3.0 GB" in run(answer(f"return {RIGHT}") + f"check('{TARGET}')", capsys)


@pytest.mark.parametrize(
    ("notebook", "line", "needs"),
    [
        ("00", "play(env, drive, seed)", "`def play …`"),
        ("05", "draw.races(", "`def estimate_with_full_return …`"),
        ("05", "draw.horizon_sweep(", "`def estimate_with_gamma_t …`"),
        ("06", "draw.spreads(", "`helped = …`"),
        ("07", "draw.play(", "`def train_network …`, in “6"),
        ("09", "draw.harmless(", "`churns = …`"),
        ("10", "draw.best_networks(", "`networks = …`"),
    ],
)
def test_an_experiment_run_out_of_turn_names_the_cell_that_it_needs(notebook, line, needs, capsys):
    (name,) = notebook_names([notebook])
    cells = re.split(r"(?m)^# %%.*\n", master_path(name).read_text("utf-8"))
    namespace = {each.name: each.reference for each in specifications(name).values()}
    exec(next(cell for cell in cells if cell.startswith("import ")), namespace)
    exec(next(cell for cell in cells if line in cell), namespace)
    assert f"First run the cell that holds {needs}" in capsys.readouterr().out


@pytest.mark.parametrize("names", ["", f"'{TARGET}'"])
def test_a_name_of_the_students_own_is_left_to_python(names, capsys):
    with pytest.raises(NameError, match="my_throw"):
        run(answer(f"return {RIGHT}") + f"if ready({names}):\n    my_throw.mine()", capsys)


def test_experiments_in_a_kernel_ration_printing_and_stop_only_themselves():
    chatty = SOLVED["softmax"].replace("    return", "    print(logits)\n    return")
    sources = [
        "import numpy as np\nfrom rlutils import check, ready\n"
        "from rlutils.experiments import stochastic_policies as experiments",
        chatty,
        "if ready('softmax'):\n    for _ in range(5000): softmax(np.ones(2))\n    print('done')",
        "for _ in range(50): softmax(np.ones(2))",
        SOLVED["epsilon_greedy"].replace("+= 1 - epsilon", "= 1 - epsilon"),
        "if ready('epsilon_greedy'):\n"
        "    experiments.action_probabilities(epsilon_greedy, np.arange(3.0), 0.5)",
        "check('softmax')",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    NotebookClient(notebook, kernel_name="python3").execute()  # It raises where Run All stops.
    texts = [
        "".join(o.get("text") or o.data["text/plain"] for o in cell.outputs)
        for cell in notebook.cells
    ]
    assert texts[2].count("[1. 1.]") == 10
    assert "done" in texts[2]
    assert "calls `softmax` many times" in texts[2]
    assert texts[3].count("[1. 1.]") == 50
    assert "The experiment stopped. Your `epsilon_greedy`" in texts[5]
    assert "passes all" in texts[6]
