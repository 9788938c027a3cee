"""Enter a download and its roster into the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from itertools import groupby
from pathlib import Path

from joblib import cpu_count

from autograder.assignments import exercises_by_notebook
from autograder.course.books import Books
from autograder.course.known_zips import KnownZips
from autograder.entities import Upload, digest
from autograder.intake import collect
from autograder.intake.collection import is_zip
from autograder.intake.files import name_of
from autograder.sheets import read_pairs, read_roster
from autograder.term.ledger import Channel, Download, Ledger, Roster
from autograder.term.rosters import record_roster
from autograder.term.term import Term
from rlutils.errors import CourseError
from rlutils.progress import progress


def take_in(
    books: Books,
    source: Path | None,
    *,
    roster: Path | None = None,
    notebooks: Sequence[str] = (),
    pairs: Path | None = None,
    timezone: tzinfo | None = None,
    reread: bool = False,
    processes: int | None = None,
) -> list[int]:
    """Record all of it or none. Return the numbers of the downloads in `source`."""
    ledger = books.ledger
    entries = read_roster(roster, timezone) if roster else None
    downloads = []
    if source:
        known = KnownZips(books, source, timezone)
        downloads = [] if reread else known.downloads()
        downloads = downloads or _read_downloads(books, source, timezone, processes)
        known.remember(downloads)
    numbers = [
        _record_download(ledger, replace(each, notebooks=tuple(notebooks) or None), bool(timezone))
        for each in downloads
    ]
    if roster and entries:
        ids = [download.id for download in downloads]
        if source and source.resolve().is_relative_to(books.course.submitted):
            ids += [each.id for each in ledger.downloads if each.channel is Channel.IN_PLACE]
        record_roster(ledger, Roster(tuple(entries), tuple(ids), digest(roster.read_bytes())))
    if pairs:
        _record_pairs(ledger, pairs, numbers, notebooks)
    books.save()
    return numbers


def withdraw(books: Books, source: Path) -> None:
    """A download's place stays, since a choice refers to the number of those before it."""
    ledger = books.ledger
    ids = {download.id for download in _read_downloads(books, source)}
    if not ids.intersection(each.id for each in ledger.downloads):
        raise CourseError(f"{source} was not graded in this course, or has changed since.")
    ledger.downloads = [
        replace(each, uploads=(), notebooks=(), partners=None) if each.id in ids else each
        for each in ledger.downloads
    ]
    ledger.rosters = [each for each in ledger.rosters if ids.isdisjoint(each.downloads)]
    books.save()


def _read_downloads(
    books: Books, source: Path, timezone: tzinfo | None = None, processes: int | None = None
) -> list[Download]:
    """Store the files in `source`, which may hold several downloads."""
    course, source = books.course, source.resolve()
    if source == course.root:
        raise CourseError("The submissions and the course need folders of their own.")
    skip = [course.root]
    if source.is_relative_to(course.submitted):
        # Folders that are called after a notebook were read when the course was opened.
        source, skip = course.submitted, [*skip, *books.submitted.folders()]
    found = collect(
        source,
        exercises_by_notebook(),
        books.files.keep,
        skip=skip,
        timezone=timezone,
        processes=processes or cpu_count(),
    )
    name, is_zipped = name_of(source), is_zip(source)
    channel = Channel.DOWNLOAD if source.is_dir() or is_zipped else Channel.LONE_FILE
    downloads = []
    for batch, group in groupby(progress(found, "Reading"), lambda upload: upload.batch):
        uploads = tuple(group)
        key = digest([_identity(upload, is_zipped) for upload in uploads])
        downloads.append(Download(key, f"{name}/{batch}".rstrip("/"), uploads, channel=channel))
    return downloads


def _record_download(ledger: Ledger, download: Download, has_timezone: bool) -> int:
    """Return its number. One that is known keeps its place, and what was said of it."""
    ids = [each.id for each in ledger.downloads]
    if download.id not in ids:
        ledger.downloads.append(download)
        return len(ids)
    number = ids.index(download.id)
    known = ledger.downloads[number]
    if known.uploads:  # Else it was withdrawn.
        uploads = known.uploads
        if has_timezone:  # Its times may read differently now.
            pairs = zip(download.uploads, known.uploads, strict=True)
            uploads = tuple(replace(new, saved=old.saved) for new, old in pairs)
        download = replace(known, uploads=uploads, notebooks=download.notebooks or known.notebooks)
    ledger.downloads[number] = download
    return number


def _record_pairs(
    ledger: Ledger, pairs: Path, downloads: Sequence[int], notebooks: Sequence[str]
) -> None:
    """They belong to the `downloads`; or, if there are none, to the `notebooks`."""
    term = Term(ledger, exercises_by_notebook())
    groups = read_pairs(pairs, lambda cell: term.find(cell).student.id)
    for number in downloads:
        ledger.downloads[number] = replace(ledger.downloads[number], partners=groups)
        for name in term.purposes[number].notebooks:
            ledger.decisions.partners.pop(name, None)
    if not downloads:
        ledger.decisions.partners |= dict.fromkeys(notebooks, groups)


def _identity(upload: Upload, is_zipped: bool) -> tuple[object, ...]:
    files = [(each.origin, each.notebook, sorted(each.files.items())) for each in upload.versions]
    problems = [problem.origin for problem in upload.problems]
    return upload.student.id, files, problems, upload.dated if is_zipped else upload.saved
