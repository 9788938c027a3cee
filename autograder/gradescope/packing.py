"""The zip that an instructor uploads: Gradescope's two scripts, the grader, and its settings."""

import json
import secrets
from collections.abc import Sequence
from importlib.metadata import requires
from pathlib import Path

from autograder.assignments import load_assignment
from autograder.building.release import STUDENT_PROJECT, releasable, student_code, write_zip
from autograder.course.directory import Course
from autograder.gradescope.results import unfinished
from autograder.paths import PACKAGE, master_path, notebook_names
from rlcourse._setup import pytorch
from rlcourse._setup.project import Project
from rlutils.paths import NOTEBOOKS

_SCRIPTS = ("setup.sh", "run_autograder")


def write_autograder(chosen: Sequence[str], out: Path, course: Path | None) -> list[str]:
    """The hidden cases are `course`'s, or new ones. Return what to enter on Gradescope."""
    notebooks = releasable(chosen)
    # As text, since a checkout on Windows may have line endings that bash rejects.
    texts = {name: Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SCRIPTS}
    needed = [line for line in requires("rlcourse") or () if "extra ==" not in line]
    texts["requirements.txt"] = "".join(f"{line}\n" for line in needed)
    project = Project(STUDENT_PROJECT)
    if pytorch.EXTRA in project.needs(notebooks):
        texts["torch.txt"] = "".join(f"{line}\n" for line in project.requirements(pytorch.EXTRA))
    texts["settings.json"] = json.dumps({"notebooks": notebooks, "secret": _secret(course)})
    texts["unfinished.json"] = json.dumps(unfinished())
    files = {name: text.encode() for name, text in texts.items()}
    files |= {f"course/{name}": path.read_bytes() for name, path in _grader().items()}
    write_zip(out, files, executable=_SCRIPTS)
    return _outline(notebooks)


def _secret(root: Path | None) -> int:
    if root is None:
        return secrets.randbits(128)
    with Course(root).opened(create=True) as course:
        return course.secret


def _grader() -> dict[str, Path]:
    """With every notebook, so that a file is recognised just as `grade` would recognise it."""
    paths = student_code()
    for path in sorted(PACKAGE.rglob("*")):
        name = path.relative_to(PACKAGE)
        if path.suffix in (".py", ".json") and name.parts[0] not in ("solutions", "docs"):
            paths[f"autograder/{name.as_posix()}"] = path
    for notebook in notebook_names():
        load_assignment(notebook)  # Raises if it needs building.
        paths[f"solutions/{notebook}.py"] = master_path(notebook)
        paths[f"notebooks/{notebook}.ipynb"] = NOTEBOOKS / f"{notebook}.ipynb"
    return paths


def _outline(notebooks: Sequence[str]) -> list[str]:
    tasks = [(name, task) for name in notebooks for task in load_assignment(name).tasks]
    automatic = sum(task.points for _, task in tasks if not task.written)
    manual = [f"{name}: {task.name}: {task.points:g}" for name, task in tasks if task.written]
    return [
        f"Autograder points: {automatic:g}",
        *(f"Manual question {each}" for each in manual),
        "In the assignment's settings, allow 3 GB of memory or more, and 40 minutes.",
        "The zip holds the solutions and the hidden cases' secret. Keep it from students.",
    ]
