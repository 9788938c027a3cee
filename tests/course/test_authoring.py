"""An instructor makes the course their own, by the steps in the manual."""

import json
import re
import textwrap

import pytest

from autograder import paths
from autograder.building import build, masters
from autograder.building.site.front_page import with_path
from autograder.proving.proof import prove
from autograder.specification import Case, Exercise, specifications
from harness.notebooks import (
    NOTEBOOK,
    QUESTION,
    TARGET,
    code_cell,
    encoded,
    hand_in,
    scores,
    solved,
)
from harness.processes import ROOT, copy_of_project, rlcourse
from rlutils.checks.trials import Trial
from rlutils.errors import CourseError
from tests.support import linux_only
from tests.term.classroom import Classroom


def append(path, text):
    path.write_text(path.read_text("utf-8") + "\n\n" + text, "utf-8")


@linux_only
def test_adding_an_exercise_changing_points_and_leaving_a_notebook_out(tmp_path):
    project, inbox, course = tmp_path / "project", tmp_path / "inbox", tmp_path / "course"
    here = copy_of_project(project)
    # Each build would otherwise look through all of them.
    for master in (project / "solutions").glob("*.py"):
        if not master.name.startswith(("04", "05")):
            master.unlink()
    work = solved("05_reward_to_go")
    work["cells"].append(
        code_cell("def effective_horizon(n, g): return sum(g**t for t in range(n + 1))")
    )
    hand_in(inbox, "ada", work, "05.ipynb")
    hand_in(inbox, "ada", solved(), "04.ipynb")
    hand_in(inbox, "bo", solved(), "04.ipynb")
    rlcourse("grade", inbox, "--course", course, **here)

    manual = (ROOT / "docs" / "authoring.md").read_text("utf-8")
    steps = manual.partition("## Add an exercise")[2].partition("\n## ")[0]
    cells, specification = map(textwrap.dedent, re.findall(r"```python\n(.*?) *```", steps, re.S))
    master = project / "solutions" / "05_reward_to_go.py"
    append(master, cells)
    append(project / "autograder" / "exercises" / "reward_to_go.py", specification)
    assert "rlcourse build" in rlcourse("grade", "--course", course, fails=True, **here)
    assert "05_reward_to_go.ipynb" in rlcourse("build", "05", "--check", fails=True, **here)
    for line in re.search(r"```sh\n(.*?) *```", steps, re.S)[1].splitlines():
        rlcourse(*line.split()[1:], **here)
    assert "not up to date" in rlcourse("export", "--course", course, fails=True, **here)
    assert "graded: 1. Unchanged: 2." in rlcourse("grade", "--course", course, **here)
    assert scores(course, "ada")["effective_horizon"]["message"].startswith("One step too many.")

    master.write_text(
        re.sub(r"(`rewards_to_go` \()\d+", r"\g<1>7", master.read_text("utf-8")), "utf-8"
    )
    (project / "solutions" / f"{NOTEBOOK}.py").unlink()
    rlcourse("build", **here)
    rlcourse("grade", "--course", course, **here)
    assert not (project / "notebooks" / f"{NOTEBOOK}.ipynb").exists()
    assert scores(course, "ada")["rewards_to_go"]["score"] == "7.0"
    assert TARGET not in scores(course, "ada")


@linux_only
def test_adding_a_notebook(tmp_path, monkeypatch):
    here = copy_of_project(project := tmp_path / "project")
    manual = (ROOT / "docs" / "authoring.md").read_text("utf-8")
    steps = manual.partition("## Add a notebook")[2].partition("\n## ")[0]
    master, specification = map(textwrap.dedent, re.findall(r"```python\n(.*?) *```", steps, re.S))
    (project / "solutions/20_entropy.py").write_text(master, "utf-8")
    assert "write autograder/exercises/entropy.py" in rlcourse("build", "20", fails=True, **here)
    path = project / "autograder/exercises/entropy.py"
    path.write_text(specification.replace("import numpy as np", ""), "utf-8")
    assert re.search(r"entropy.py, line 9: NameError", rlcourse("build", "20", fails=True, **here))
    path.write_text(specification, "utf-8")
    for line in re.search(r"```sh\n(.*?) *```", steps, re.S)[1].splitlines():
        rlcourse(*line.split()[1:], **here)
    work = json.loads((project / "notebooks/20_entropy.ipynb").read_bytes())
    work["cells"].append(code_cell("def entropy_in_bits(p): return -p @ np.log(p)"))
    hand_in(tmp_path / "in", "ada", work, "20_entropy.ipynb")
    rlcourse("grade", tmp_path / "in", "--course", tmp_path / "course", **here)
    assert scores(tmp_path / "course", "ada")["entropy_in_bits"]["message"].startswith("Nats.")
    monkeypatch.setattr(paths, "SOLUTIONS", project / "solutions")
    core, electives = with_path("{core}|{electives}", [NOTEBOOK, "20_entropy"]).split("|")
    assert "The gradient of an expectation" in core
    assert "How undecided a policy is. *After 1.*" in electives


