"""The student bundle: a zip that installs and runs alone, and holds nothing of the grader."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from autograder.building.build import drifted
from autograder.paths import DOCS, PACKAGE, notebook_names
from rlutils.checks.recordings import RECORDED
from rlutils.errors import CourseError
from rlutils.files import write_atomically
from rlutils.paths import NOTEBOOKS, course_path

_FOLDER = "rl-course"
_STUDENT_COMMANDS = ("__init__", "__main__", "student", "training")
_GRADER_ONLY = {
    "babel",
    "beautifulsoup4",
    "filelock",
    "jupytext",
    "latex2mathml",
    "mistune",
    "msgspec",
    "nbclassic",
    "nbgrader",
    "nh3",
    "openpyxl",
    "pyseccomp",
    "sqlalchemy",
}
_PYPROJECT = """\
[build-system]
requires = ["hatchling", "hatch-requirements-txt"]
build-backend = "hatchling.build"

[project]
name = "rlcourse-student"
version = "{version}"
requires-python = "{python}"
dynamic = ["dependencies"]
optional-dependencies = {{ dask = ["dask[distributed]"] }}
scripts = {{ rlcourse = "rlcourse.__main__:main" }}

[tool.hatch.metadata.hooks.requirements_txt]
files = ["requirements.txt"]

[tool.hatch.build.targets.wheel]
only-include = ["rlcourse", "rlutils", "notebooks"]
dev-mode-dirs = ["."]
sources = {{ notebooks = "rlutils/notebooks" }}
"""


def write_bundle(chosen: Sequence[str], out: Path) -> None:
    notebooks = notebook_names(chosen)
    if stale := [path for path in drifted(notebooks) if path.parent.name != "solutions"]:
        raise CourseError(f"{stale[0].name} is out of date. Run `rlcourse build` first.")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in _files(notebooks):
            archive.writestr(f"{_FOLDER}/{name}", path.read_bytes())
        package = metadata.metadata("rlcourse")
        project = _PYPROJECT.format(version=package["Version"], python=package["Requires-Python"])
        archive.writestr(f"{_FOLDER}/pyproject.toml", project)
        archive.writestr(f"{_FOLDER}/requirements.txt", "".join(_requirements()))
    write_atomically(out, content.getvalue())


def _files(notebooks: list[str]) -> Iterator[tuple[str, Path]]:
    """Listed by what belongs in the bundle, so that a stray file can never slip into it."""
    root = PACKAGE.parent
    code = [path for kind in ("py", "xml") for path in (root / "rlutils").rglob(f"*.{kind}")]
    code += [root / "rlcourse" / f"{name}.py" for name in _STUDENT_COMMANDS]
    code += [path for name in notebooks for path in (RECORDED / name).glob("*.json")]
    for path in sorted(code):
        if ".ipynb_checkpoints" not in path.parts:
            yield path.relative_to(root).as_posix(), path
    yield from ((f"notebooks/{name}.ipynb", NOTEBOOKS / f"{name}.ipynb") for name in notebooks)
    yield "run.py", course_path(PACKAGE, "run.py")
    yield "README.md", DOCS / "students.md"


def _requirements() -> Iterator[str]:
    for requirement in metadata.requires("rlcourse") or ():
        if (
            "extra ==" not in requirement
            and re.split(r"[^\w-]", requirement)[0] not in _GRADER_ONLY
        ):
            yield f"{requirement}\n"
