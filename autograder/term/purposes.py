"""Decide which notebooks each download is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.entities import Form, System, digest
from autograder.term.chronology import Moment, oldest_first
from autograder.term.ledger import Channel, Download, Ledger, Roster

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
    traces: frozenset[str]
    """What another download of the same LMS assignment would share with it."""
    participants: frozenset[str]
    """The names in it, if it is Moodle's."""


def purposes(ledger: Ledger) -> list[Purpose]:
    """Read the downloads from the oldest on, so that the order of grading does not matter."""
    downloads = ledger.downloads
    found: dict[int, Purpose] = {}
    history: list[tuple[Notebooks, _Contents]] = []
    moments = [_moment(download, index) for index, download in enumerate(downloads)]
    for index in oldest_first(range(len(downloads)), moments.__getitem__):
        download, contents = downloads[index], _contents(downloads[index], ledger.rosters)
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
        for notebooks, earlier in history
        if _are_of_one_assignment(contents, earlier)
    ]
    # What the instructor has ruled out for an assignment is not new when it is downloaded again.
    if new := contents.common.difference(due, *(earlier.common for _, earlier in repeated)):
        return tuple(sorted(new))
    if repeated:
        return _latest_fitting(repeated, contents) or repeated[-1][0]
    present = {version.notebook for upload in download.uploads for version in upload.versions}
    untouched = tuple(sorted(present.difference(due, _worked_on(download)))[:1])
    most_worked_on = _most_worked_on(download)
    begun = tuple(name for name in most_worked_on if name not in due)
    # Known people under new Moodle numbers are in a new assignment, whatever they have worked on.
    if untouched and any(contents.participants & earlier.participants for _, earlier in history):
        return begun or untouched
    return (
        _latest_fitting(history, contents)
        or begun
        or most_worked_on
        or untouched
        or tuple(sorted(present)[:1])
    )


def _are_of_one_assignment(first: _Contents, second: _Contents) -> bool:
    smaller = min(len(first.traces), len(second.traces))
    return 2 * len(first.traces & second.traces) >= max(1, smaller)


def _latest_fitting(history: list[tuple[Notebooks, _Contents]], contents: _Contents) -> Notebooks:
    assignments = reversed(dict.fromkeys(notebooks for notebooks, _ in history))
    return next((each for each in assignments if contents.common.intersection(each)), ())


def _most_worked_on(download: Download) -> Notebooks:
    """Where no notebook was worked on by most: those that most nearly were."""
    worked = _worked_on(download)
    most = max(worked.values(), default=0)
    return tuple(sorted(name for name, count in worked.items() if 2 * count > most))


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


def _contents(download: Download, rosters: Sequence[Roster]) -> _Contents:
    working = sum(any(not v.is_blank for v in upload.versions) for upload in download.uploads)
    common = frozenset(name for name, count in _worked_on(download).items() if 2 * count > working)
    # Moodle numbers participants for each assignment. Elsewhere, an unchanged upload must do.
    traces = frozenset(
        upload.student.id
        if upload.student.system is System.MOODLE
        else digest(upload.student.id, sorted(version.work for version in upload.versions))
        for upload in download.uploads
    )
    worksheets = (r for r in rosters if download.id in r.downloads and r.system is System.MOODLE)
    listed = {entry.student.id for roster in worksheets for entry in roster.entries}
    students = (each.student for each in download.uploads if each.student.system is System.MOODLE)
    return _Contents(common, traces | listed, frozenset(student.name for student in students))


def _moment(download: Download, graded: int) -> Moment:
    """That of its middle upload, which neither an early bird nor a latecomer moves."""
    moments = [
        Moment.of(upload, next((v.submitted for v in upload.versions), None), graded)
        for upload in download.uploads
    ]
    ordered = oldest_first(moments, lambda moment: moment)
    return ordered[len(ordered) // 2] if ordered else Moment(None, None, None, 0, graded)
