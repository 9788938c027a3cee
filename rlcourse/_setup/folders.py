"""Which folder holds a student's work."""

import os
from pathlib import Path

DEFAULT = Path("my-notebooks")


def work_folder(given: str | Path | None) -> Path:
    """Unless one is given or is here, a new bundle carries on where the last one was used."""
    if given:
        return Path(given)
    if not DEFAULT.is_dir() and (note := _note()) and note.exists():
        last = Path(os.fsdecode(note.read_bytes()))
        return last if last.is_dir() else DEFAULT
    return DEFAULT


def remember(folder: Path) -> None:
    if note := _note():
        note.write_bytes(os.fsencode(folder.resolve()))


def split_folder(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The arguments of `lab`: its folder, if one is given, and Jupyter's options."""
    if arguments and not arguments[0].startswith("-"):
        return arguments[0], arguments[1:]
    return None, arguments


def _note() -> Path | None:
    """Only the copy that bundles share has one."""
    course = Path(__file__).parents[2]
    return course / "last-folder.txt" if (course / "made.json").exists() else None
