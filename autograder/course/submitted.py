"""Keep nbgrader's `submitted/` tree showing what counts, and notice what others put into it."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from autograder.assignments import exercises_by_notebook
from autograder.course.directory import Course
from autograder.course.handed_in import Files
from autograder.course.storage import Documents
from autograder.entities import Student, Upload, Version, digest
from autograder.intake import read_submitted
from autograder.intake.timestamps import TIMESTAMP, parse_timestamp
from autograder.term.counting import best_of
from autograder.term.ledger import Channel, Download, Ledger
from autograder.term.term import Term
from rlutils.files import BAD_NAME, update

EXCHANGE_SECRET = "submission_secret.txt"
_COPYING_THREADS = 2


@dataclass(frozen=True)
class Placed:
    """What a folder held when it was last seen."""

    hand_in: str
    files: str
    time: datetime | None
    signature: str = ""


class SubmittedTree:
    def __init__(self, course: Course, documents: Documents, files: Files) -> None:
        self._course, self._documents, self._files = course, documents, files
        self.placed = documents.read("placed", dict[str, Placed])
        """By `student/notebook`."""

    @property
    def ids(self) -> set[str]:
        return {key.partition("/")[0] for key in self.placed}

    def folders(self) -> list[Path]:
        """Each `<student>/<notebook>/`."""
        notebooks = exercises_by_notebook()
        students = self._course.submitted.glob("[!.]*/")
        inside = (path for student in students for path in student.iterdir())
        return sorted(path for path in inside if path.name in notebooks and path.is_dir())

    def notice_changes(self, ledger: Ledger, term: Callable[[], Term], reread: bool) -> None:
        """Record work and times that were put there by hand or by nbgrader."""
        uploads: dict[Student, list[Version]] = {}
        arrivals = []
        for folder in self.folders():
            key, signature = _key(folder), signature_of(folder)
            if not reread and key in self.placed and self.placed[key].signature == signature:
                continue
            upload, version = self.read(folder)
            found = Placed("", contents_of(version), stored_timestamp(folder), signature)
            if known := self._recognise(folder, found, term()):
                if found.time != known.time:
                    ledger.decisions.times[known.hand_in] = found.time
                self.placed[key] = replace(found, hand_in=known.hand_in)
            else:
                strays = [each for each in upload.versions if each.notebook != folder.name]
                uploads.setdefault(upload.student, []).extend([version, *strays])
                arrivals.append((key, version, found))
        if arrivals:
            now = time.time()
            download = Download(
                digest(len(ledger.downloads), [key for key, _, _ in arrivals]),
                "submitted/",
                tuple(Upload(student, tuple(each), saved=now) for student, each in uploads.items()),
                channel=Channel.IN_PLACE,
            )
            ledger.downloads.append(download)
            for key, version, found in arrivals:
                self.placed[key] = replace(found, hand_in=download.id_of(version))
                if found.time:
                    ledger.decisions.times[download.id_of(version)] = found.time
        self._documents.write("placed", self.placed)

    def read(self, folder: Path, notebook: str = "") -> tuple[Upload, Version]:
        """A folder's files, and the version that it stands for, even if that is in none of them."""
        notebook = notebook or folder.name
        upload = read_submitted(folder, notebook, exercises_by_notebook(), self._files.keep)
        if versions := [each for each in upload.versions if each.notebook == notebook]:
            return upload, best_of(versions)
        cause = "none of the files handed in for it is this notebook"
        nothing = Version(
            notebook, _key(folder), digest(cause), {}, damage=cause, assignment=notebook
        )
        return upload, replace(nothing, submitted=stored_timestamp(folder))

    def lay_out(self, term: Term) -> None:
        """What no longer counts moves to `superseded/`. Nothing is deleted."""
        wanted = {key: (version, placed) for key, version, placed in _wanted(term)}
        for key in [key for key in self.placed if key not in wanted]:
            if key.partition("/")[2] in exercises_by_notebook():
                self._set_aside(self._course.submitted / key)
                del self.placed[key]
        to_fill = {}
        for key, (version, placed) in wanted.items():
            folder, before = self._course.submitted / key, self.placed.get(key)
            if not (before and before.files == placed.files and folder.is_dir()):
                to_fill[key] = version, placed
            elif before.time != placed.time:
                stamp(folder, placed.time)
                self.placed[key] = replace(placed, signature=signature_of(folder))
            else:
                self.placed[key] = replace(before, hand_in=placed.hand_in)
        self._fill(to_fill)
        self._documents.write("placed", self.placed)

    def _recognise(self, folder: Path, found: Placed, term: Term) -> Placed | None:
        """A run that was killed may have laid a folder out, and not said so."""
        member = term.known_as(folder.parent.name)
        candidates = [self.placed[_key(folder)]] if _key(folder) in self.placed else []
        if member and (decision := member.decisions.get(folder.name)) and decision.counts:
            counts = decision.counts
            candidates.append(Placed(counts.id, contents_of(counts.version), decision.time))
        if member and member.student.id != folder.parent.name:
            # nbgrader collects again what was moved away when two of its ids were joined.
            for each in member.hand_ins.get(folder.name, ()):
                candidates.append(Placed(each.id, contents_of(each.version), found.time))
        alike = [each for each in candidates if each.files == found.files]
        return max(alike, key=lambda each: each.time == found.time, default=None)

    def _fill(self, wanted: dict[str, tuple[Version, Placed]]) -> None:
        """Each folder is written elsewhere and then moved, so that none is ever half full."""
        incoming = self._course.state / "incoming"
        shutil.rmtree(incoming, ignore_errors=True)

        def prepare(number: int, key: str) -> Path:
            (version, placed), copy = wanted[key], incoming / str(number)
            copy.mkdir(parents=True)
            if (secret := self._course.submitted / key / EXCHANGE_SECRET).is_file():
                shutil.copyfile(secret, copy / EXCHANGE_SECRET)
            self._copy_files(version, copy)
            stamp(copy, placed.time)
            return copy

        with ThreadPoolExecutor(_COPYING_THREADS) as threads:
            copies = list(threads.map(prepare, count(), wanted))
        for (key, (_, placed)), copy in zip(wanted.items(), copies, strict=True):
            folder = self._course.submitted / key
            self._set_aside(folder)
            folder.parent.mkdir(parents=True, exist_ok=True)
            copy.rename(folder)
            self.placed[key] = replace(placed, signature=signature_of(folder))

    def _copy_files(self, version: Version, folder: Path) -> None:
        """Leave out what cannot have its name here, or one student's file would stop the class."""
        notebook = f"{version.notebook}.ipynb"
        for name in sorted(version.files, key=lambda name: name != notebook):
            try:
                if name.partition("/")[0].casefold() != TIMESTAMP:
                    self._files.copy(version.files[name], folder / name)
            except OSError as error:
                if name == notebook or error.errno not in BAD_NAME:
                    raise

    def _set_aside(self, folder: Path) -> None:
        if folder.exists():
            shelf = self._course.superseded / folder.parent.name / folder.name
            shelf.mkdir(parents=True, exist_ok=True)
            folder.rename(next(shelf / str(n) for n in count(1) if not (shelf / str(n)).exists()))
            if not any(folder.parent.iterdir()):
                folder.parent.rmdir()


def contents_of(version: Version) -> str:
    return digest(sorted(item for item in version.files.items() if item[0] != EXCHANGE_SECRET))


def signature_of(folder: Path) -> str:
    """Changes whenever a file in the folder is written."""
    files = []
    for above, _, names in os.walk(folder):
        for name in names:
            status = os.lstat(f"{above}/{name}")
            files.append((name, status.st_size, status.st_mtime_ns))
    return digest(sorted(files))


def stored_timestamp(folder: Path) -> datetime | None:
    try:
        return parse_timestamp((folder / TIMESTAMP).read_bytes())
    except (FileNotFoundError, ValueError, OverflowError):
        return None


def _key(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}"


def _wanted(term: Term) -> Iterator[tuple[str, Version, Placed]]:
    for student, member in term.members.items():
        for notebook, decision in member.decisions.items():
            if counts := decision.counts:
                placed = Placed(counts.id, contents_of(counts.version), decision.time)
                yield f"{student}/{notebook}", counts.version, placed


def stamp(folder: Path, time: datetime | None) -> None:
    if time:
        update(folder / TIMESTAMP, f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode())
    else:
        (folder / TIMESTAMP).unlink(missing_ok=True)
