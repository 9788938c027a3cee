"""Search one student's files, and their archives, for versions of the notebooks."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from hashlib import sha256

from autograder.entities import Form, Problem, System, Upload, Version, digest, some
from autograder.intake import limits
from autograder.intake.files import (
    ARCHIVES,
    CHECKPOINTS,
    DOCUMENTS,
    FOREIGN_ARCHIVES,
    File,
    Refused,
    list_archive,
)
from autograder.intake.names import notebook_named
from autograder.intake.neighbours import Neighbours, neighbours_of
from autograder.intake.piles import Pile
from autograder.intake.versions import Exercises, Found, notebook_versions, script_versions
from rlutils.checks.notebook_file import UnreadableNotebook

Keep = Callable[[str, bytes], str]
"""Stores a file's content, given its name, and returns the key that it is found by."""

_NOTEBOOK_START = re.compile(rb'\W*\{\W*"(cells|metadata|nbformat)')
_ZIP_START = b"PK\x03\x04"
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_COMPRESSED_DATA = (".csv.gz", ".json.gz", ".npy.gz", ".pkl.gz")


class _Exhausted(Refused):
    """The student's allowance is used up, so the search ends."""


def search(pile: Pile, exercises: Exercises, keep: Keep) -> Upload:
    findings = _Findings(pile, exercises, keep)
    versions = tuple(findings.versions())
    files = [file for file in pile.files if not file.is_folder]
    return Upload(
        pile.student,
        versions,
        tuple(findings.problems({version.notebook for version in versions})),
        dated=max((file.modified for file in files if file.is_zipped), default=0) or None,
        saved=max((file.saved for file in pile.files), default=0),
        batch=pile.batch,
    )


