"""Tell from the paths alone which files belong to which student."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo

from autograder.entities import System
from autograder.intake import gradescope, lms
from autograder.intake.files import ARCHIVES, CHECKPOINTS, DOCUMENTS, FOREIGN_ARCHIVES, File
from autograder.intake.levels import Level, below, inside, is_folder, level_of, origin_of
from autograder.intake.lms import Label
from autograder.intake.names import notebook_named, stem
from autograder.intake.piles import Pile, gradescope_piles, lms_piles, nbgrader_pile, plain_pile
from autograder.intake.timestamps import TIMESTAMP
from autograder.names import composed, fingerprinted

LMS_DEPTH = 4
"""How many folders may lie around an LMS's own."""
_TEAM = re.compile(r"(?i)(team|[eé]quipe|equipo|squadra)[ _]\d+")
_CLASS_FOLDER = re.compile(r"(?i)(.*[\W_])?(submitted|submissions|abgaben|students|class)")
_WORK_FOLDER = re.compile(
    r"(?i)(?:[\W\d_]|old|new|final|draft|backup|copy|v|version|attempt|latest|first|second|week"
    r"|part|hw|homework|assignment|exercises?|lab|sheet|notebooks?|solutions?|src|code|work"
    r"|scratch|untitled|submission)++"
)


@dataclass(frozen=True)
class Sorter:
    notebooks: Collection[str]
    timezone: tzinfo | None
    zipped: bool
    """Whether the instructor named a zip, which is likelier to hold a class than one student."""

    def sort(self, files: Iterable[File], folder: str) -> list[Pile]:
        """Return one pile per student, in order of id. `folder` names what holds `files`."""
        merged: dict[tuple[str, str], Pile] = {}
        for pile in self._divide(level_of(files), folder):
            first = merged.setdefault((pile.batch, pile.student.id), pile)
            if first is not pile:
                first.files += pile.files
                first.is_stray &= pile.is_stray
        _tell_apart_beyond_case(merged.values())
        return sorted(merged.values(), key=lambda pile: (pile.batch, pile.student.id))

    def is_download(self, files: Iterable[File]) -> bool:
        """Say whether a zip's files are an LMS download rather than one student's work."""
        return self._holds_lms(level_of(files), "", is_alone=False)

    def is_labelled(self, file: File) -> bool:
        """Say whether an LMS gave the file a student's name."""
        return bool(self.labels(level_of([file])))

    def labels(self, level: Level, folder: str = "") -> dict[str, Label]:
        """Read the names as the LMS that explains most of them wrote them."""
        certain = max(lms.moodle(level), lms.blackboard(level, self.timezone), key=len)
        if _is_nbgrader(level, folder):
            return certain
        likely = max(lms.canvas(level, self.notebooks), lms.ilias(level, self.notebooks), key=len)
        candidates = sum(is_folder(files) or _is_work(files[0]) for files in level.values())
        return likely if len(likely) > len(certain) and 2 * len(likely) >= candidates else certain

    def owner(self, name: str) -> str:
        """Return `ada` for `ada.ipynb` and for `ada_02_fdsa.ipynb`."""
        whole = stem(name)
        for notebook in self.notebooks:
            rest = whole.replace(notebook, "").strip(" _-.")
            if notebook in whole and re.search(r"[^\W\d]|\d{3}", rest):
                return whole if _WORK_FOLDER.fullmatch(rest) and not rest.isdigit() else rest
        return whole

    def _divide(self, level: Level, folder: str) -> Iterator[Pile]:
        if "submitted" in level and {"nbgrader_config.py", "gradebook.db"} & level.keys():
            level, folder = inside(level["submitted"]), "submitted"
        if gradescope.is_export(level, folder):
            authors = gradescope.authors(level)
            yield from gradescope_piles(level, authors)
            level = _without(level, {*authors, gradescope.METADATA})
        labels = self.labels(level, folder)
        yield from lms_piles(level, labels, is_team=_is_team(folder))
        yield from self._divide_unlabelled(level, folder, labels)

    def _divide_unlabelled(
        self, level: Level, folder: str, labelled: Collection[str]
    ) -> Iterator[Pile]:
        """A folder is a student or holds students, and a loose file is a student."""
        rest = _without(level, labelled)
        folders = [name for name in rest if is_folder(rest[name]) and name != CHECKPOINTS]
        loose = [file for name in rest if not is_folder(rest[name]) for file in rest[name]]
        work = [file for file in loose if _is_work(file)]
        unnamed = work and not labelled and all(stem(file.name) in self.notebooks for file in work)
        if unnamed and not any(_is_work(file) for name in folders for file in rest[name]):
            # Notebooks under their own names say nothing of a student: the folder is theirs.
            yield plain_pile(folder, folder, [file for files in rest.values() for file in files])
            return
        is_alone = len(folders) == 1 and not work and not labelled
        is_nbgrader = _is_nbgrader(level, folder)
        for name in folders:
            children = inside(rest[name])
            if self._holds_lms(children, name, is_alone) or (
                is_alone and not is_nbgrader and self._is_wrapper(children, name, folder)
            ):
                piles = self._divide(children, name)
                yield from piles if is_alone or _is_team(name) else _as_own_download(name, piles)
            elif is_nbgrader:
                yield nbgrader_pile(name, rest[name])
            else:
                yield plain_pile(name, origin_of(rest[name]), below(rest[name]))
        for file in loose:
            pile = plain_pile(self.owner(file.name), file.origin, [file])
            is_document = file.has_suffix(*DOCUMENTS) and not labelled and not folders
            pile.is_stray = not (_is_work(file) or is_document or file.refusal)
            yield pile

    def _holds_lms(self, level: Level, folder: str, is_alone: bool, depth: int = 1) -> bool:
        """One LMS-like name may be a student's whim, unless the folders above it agree."""
        if gradescope.is_export(level, folder):
            return True
        students = {label.student for label in self.labels(level, folder).values()}
        if len(students) > 1 or (students and is_named_for_students(folder)):
            return True
        if students and is_alone:
            return self.zipped or bool(lms.moodle(level) or lms.blackboard(level, self.timezone))
        folders = [name for name in level if is_folder(level[name])]
        return depth < LMS_DEPTH and any(
            self._holds_lms(inside(level[name]), name, is_alone and len(folders) == 1, depth + 1)
            for name in folders
        )

    def _is_wrapper(self, children: Level, name: str, above: str) -> bool:
        """Say whether the only folder holds the class, rather than the only student's work."""
        if _CLASS_FOLDER.fullmatch(name) or _is_nbgrader(children, name):
            return True
        with_work = [
            child
            for child, files in children.items()
            if child != CHECKPOINTS and any(map(_is_work, files))
        ]
        folders = {child for child in with_work if is_folder(children[child])}
        people = [
            child
            for child in with_work
            if self._could_be_person(child if child in folders else self.owner(child))
        ]
        if len(people) <= len(with_work) / 2:
            return False
        if len(people) == 1:
            (only,) = people
            return only in folders and (
                (self.zipped and name == above)
                or self._is_wrapper(inside(children[only]), only, name)
            )
        return self.zipped or len(folders) == len(with_work) or len(people) > 2

    def _could_be_person(self, name: str) -> bool:
        is_id_number = name.isdigit() and len(name) > 2
        return is_id_number or not (
            _WORK_FOLDER.fullmatch(name) or notebook_named(name, self.notebooks)
        )


