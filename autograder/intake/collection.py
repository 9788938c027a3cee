"""Open what the instructor named, and go through it one student at a time."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from itertools import islice
from pathlib import Path

from autograder.entities import Student, System, Upload
from autograder.intake import limits
from autograder.intake.files import File, Refused, disk_file, list_folder, list_zip, name_of
from autograder.intake.layouts import Sorter
from autograder.intake.lms import is_test_student
from autograder.intake.lone import lone_pile
from autograder.intake.names import stem
from autograder.intake.piles import Pile
from autograder.intake.search import Keep, search
from autograder.intake.sharing import search_all
from autograder.intake.timestamps import stamped
from autograder.intake.versions import Exercises
from rlutils.errors import CourseError


def collect(
    path: Path,
    exercises: Exercises,
    keep: Keep,
    *,
    skip: Collection[Path] = (),
    timezone: tzinfo | None = None,
    processes: int = 1,
) -> Iterator[Upload]:
    """Yield what each student handed in, in order of download and id.

    `exercises` maps each notebook to its functions. Folders in `skip` are never entered.
    `timezone` is that of LMS times which state none; by default, this machine's.
    A large download is read by up to `processes`, each with a pickled copy of `keep`.
    """
    if not path.exists():
        raise CourseError(f"{path} does not exist.")
    source = path.resolve()
    name = name_of(source)
    sorter = Sorter(exercises, timezone, zipped=is_zip(source))
    with ExitStack() as open_zips:
        try:
            if source.is_dir():
                files = _list_class(source, {folder.resolve() for folder in skip})
                piles = sorter.sort(_open_downloads(files, sorter, open_zips), name)
            elif sorter.zipped:
                files = _list_download(disk_file(source, (name,)), open_zips)
                piles = sorter.sort(files, stem(name))
            else:
                piles = [lone_pile(source, sorter, skip)]
        except Refused as error:
            raise CourseError(f"Cannot read {path}: {error}.") from None
        students = [pile for pile in piles if not is_test_student(pile.student)]
        uploads = search_all(partial(search, exercises=exercises, keep=keep), students, processes)
        yield from (upload for upload in uploads if upload.versions or upload.problems)


def is_zip(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".zip" or zipfile.is_zipfile(path))


def read_submitted(folder: Path, notebook: str, exercises: Exercises, keep: Keep) -> Upload:
    """Read a folder such as the course's own `submitted/<student>/<notebook>/`."""
    student, origin = Student(folder.parent.name, system=System.NBGRADER), folder.parent.name
    files = stamped(list(list_folder(folder, above=(notebook,))))
    files = [replace(file, origin=f"submitted/{origin}/{file.origin}") for file in files]
    return search(Pile(student, f"{origin}/{notebook}", files), exercises, keep)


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
        may_be_one = (
            len(file.parts) == 1 and file.has_suffix(".zip") and not sorter.is_labelled(file)
        )
        if may_be_one and (members := _members_if_a_download(file, sorter, open_zips)):
            for member in members:
                origin = f"{file.origin}/{member.origin}"
                yield replace(member, parts=file.parts + member.parts, origin=origin)
        else:
            yield file


def _members_if_a_download(archive: File, sorter: Sorter, open_zips: ExitStack) -> list[File]:
    """Only a download is left open. Why another zip is refused, its student's search will say."""
    with ExitStack() as trial, suppress(Refused):
        members = _list_download(archive, trial)
        if sorter.is_download(members):
            open_zips.push(trial.pop_all())
            return members
    return []