class _Findings:
    def __init__(self, pile: Pile, exercises: Exercises, keep: Keep) -> None:
        self.pile = pile
        self.exercises = exercises
        self.keep = keep
        self.found: list[Found] = []
        self.seen: list[File] = []
        self.extras: list[File] = []
        """Those that were seen, and are neither an archive nor a notebook of the course."""
        self.refusals: dict[str, str] = {}
        """The cause, by the file's origin."""
        self.bytes_left = limits.STUDENT_BYTES
        self.files_left = limits.STUDENT_FILES
        self._contents: dict[File, bytes] = {}
        try:
            self._look_through(pile.files, depth=0)
        except _Exhausted as error:
            self.refusals[pile.origin] = str(error)

    def versions(self) -> Iterator[Version]:
        # Fragments count only if the student handed in nothing better.
        best = [each for each in self.found if not each.is_fragment] or self.found
        notebooks = {each.version.notebook for each in best}
        kept = [each for each in self.found if each.version.notebook in notebooks]
        scraps = [
            f"{each.file.origin} holds one function of {each.version.notebook}"
            for each in self.found
            if each.version.notebook not in notebooks and each.version.form is Form.NOTEBOOK
        ]
        notes = [f"Not graded, being no whole notebook: {some(scraps)}."] if scraps else []
        if len(kept) > limits.STUDENT_VERSIONS:
            cause = f"only the first {limits.STUDENT_VERSIONS} versions of notebooks were read"
            self.refusals[self.pile.origin] = cause
        for each in kept[: limits.STUDENT_VERSIONS]:
            yield self._complete(each, notes)

    def problems(self, found: set[str]) -> Iterator[Problem]:
        for origin, cause in self.refusals.items():
            yield Problem(origin, cause)
        if found:
            yield from self._later_attempt()
            for file in self.extras:
                notebook = notebook_named(file.name, self.exercises)
                if notebook and notebook not in found and file.has_suffix(*DOCUMENTS):
                    cause = f"only this document was handed in for {notebook}, and no notebook"
                    yield Problem(file.origin, cause)
        elif not self.refusals and not self.pile.is_stray:
            yield Problem(self.pile.origin, self._why_nothing())

    def _later_attempt(self) -> Iterator[Problem]:
        """Blackboard's download holds every attempt."""
        times = [each.version.submitted for each in self.found if each.version.submitted]
        if self.pile.student.system is System.BLACKBOARD and times:
            last = max(self.pile.files, key=lambda file: file.submitted or datetime.min)
            if last.submitted and last.submitted > max(times):
                yield Problem(last.origin, "the last attempt holds no notebook", last.submitted)

    def _why_nothing(self) -> str:
        names = [file.name for file in self.extras]
        if notebooks := [name for name in names if name.lower().endswith(".ipynb")]:
            return f"none of the course's exercises is in {some(notebooks)}"
        if names:
            return f"no notebook was handed in, only {some(names)}"
        return "no file was handed in"

    def _complete(self, found: Found, notes: list[str]) -> Version:
        """Store the version, with the files that lay beside it."""
        version, file = found.version, found.file
        beside = Neighbours()
        if version.answered:
            files = [*self.seen, *self.pile.neighbours]
            beside = neighbours_of(
                file, found.code, files, self._read_once, self.pile.is_among_others
            )
        if beside.left_out:
            notes = [*notes, f"Left out, being too large or unreadable: {some(beside.left_out)}."]
        named = sorted((path, sha256(content).digest()) for path, content in beside.named.items())
        contents = beside.unnamed | beside.named | {f"{version.notebook}.ipynb": found.content}
        return replace(
            version,
            work=digest(version.work, named),
            answers=digest(version.answers, named),
            files={path: self.keep(path, contents[path]) for path in sorted(contents)},
            assignment=file.assignment if file.assignment in self.exercises else "",
            notes=(*version.notes, *notes),
        )

    def _look_through(self, files: Iterable[File], depth: int) -> None:
        def likeliest_first(file: File) -> tuple[bool, bool, str]:
            return not file.has_suffix(".ipynb"), file.has_suffix(*ARCHIVES), file.origin

        for file in sorted(files, key=likeliest_first):
            if file.is_folder:
                continue
            self.seen.append(file)
            self.files_left -= 1
            if self.files_left < 0:
                raise _Exhausted(f"only the first {limits.STUDENT_FILES:,} files were looked at")
            try:
                self._look_at(file, depth)
            except _Exhausted:
                raise
            except (Refused, UnreadableNotebook) as error:
                if CHECKPOINTS not in file.parts:
                    self.refusals[file.origin] = str(error)

    def _look_at(self, file: File, depth: int) -> None:
        if file.has_suffix(*ARCHIVES):
            self._unpack(file, self._read(file), depth)
        elif file.has_suffix(*FOREIGN_ARCHIVES) and not file.has_suffix(*_COMPRESSED_DATA):
            raise Refused("this kind of archive cannot be opened: unpack it, or ask for a zip")
        elif self._may_be_notebook(file):
            content = self._read(file)
            if content.startswith(_ZIP_START):
                self._unpack(file, content, depth)
            else:
                self._add_notebook(file, content)
        elif file.has_suffix(".py") and "rlutils" not in file.parts:
            if file.size > limits.SCRIPT_BYTES:
                raise Refused(f"a script may be at most {limits.SCRIPT_BYTES // limits.MIB} MiB")
            self.extras.append(file)
            self.found += script_versions(file, self._read_once(file), self.exercises)
        else:
            self.extras.append(file)

    @staticmethod
    def _may_be_notebook(file: File) -> bool:
        if file.has_suffix(".ipynb", ".ipynb.json", ".ipynb.txt"):
            return True
        try:
            start = file.read(200).replace(b"\0", b"")  # Then UTF-16 reads as ASCII.
        except Refused:
            return "." not in file.name
        if start.startswith(_ZIP_START):
            return "." not in file.name
        match = _NOTEBOOK_START.match(start.lstrip(_BYTE_ORDER_MARKS))
        return bool(match) and file.size <= limits.FILE_BYTES

    def _add_notebook(self, file: File, content: bytes) -> None:
        if ".ipynb" not in file.name.lower() and b"cell_type" not in content.replace(b"\0", b""):
            versions = []
        else:
            versions = notebook_versions(file, content, self.exercises)
        self.found += versions
        if not versions:
            self.extras.append(file)

    def _unpack(self, archive: File, content: bytes, depth: int) -> None:
        if depth >= limits.ARCHIVE_DEPTH:
            raise Refused(f"archives are nested deeper than the limit of {limits.ARCHIVE_DEPTH}")
        members = [
            replace(
                member,
                parts=archive.parts + member.parts,
                origin=f"{archive.origin}/{member.origin}",
                submitted=archive.submitted,
                upload=archive.upload,
                is_late=archive.is_late,
                assignment=archive.assignment,
                notes=archive.notes,
            )
            for member in list_archive(content, archive.name, self._spend)
        ]
        self._look_through(members, depth + 1)

    def _read_once(self, file: File) -> bytes:
        # Not `functools.cache`, whose cycle would keep a student's files until the next collection.
        if file not in self._contents:
            self._contents[file] = self._read(file)
        return self._contents[file]

    def _read(self, file: File) -> bytes:
        self._spend(file.size)
        return file.read(file.size)

    def _spend(self, size: int) -> None:
        if size > limits.FILE_BYTES:
            raise Refused(f"it is larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB")
        self.bytes_left -= size
        if self.bytes_left < 0:
            allowance = limits.STUDENT_BYTES // limits.MIB
            raise _Exhausted(f"the files unpack to more than the limit of {allowance} MiB")