def is_named_for_students(folder: str) -> bool:
    """Whether its name announces a team or a class."""
    return _is_team(folder) or bool(_CLASS_FOLDER.fullmatch(folder))


def _is_team(folder: str) -> bool:
    return bool(_TEAM.fullmatch(composed(folder)))


def _without(level: Level, names: Collection[str]) -> Level:
    return {name: files for name, files in level.items() if name not in names}


def _as_own_download(folder: str, piles: Iterable[Pile]) -> Iterator[Pile]:
    return (replace(pile, batch=f"{folder}/{pile.batch}".strip("/")) for pile in piles)


def _tell_apart_beyond_case(piles: Collection[Pile]) -> None:
    """`Ada` and `ada` would be one folder on Windows and macOS. nbgrader's own ids must stay."""
    spellings = Counter(key.casefold() for key in {pile.student.id for pile in piles})
    for pile in piles:
        key, system = pile.student.id, pile.student.system
        if (
            spellings[key.casefold()] > 1
            and key != key.casefold()
            and system is not System.NBGRADER
        ):
            pile.student = replace(pile.student, id=fingerprinted(key))


def _is_nbgrader(level: Level, folder: str) -> bool:
    """A timestamp that one student of many supplied does not make a class nbgrader's."""
    stamps = sum(any(file.parts[2:] == (TIMESTAMP,) for file in files) for files in level.values())
    return folder == "submitted" or 2 * stamps >= max(sum(map(is_folder, level.values())), 1)


def _is_work(file: File) -> bool:
    is_notebook = ".ipynb" in file.name.lower()
    return not file.is_folder and (is_notebook or file.has_suffix(*ARCHIVES, *FOREIGN_ARCHIVES))
