"""Which of the files beside a notebook come along with it, for `check` and `grade` alike."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

MAX_FILE_BYTES = 4 * 2**20
MAX_BYTES = 16 * 2**20
MAX_FILES = 500
MAX_DEPTH = 8
_MOST_FOLDERS_SEARCHED = 2000
WRITINGS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".heic")
"""These may hold written answers, which only a person can read."""
_CODE = (".py", ".ipy")
# The course's own packages, environments and caches. Hidden folders stay behind too.
_FOLDERS_LEFT = {
    "rlutils",
    "rlcourse",
    "autograder",
    "venv",
    "site-packages",
    "dist-packages",
    "conda-meta",
    "node_modules",
    "__pycache__",
    "__macosx",
    "ars-runs",
}
_FILES_LEFT = {"thumbs.db", "desktop.ini", "pyvenv.cfg"}
_SUFFIXES_LEFT = {".pyc", ".nbi", ".nbc", ".so", ".dll", ".pyd", ".exe", ".html", ".htm"}


def comes_along(relative_path: PurePosixPath, size: int) -> bool:
    """Whether a file, named from the notebook's folder, may be one that the notebook uses."""
    *folders, name = relative_path.parts or ("",)
    return (
        size <= MAX_FILE_BYTES
        and len(folders) <= MAX_DEPTH
        and all(map(_is_own_folder, folders))
        and _is_plain_name(name)
        and name.casefold() not in _FILES_LEFT
        and relative_path.suffix.casefold() not in _SUFFIXES_LEFT
    )


def within_limits(sizes: Mapping[PurePosixPath, int]) -> list[PurePosixPath]:
    """The files that come along and fit the totals: code first, then the nearest and smallest."""

    def precedence(path: PurePosixPath) -> tuple[object, ...]:
        is_writing = path.suffix.casefold() in WRITINGS
        return path.suffix not in _CODE, is_writing, len(path.parts), sizes[path], path

    chosen, room = [], MAX_BYTES
    for path in sorted((path for path in sizes if comes_along(path, sizes[path])), key=precedence):
        if sizes[path] <= room:
            chosen.append(path)
            room -= sizes[path]
    return chosen[:MAX_FILES]


def files_beside(notebook: Path) -> dict[str, bytes]:
    """Read the files that come along with a notebook on this disk. Links are not followed."""
    sizes = dict(_sizes(notebook.parent))
    sizes.pop(PurePosixPath(notebook.name), None)
    files = {}
    for path in within_limits(sizes):
        with suppress(OSError):
            files[str(path)] = (notebook.parent / path).read_bytes()
    return files


def _sizes(root: Path) -> Iterator[tuple[PurePosixPath, int]]:
    # Nearest first, and not for ever: a notebook may lie in a home folder.
    folders = [PurePosixPath()]
    for folder in folders:
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                path = folder / entry.name
                if entry.is_file(follow_symlinks=False):
                    yield path, entry.stat().st_size
                elif (
                    entry.is_dir(follow_symlinks=False)
                    and _is_own_folder(entry.name)
                    and len(folders) < _MOST_FOLDERS_SEARCHED
                ):
                    folders.append(path)


def _is_own_folder(name: str) -> bool:
    return _is_plain_name(name) and name.casefold() not in _FOLDERS_LEFT


def _is_plain_name(name: str) -> bool:
    """Neither hidden, nor a way out of its folder on any system."""
    return bool(name) and not name.startswith(".") and not set(name) & set("/\\:\0")
