"""What docs/jupyterhub.md promises, with its own settings and commands."""

import os
import re
import shlex
import zipfile

import pytest

from autograder.course.directory import Course
from harness.notebooks import NOTEBOOK, TARGET, WRONG, answer, hand_in, points, solved
from harness.processes import ROOT, run, validate
from rlcourse._setup.linking import write_wheel
from rlcourse._setup.project import Project
from tests.support import linux_only

PAGE = (ROOT / "docs/jupyterhub.md").read_text("utf-8")
SETTINGS = re.findall(r"(?s)```python\n(.*?)```", PAGE)[0]


def as_the_course_directory(folder):
    with Course(folder).opened(create=True):
        pass


def as_the_hubs_page_says(folder):
    (folder / "nbgrader_config.py").write_text(SETTINGS)


def as_run_py_installs(folder):
    with zipfile.ZipFile(write_wheel(Project(ROOT / "pyproject.toml"), folder)) as wheel:
        (name,) = (name for name in wheel.namelist() if ".data/data/etc/jupyter/" in name)
        (folder / name.rpartition("/")[2]).write_bytes(wheel.read(name))


@pytest.mark.parametrize(
    "set_up",
    [
        as_the_course_directory,
        pytest.param(as_the_hubs_page_says, marks=pytest.mark.platforms),
        pytest.param(as_run_py_installs, marks=pytest.mark.platforms),
    ],
)
def test_validate_runs_a_notebook_that_names_a_conda_kernel(set_up, tmp_path):
    set_up(tmp_path)
    notebook = solved(**{TARGET: answer(f"return {WRONG}")})
    notebook["cells"] = [c for c in notebook["cells"] if "ready(" not in "".join(c["source"])]
    notebook["metadata"]["kernelspec"] |= {"name": "conda-base-py"}
    alone = os.environ | {"JUPYTER_NO_CONFIG": "1"}
    said = validate(hand_in(tmp_path, "me", notebook), cwd=tmp_path, env=alone)
    assert f"`{TARGET}` does not pass" in said


@linux_only
@pytest.mark.platforms
def test_a_week_as_the_page_has_it_with_a_second_submission(tmp_path):
    for name in ("etc", "exchange", "home"):
        (tmp_path / name).mkdir()
    settings = SETTINGS.replace("/srv/nbgrader", str(tmp_path))
    (tmp_path / "etc/nbgrader_config.py").write_text(settings)
    hub = {"JUPYTER_CONFIG_DIR": tmp_path / "etc", "JUPYTER_DATA_DIR": tmp_path / "data"}
    home, options = tmp_path / "home", {"env": os.environ | hub}
    week = re.findall(r"(?s)```sh\n(.*?)```", PAGE)[1]
    before, after = week.split("# Students fetch, work and submit.\n")

    def instructor(lines, folder):
        for words in map(shlex.split, lines.splitlines()):
            if words[0] == "cd":
                folder /= words[1]
            elif words[1] != "mark":  # It waits for a person.
                run(*words, cwd=folder, **options)
        return folder

    def student(step):
        run("nbgrader", step, NOTEBOOK, cwd=home, **options)

    course = instructor(before, tmp_path)
    student("fetch_assignment")
    for notebook in (solved(**{TARGET: answer(f"return {WRONG}")}), solved()):
        hand_in(home, NOTEBOOK, notebook)
        student("submit")
        instructor(after, course)
    student("fetch_feedback")
    first, second = (page.read_text("utf-8") for page in sorted(home.rglob("*.html")))
    assert f"{points() - points(TARGET):g} / 20" in first
    assert f"{points():g} / 20" in second
