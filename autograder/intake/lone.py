"""One notebook that is graded alone: whose it is, and which files go with it."""

import os
from collections.abc import Collection
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from autograder.entities import System
from autograder.intake import gradescope, limits, lms
from autograder.intake.files import File, Refused, disk_file, list_folder, name_of
from autograder.intake.layouts import LMS_DEPTH, Sorter, is_named_for_students
from autograder.intake.levels import level_of
from autograder.intake.names import stem, title
from autograder.intake.piles import Pile, lms_piles, nbgrader_pile, plain_pile
from autograder.intake.timestamps import TIMESTAMP


def lone_pile(notebook: Path, sorter: Sorter, skip: Collection[Path]) -> Pile:
    pile, named_by = _from_an_lms(notebook, sorter) or _from_its_path(notebook, sorter)
    if not pile.files:
        return pile
    folders = [
        path for path in notebook.parent.iterdir() if path.is_dir() and not path.is_symlink()
    ]
    beside = list(list_folder(notebook.parent, skip=set(folders)))
    is_from_lms = pile.student.system is not System.NONE
    if is_from_lms and named_by == notebook:
        # The whole class's files lie in this folder, each under its student's name.
        level = level_of(beside)
        piles = lms_piles(level, sorter.labels(level))
        theirs = (each for each in piles if each.student.id == pile.student.id)
        pile.neighbours = [file for each in theirs for file in each.files]
    else:
        files = beside + _files_in(folders, pile.files[0].read(limits.FILE_BYTES), skip)
        above = pile.files[0].parts[:-1]
        pile.neighbours = [replace(file, parts=above + file.parts) for file in files]
        pile.is_among_others = not is_from_lms
    return pile


def _files_in(folders: list[Path], notebook: bytes, skip: Collection[Path]) -> list[File]:
    """The notebook may lie in a home folder, so the folders that it names are listed first."""
    visible = [path for path in folders if path not in skip and not path.name.startswith(".")]
    visible.sort(key=lambda path: os.fsencode(path.name) not in notebook)
    listings = (list_folder(path, skip, (path.name,)) for path in visible)
    return list(islice(chain.from_iterable(listings), limits.NEIGHBOURS))


def _from_an_lms(notebook: Path, sorter: Sorter) -> tuple[Pile, Path] | None:
    """Its pile, and the file or folder whose name says whose it is."""
    if pile := _from_blackboard(notebook, sorter):
        return pile, notebook
    for path in (path for path in (notebook, *notebook.parents[:LMS_DEPTH]) if path.name):
        if path.with_name(gradescope.METADATA).is_file():
            raise Refused("it lies in an export of Gradescope's, so name the whole export")
        parts = (name_of(path),) if path == notebook else (name_of(path), notebook.name)
        level = level_of([disk_file(notebook, parts)])
        for pile in lms_piles(level, sorter.labels(level)):
            is_certain = path == notebook or pile.student.system is System.MOODLE
            if is_certain or _lies_among_ilias_folders(path, sorter):
                return pile, path
    return None


def _from_its_path(notebook: Path, sorter: Sorter) -> tuple[Pile, Path]:
    """As `_from_an_lms`, for nbgrader's tree and for plain names."""
    name, folder = name_of(notebook), notebook.parent
    if (folder / TIMESTAMP).is_file() and folder.name in sorter.notebooks:
        files = [
            disk_file(path, (folder.parent.name, folder.name, path.name), origin=path.name)
            for path in (notebook, folder / TIMESTAMP)
        ]
        return nbgrader_pile(folder.parent.name, files), folder.parent
    files = [disk_file(notebook, (name,))]
    # A file that kept the notebook's name says nothing about whose it is.
    for path in (notebook, *notebook.parents):
        owner = sorter.owner(name) if path == notebook else name_of(path)
        if owner and title(f"{owner}.ipynb") not in sorter.notebooks:
            return plain_pile(owner, name, files), path
    return plain_pile(stem(name), name, files), notebook


def _from_blackboard(notebook: Path, sorter: Sorter) -> Pile | None:
    """Where the login begins in its name shows only in the receipt, or the names, beside it."""
    name = name_of(notebook)
    own = level_of([disk_file(notebook, (name,))])
    if not lms.blackboard(own, sorter.timezone):
        return None
    assignment = notebook.name.partition("_")[0]
    beside = (path for path in notebook.parent.iterdir() if path.name.startswith(assignment))
    level = {**level_of(disk_file(path, (path.name,)) for path in beside), **own}
    label = lms.blackboard(level, sorter.timezone)[name]
    return next(lms_piles(own, {name: label}))


def _lies_among_ilias_folders(folder: Path, sorter: Sorter) -> bool:
    """One name that looks like ILIAS's may be anybody's folder."""
    beside = (File((path.name,), path.name, is_folder=True) for path in folder.parent.iterdir())
    students = lms.ilias(level_of(beside), sorter.notebooks)
    return len(students) >= (1 if is_named_for_students(folder.parent.name) else 2)
