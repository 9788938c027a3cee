"""Open what the instructor named, and go through it one student at a time."""

import os
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import tzinfo
from itertools import chain, islice
from pathlib import Path

from autograder.entities import Student, System, Upload
from autograder.intake import limits
from autograder.intake.files import (
    File,
    Refused,
    decode_name,
    disk_file,
    list_folder,
    list_zip,
)
from autograder.intake.layouts import Pile, Sorter, stamped
from autograder.intake.lms import is_test_student
from autograder.intake.names import stem
from autograder.intake.search import Keep, search
from autograder.intake.threads import in_threads
from autograder.intake.versions import Exercises
from rlutils.errors import CourseError


def collect(
    path: Path,
    exercises: Exercises,
    keep: Keep,
    *,
    skip: Collection[Path] = (),
    timezone: tzinfo | None = None,
) -> Iterator[Upload]:
    """Yield what each student handed in, in order of download and id.

    `exercises` maps each notebook to its functions. Folders in `skip` are never entered.
    `timezone` is that of LMS times which state none; by default, this machine's.
    """
    if not path.exists():
        raise CourseError(f"{path} does not exist.")
    source = path.resolve()
    name = decode_name(os.fsencode(source.name))
    sorter = Sorter(exercises, timezone, is_zip(source))
    with ExitStack() as open_zips:
        try:
            if source.is_dir():
                files = _list_class(source, {folder.resolve() for folder in skip})
                piles = sorter.sort(_open_downloads(files, sorter, open_zips), name)
            elif sorter.zipped:
                files = _list_download(disk_file(source, (name,), name), open_zips)
                piles = sorter.sort(files, stem(name))
            else:
                piles = [_lone_notebook(source, sorter, skip)]
        except Refused as error:
            raise CourseError(f"Cannot read {path}: {error}.") from None
        students = (pile for pile in piles if not is_test_student(pile.student))
        with in_threads(lambda pile: search(pile, exercises, keep), students) as uploads:
            yield from (upload for upload in uploads if upload.versions or upload.problems)


def is_zip(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))


def read_submitted(folder: Path, notebook: str, exercises: Exercises, keep: Keep) -> Upload:
    """Read a folder such as the course's own `submitted/<student>/<notebook>/`."""
    student, origin = Student(folder.parent.name, system=System.NBGRADER), folder.parent.name
    files = stamped(list(list_folder(folder, above=(notebook,))))
    files = [replace(file, origin=f"submitted/{origin}/{file.origin}") for file in files]
    return search(Pile(student, f"{origin}/{notebook}", files), exercises, keep)


def _lone_notebook(notebook: Path, sorter: Sorter, skip: Collection[Path]) -> Pile:
    pile, named_by = sorter.single(notebook)
    if not pile.files:
        return pile
    folder = notebook.parent
    folders = [path for path in folder.iterdir() if path.is_dir() and not path.is_symlink()]
    files = list(list_folder(folder, skip=set(folders)))
    if named_by == notebook and pile.student.system is not System.NONE:
        pile.neighbours = sorter.files_of(pile.student, files)
        return pile
    # It may lie in a home folder, where the folders that it names must not be crowded out.
    content = pile.files[0].read(limits.FILE_BYTES)
    folders.sort(key=lambda path: os.fsencode(path.name) not in content)
    below = (list_folder(f, skip, (f.name,)) for f in folders if f not in skip and f.name[0] != ".")
    files += islice(chain.from_iterable(below), limits.NEIGHBOURS)
    above = pile.files[0].parts[:-1]
    pile.neighbours = [replace(file, parts=above + file.parts) for file in files]
    pile.is_among_others = pile.student.system is System.NONE
    return pile


def _list_class(folder: Path, skip: Collection[Path]) -> list[File]:
    files = list(islice(list_folder(folder, skip), limits.DOWNLOAD_FILES + 1))
    if len(files) > limits.DOWNLOAD_FILES:
        raise Refused(f"it holds more than the limit of {limits.DOWNLOAD_FILES:,} files")
    return files


def _list_download(download: File, open_zips: ExitStack) -> list[File]:
    if download.size > limits.DOWNLOAD_BYTES:
        raise Refused(f"it is larger than the limit of {limits.DOWNLOAD_BYTES // 2**30} GiB")
    if download.opener is None:
        raise Refused(download.refusal)
    try:
        stream = open_zips.enter_context(download.opener())
    except OSError as error:
        raise Refused(error.strerror) from None
    return list_zip(stream, limits.DOWNLOAD_FILES, download.saved)


def _open_downloads(files: list[File], sorter: Sorter, open_zips: ExitStack) -> Iterator[File]:
    """Treat an LMS download that lies in the folder as a folder, not as one student's zip."""
    for file in files:
        members = []
        if len(file.parts) == 1 and file.has_suffix(".zip") and not sorter.is_labelled(file):
            with ExitStack() as trial:
                try:
                    members = _list_download(file, trial)
                except Refused:
                    members = []  # The search of this student's files reports the cause.
                if sorter.is_download(members):
                    open_zips.push(trial.pop_all())
                else:
                    members = []
        for member in members:
            origin = f"{file.origin}/{member.origin}"
            yield replace(member, parts=file.parts + member.parts, origin=origin)
        if not members:
            yield file
