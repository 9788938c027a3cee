"""Choose the files that go with a notebook, and tell those that its code names from the rest."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from autograder.intake.files import ARCHIVES, DOCUMENTS, File, Refused
from autograder.intake.names import copy_number, title
from rlutils.submissions import companions

# Code names a file in an import, in a magic or in a string.
_NAMING = re.compile(r"""^.*\b(?:import|run|load)\b.*$|"[^"\n]*"|'[^'\n]*'""", re.M)
_ONLY_IF_NAMED = (".ipynb", *ARCHIVES, *DOCUMENTS)


@dataclass
class Neighbours:
    """By their paths from the notebook's folder."""

    named: dict[str, bytes] = field(default_factory=dict)
    unnamed: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """Named, or a document, and too large or unreadable."""


def neighbours_of(
    notebook: File,
    code: str,
    files: Iterable[File],
    read: Callable[[File], bytes],
    only_named: bool,
) -> Neighbours:
    """`code` is the notebook's. A module or notebook that it names may name further files."""
    waiting = _by_path(notebook, files)
    fitting = companions.within_limits({PurePosixPath(p): file.size for p, file in waiting.items()})
    found, allowed = Neighbours(), set(map(str, fitting))

    def take(path: str, into: dict[str, bytes]) -> bool:
        file = waiting.pop(path)
        with suppress(Refused):
            if path in allowed:
                into[path] = read(file)
        return path in into

    def note_as_left_out(path: str) -> None:
        if companions.comes_along(PurePosixPath(path), 0):
            found.left_out.append(path)

    texts = [code]
    while texts and waiting:
        names = set(re.findall(r"\*\.\w+|[\w-]+", "\n".join(_NAMING.findall(texts.pop()))))
        for path in [path for path in waiting if _is_named(path, names)]:
            if not take(path, found.named):
                note_as_left_out(path)
            elif path.endswith((".py", ".ipynb")):
                texts.append(found.named[path].decode(errors="replace"))
    if only_named:
        return found
    for path, file in list(waiting.items()):
        if PurePosixPath(path).name != file.name:
            continue  # It is a renamed file's old name, and the code does not use it.
        if not file.has_suffix(*_ONLY_IF_NAMED):
            take(path, found.unnamed)
        elif file.has_suffix(*companions.WRITINGS) and not take(path, found.unnamed):
            note_as_left_out(path)
    return found


def _is_printout(file: File, notebook: File) -> bool:
    return file.has_suffix(".pdf") and title(file.name) == title(notebook.name)


def _by_path(notebook: File, files: Iterable[File]) -> dict[str, File]:
    """The latest upload of each file in and below the notebook's folder, up to its own attempt."""
    folder, attempt = notebook.parts[:-1], notebook.submitted or datetime.max
    beside = [
        file
        for file in files
        if file.parts[: len(folder)] == folder and len(file.parts) > len(folder)
        if not file.is_folder and file.parts != notebook.parts and not _is_printout(file, notebook)
        if (file.submitted or datetime.min) <= attempt
    ]
    beside.sort(key=lambda f: (str(f.submitted), f.upload, copy_number(f.name), f.parts))
    paths = {}
    for file in beside:
        path = PurePosixPath(*file.parts[len(folder) :])
        paths[str(path)] = file
        # An LMS renames a file that is uploaded again; the notebook knows it by its old name.
        if len(path.parts) == 1 and re.search(r"(-\d+|\(\d+\))$", path.stem):
            paths[title(path.name) + path.suffix] = file
    # A zip can hold both a file and a folder of one name, which no disk can.
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents}
    return {path: file for path, file in paths.items() if path not in folders}


def _is_named(path: str, names: set[str]) -> bool:
    """By all the words of its name or of its top folder's, or by a pattern such as `*.csv`."""
    top = PurePosixPath(path.partition("/")[0])
    parts = re.findall(r"[\w-]+", top.stem)
    return (bool(parts) and names.issuperset(parts)) or f"*{top.suffix}" in names
