"""What docs/jupyterhub.md promises beyond the exchange's round trip in test_course.py."""

import os
import re
import zipfile

import pytest

from autograder.course.directory import Course
from rlcourse._setup.linking import write_wheel
from rlcourse._setup.project import Project
from tests.support import ROOT, TARGET, WRONG, answer, hand_in, run, solved


def as_the_course_directory(folder):
    with Course(folder).opened(create=True):
        pass


def as_the_hubs_page_says(folder):
    page = (ROOT / "docs/jupyterhub.md").read_text("utf-8")
    (folder / "nbgrader_config.py").write_text(re.findall(r"(?s)```python\n(.*?)```", page)[0])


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
    said = run("nbgrader", "validate", hand_in(tmp_path, "me", notebook), cwd=tmp_path, env=alone)
    assert f"`{TARGET}` does not pass" in said
