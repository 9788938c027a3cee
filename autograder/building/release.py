"""The student bundle: a zip that installs and runs alone, and holds nothing of the grader."""

import io
import json
import stat
import time
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from autograder.building.build import drifted
from autograder.paths import DOCS, PACKAGE, SOLUTIONS, notebook_names
from rlcourse._setup import pytorch
from rlcourse._setup.bundles import MANIFEST
from rlcourse._setup.project import BASE, Project
from rlutils.errors import CourseError
from rlutils.files import write_atomically
from rlutils.paths import NOTEBOOKS, course_path

_FOLDER = "rl-course"
_UNIX = 3
STUDENT_PROJECT = course_path(PACKAGE, "pyproject.student.toml")


def write_bundle(chosen: Sequence[str], out: Path) -> None:
    """Every bundle has every notebook's checks, so that earlier weeks work with its code."""
    notebooks, project = releasable(chosen), Project(STUDENT_PROJECT)
    paths = student_code()
    paths |= {f"notebooks/{name}.ipynb": NOTEBOOKS / f"{name}.ipynb" for name in notebooks}
    lists = [name for extra in (BASE, *project.extras) for name in project.lists(extra)]
    paths |= {name: project.root / name for name in [*lists, "run.py"]}
    paths |= {"pyproject.toml": STUDENT_PROJECT, "README.md": DOCS / "students.md"}
    files = {name: path.read_bytes() for name, path in paths.items()}
    # On Linux, pip would fetch 3 GB for PyTorch. A notebook that needs it says so.
    needed = sorted(project.needs(notebooks) - {pytorch.EXTRA})
    used = [name for extra in (BASE, "lab", *needed) for name in project.lists(extra)]
    files["requirements.txt"] = "".join(f"-r {name}\n" for name in used).encode()
    files[MANIFEST] = json.dumps({"made": time.time(), "files": sorted(files)}, indent=1).encode()
    write_zip(out, {f"{_FOLDER}/{name}": content for name, content in files.items()})


def releasable(chosen: Sequence[str]) -> list[str]:
    """The chosen notebooks' names, once it is certain that students would get current files."""
    notebooks = notebook_names(chosen)
    if stale := [path for path in drifted(notebooks) if path.parent != SOLUTIONS]:
        raise CourseError(f"{stale[0].name} is out of date. Run `rlcourse build` first.")
    return notebooks


def student_code() -> dict[str, Path]:
    """The files that the students' package declares, but for its notebooks."""
    root, patterns = PACKAGE.parent, Project(STUDENT_PROJECT).contents
    paths = sorted(path for pattern in patterns for path in root.glob(pattern.lstrip("/")))
    return {
        path.relative_to(root).as_posix(): path
        for path in paths
        if path.suffix != ".ipynb" and ".ipynb_checkpoints" not in path.parts
    }


def write_zip(out: Path, files: Mapping[str, bytes], executable: Collection[str] = ()) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
        for member in map(archive.getinfo, executable):
            member.create_system, member.external_attr = _UNIX, (stat.S_IFREG | 0o755) << 16
    write_atomically(out, content.getvalue())