def test_a_notebook_needs_an_exercise(tmp_path, monkeypatch):
    (tmp_path / "20_reading.py").write_text("# %% [markdown]\n# # Only text")
    monkeypatch.setattr(paths, "SOLUTIONS", tmp_path)
    with pytest.raises(CourseError, match="needs an exercise with points"):
        masters.read_master("20_reading", specified=[])


def test_files_without_a_master_are_stale_whichever_notebook_is_built(tmp_path, monkeypatch):
    left_over = hand_in(tmp_path, "notebooks", solved(), "20_renumbered.ipynb")
    monkeypatch.setattr(build, "NOTEBOOKS", left_over.parent)
    monkeypatch.setattr(build, "recorded_exercises", lambda: [left_over.stem])
    assert left_over in build.drifted(["04"])


def test_building_never_overwrites_work_done_in_a_generated_notebook(tmp_path, monkeypatch):
    work = hand_in(tmp_path, "notebooks", solved())
    monkeypatch.setattr(build, "NOTEBOOKS", work.parent)
    with pytest.raises(CourseError, match="Somebody has worked in"):
        list(build.build(["04"]))
    assert work.read_bytes() == encoded(solved())


@pytest.mark.parametrize("folder", ["NOTEBOOKS", "SOLUTIONS"])
def test_a_merge_conflict_in_a_generated_notebook_is_named(tmp_path, monkeypatch, folder):
    (tmp_path / f"{NOTEBOOK}.ipynb").write_text("<<<<<<< HEAD\n{}")
    monkeypatch.setattr(build, folder, tmp_path)
    with pytest.raises(CourseError, match=f"{NOTEBOOK}.ipynb is damaged"):
        list(build.build(["04"]))


@pytest.mark.parametrize(
    ("old", "new", "cell", "advice"),
    [
        ("    ### END SOLUTION\n", "", "def gaussian_score", "END SOLUTION"),
        ("### BEGIN SOLUTION", "# begin solution", "def gaussian_score", "BEGIN SOLUTION"),
        ("`gaussian_score` (3 points", "`gaussian_score` (", "def gaussian_score", "points"),
        ('check("gaussian_score")', "pass", "def gaussian_score", 'check("gaussian_score")'),
        ('check("gaussian_score")', 'check("gausian")', "gausian", "no answer cell"),
        ("def gaussian_score(", "def normal_score(", "def normal_score", "no specification"),
        ("def gaussian_score(", "def gaussian_score((", "def gaussian_score", "line"),
        ('answer="constant_bonus"', 'answer="missing_logarithm"', "Model answer", "twice"),
        ('summary="The gradient', "summary=The gradient", "The log-derivative", "some text"),
        (' answer="constant_bonus"', "", "Model answer", "answer="),
    ],
)
def test_a_mistake_in_a_master_names_the_cell(tmp_path, monkeypatch, old, new, cell, advice):
    specified, text = specifications(NOTEBOOK), paths.master_path(NOTEBOOK).read_text("utf-8")
    assert old in text
    (tmp_path / f"{NOTEBOOK}.py").write_text(text.replace(old, new, 1), "utf-8")
    monkeypatch.setattr(paths, "SOLUTIONS", tmp_path)
    with pytest.raises(CourseError, match=rf"cell \d+ \(.*{cell}.*{re.escape(advice)}"):
        masters.read_master(NOTEBOOK, specified)


@linux_only
def test_the_proof_finds_weak_cases():
    def one_sample(rng):
        yield Case("one sample", scores=rng.normal(size=(1, 3)), values=rng.normal(size=1))

    weak = Exercise(TARGET, NOTEBOOK, one_sample, Trial, 2e-4, 3)
    weak.mistake("no mean", "")(lambda scores, values: values @ scores)
    weak.variant(lambda scores, values: scores)
    faults = "\n".join(prove(weak, [0], [0]).faults)
    assert "'no mean' gets full marks" in faults
    assert "variant 1 fails" in faults
    assert "survives 1 of 1" in faults


@linux_only
def test_marks_outlast_a_reworded_and_a_renamed_question_and_a_task_may_have_no_points(tmp_path):
    room, here = Classroom(tmp_path), copy_of_project(tmp_path / "project")
    hand_in(tmp_path / "in", "ada", solved(**{QUESTION: "The mean score is zero."}))
    rlcourse("grade", tmp_path / "in", "--course", room.course, **here)
    room.mark("ada", 1.5, comment="Say why.")
    master = tmp_path / "project" / "solutions" / f"{NOTEBOOK}.py"
    text = master.read_text("utf-8").replace(f'answer="{QUESTION}"', 'answer="renamed"')
    text = text.replace(f"`{TARGET}` (2 points", f"`{TARGET}` (0 points")
    reworded = re.sub(r"(A bonus that changes nothing.*\n#\n# )\w+", r"\1Now", text)
    assert reworded != text
    master.write_text(reworded, "utf-8")
    rlcourse("build", "04", **here)
    said = rlcourse("grade", "--course", room.course, **here)
    assert f"17.5 → 15.5, since the grader or the notebook has changed: `{TARGET}` 2 → 0" in said
    assert room.item("ada", "renamed") == ("1.5", "marked")
    assert room.item("ada", TARGET) == ("0.0", "correct")
    assert "Say why." in room.page("ada")
