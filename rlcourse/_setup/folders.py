"""Which folder holds a student's work."""

import os
from pathlib import Path

from rlcourse._setup.bundles import RECORD

DEFAULT = Path("my-notebooks")
_THIS_COURSE = Path(__file__).parents[2]


def work_folder(given: str | None, course: Path = _THIS_COURSE) -> Path:
    """Unless one is given or is here, a new bundle carries on where the last one was used."""
    if given:
        return Path(given)
    if not DEFAULT.is_dir() and (note := _note(course)) and note.exists():
        last = Path(os.fsdecode(note.read_bytes()))
        return last if last.is_dir() else DEFAULT
    return DEFAULT


def remember(folder: Path) -> None:
    if note := _note(_THIS_COURSE):
        note.write_bytes(os.fsencode(folder.resolve()))


def split_folder(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The arguments of `lab`: its folder, if one is given, and Jupyter's options."""
    if arguments and not arguments[0].startswith("-"):
        return arguments[0], arguments[1:]
    return None, arguments


def _note(course: Path) -> Path | None:
    """Only the copy that bundles share has one."""
    return course / "last-folder.txt" if (course / RECORD).exists() else None
