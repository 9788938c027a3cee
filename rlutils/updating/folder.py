"""A student's folder of notebooks: what it lacks, and what is out of date."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path

from rlutils.checks.notebook_file import member, read_cells, recognise
from rlutils.checks.recordings import recorded_exercises
from rlutils.errors import CourseError
from rlutils.files import write_atomically
from rlutils.paths import NOTEBOOKS
from rlutils.updating.editions import Json, edition
from rlutils.updating.merging import merged

COPIES = "before-update"


@dataclass(frozen=True)
class Outdated:
    path: Path
    content: bytes
    original: Json

    def update(self) -> Path:
        """Return where the old file is kept."""
        notebook = merged(json.loads(self.content), self.original)
        text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
        copy = self._keep_copy()
        if self.path.read_bytes() != self.content:
            raise CourseError("it has just been saved. Close it in Jupyter, and update again")
        # Half a surrogate pair is written as JSON's escape for it.
        write_atomically(self.path.resolve(), text.encode(errors="backslashreplace"))
        return copy

    def _keep_copy(self) -> Path:
        folder, stem = self.path.parent / COPIES, f"{self.path.stem} {date.today()}"
        names = (f"{stem}.ipynb" if n == 1 else f"{stem} ({n}).ipynb" for n in count(1))
        copy = next(folder / name for name in names if not (folder / name).exists())
        write_atomically(copy, self.content)
        return copy


def add_missing(folder: Path) -> list[Path]:
    """Copy the notebooks that the folder lacks into it."""
    folder.mkdir(parents=True, exist_ok=True)
    added = []
    for original in sorted(NOTEBOOKS.glob("*.ipynb")):
        with suppress(FileExistsError), (folder / original.name).open("xb") as copy:
            copy.write(original.read_bytes())
            added.append(folder / original.name)
    return added


def outdated(path: Path) -> Outdated | None:
    """None also for a notebook that is not the course's. An unreadable one is a CourseError."""
    content = path.read_bytes()
    text = "\n".join(cell.source for cell in read_cells(content))
    notebook = json.loads(content)
    name = member(notebook, "metadata", "rlcourse", "notebook")
    if name is None and path.stem in recognise(text, recorded_exercises()):
        name = path.stem
    source = next((each for each in NOTEBOOKS.glob("*.ipynb") if each.stem == name), None)
    original = json.loads(source.read_bytes()) if source else {}
    if edition(original) in (None, edition(notebook)) or _is_a_solution(path):
        return None
    if not all(isinstance(cell, dict) for cell in notebook["cells"]):
        raise CourseError("one of its cells is damaged")
    return Outdated(path, content, original)


def _is_a_solution(path: Path) -> bool:
    """An instructor's, which lies beside its master."""
    master = path.with_suffix(".py")
    return master.is_file() and b"### BEGIN SOLUTION" in master.read_bytes()


def is_outdated(path: Path) -> bool:
    with suppress(CourseError, OSError):
        return outdated(path) is not None
    return False


def notebooks_in(folder: Path) -> list[Path]:
    """macOS leaves a hidden `._` file beside each one on a memory stick."""
    return sorted(path for path in folder.glob("[!.]*.ipynb") if path.is_file())
