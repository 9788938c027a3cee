"""Decide which notebooks each download is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.records import Form, System, digest
from autograder.term.chronology import Moment, oldest_first
from autograder.term.ledger import Channel, Download

Notebooks = tuple[str, ...]


@dataclass(frozen=True)
class Purpose:
    notebooks: Notebooks
    due_before: frozenset[str]
    """The notebooks of the downloads that are older."""


@dataclass(frozen=True)
class _Contents:
    common: frozenset[str]
    """The notebooks that most of its students worked on."""
    marks: frozenset[str]
    """What another download of the same LMS assignment would share with it."""


def purposes(downloads: Sequence[Download]) -> list[Purpose]:
    """Read the downloads from the oldest on, so that the order of grading does not matter."""
    found: dict[int, Purpose] = {}
    history: list[tuple[Notebooks, _Contents]] = []
    moments = [_moment(download, index) for index, download in enumerate(downloads)]
    for index in oldest_first(range(len(downloads)), moments.__getitem__):
        download, contents = downloads[index], _contents(downloads[index])
        due = frozenset(name for notebooks, _ in history for name in notebooks)
        notebooks = download.notebooks
        if notebooks is None:
            notebooks = _named_by_folders(download) or _infer(download, contents, history, due)
        found[index] = Purpose(notebooks, due)
        if download.channel is not Channel.SUPERSEDED:
            history.append((notebooks, contents))
    return [found[index] for index in range(len(downloads))]


def _infer(
    download: Download,
    contents: _Contents,
    history: list[tuple[Notebooks, _Contents]],
    due: frozenset[str],
) -> Notebooks:
    repeated = [
        (notebooks, earlier)
        for notebooks, earlier in reversed(history)
        if 2 * len(contents.marks & earlier.marks) >= max(1, len(contents.marks))
    ]
    # What the instructor has ruled out for an assignment is not new when it is downloaded again.
    if new := contents.common.difference(due, *(earlier.common for _, earlier in repeated)):
        return tuple(sorted(new))
    same_assignment = [notebooks for notebooks, _ in repeated]
    latest_first = reversed(dict.fromkeys(notebooks for notebooks, _ in history))
    fitting = [each for each in same_assignment if contents.common.intersection(each)]
    for notebooks in fitting or same_assignment:
        return notebooks
    for notebooks in latest_first:
        if contents.common.intersection(notebooks):
            return notebooks
    return _best_guess(download, due)


def _best_guess(download: Download, due: frozenset[str]) -> Notebooks:
    """No notebook was worked on by most: take those that most nearly were, or a new blank one."""
    if worked := _worked_on(download):
        most = max(worked.values())
        return tuple(sorted(name for name, count in worked.items() if 2 * count > most))
    present = {version.notebook for upload in download.uploads for version in upload.versions}
    return tuple(sorted(present - due or present)[:1])


def _named_by_folders(download: Download) -> Notebooks:
    named = {version.assignment for upload in download.uploads for version in upload.versions}
    return tuple(sorted(named - {""}))


def _worked_on(download: Download) -> Counter[str]:
    return Counter(
        notebook
        for upload in download.uploads
        for notebook in {
            version.notebook
            for version in upload.versions
            if not version.is_blank and version.form is not Form.CHECKPOINT
        }
    )


def _contents(download: Download) -> _Contents:
    working = sum(any(not v.is_blank for v in upload.versions) for upload in download.uploads)
    common = frozenset(name for name, count in _worked_on(download).items() if 2 * count > working)
    # Moodle numbers participants for each assignment. Elsewhere, an unchanged upload must do.
    marks = frozenset(
        upload.student.id
        if upload.student.system is System.MOODLE
        else digest(upload.student.id, sorted(version.work for version in upload.versions))
        for upload in download.uploads
    )
    return _Contents(common, marks)


def _moment(download: Download, graded: int) -> Moment:
    """That of its middle upload, which neither an early bird nor a latecomer moves."""
    moments = [
        Moment.of(upload, next((v.submitted for v in upload.versions), None), graded)
        for upload in download.uploads
    ]
    ordered = oldest_first(moments, lambda moment: moment)
    return ordered[len(ordered) // 2] if ordered else Moment(None, None, None, 0, graded)
