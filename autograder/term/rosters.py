"""Find the downloads that a roster's times and groups belong to, and enter it into the ledger."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from autograder.entities import RosterEntry, Student, System
from autograder.names import squeezed
from autograder.term.ledger import Ledger, Roster
from autograder.term.people import may_be_one_name
from autograder.term.purposes import purposes
from autograder.term.term import groups_of
from rlutils.errors import CourseError


def record_roster(ledger: Ledger, roster: Roster) -> None:
    """For each download, it takes the place of an earlier roster of its kind."""
    if roster.system is System.MOODLE and len(roster.downloads) != 1:
        roster = replace(roster, downloads=_owners_of(roster, ledger))
    kept, added, fresh = [], [], list(roster.downloads)
    for old in ledger.rosters:
        shared = tuple(each for each in old.downloads if each in fresh)
        if old.system is not roster.system or not (shared or old.downloads == roster.downloads):
            kept.append(old)
        elif shared:
            added.append(
                replace(roster, entries=_with_earliest_times(roster, old), downloads=shared)
            )
            fresh = [each for each in fresh if each not in shared]
            if rest := tuple(each for each in old.downloads if each not in shared):
                kept.append(replace(old, downloads=rest))
    if fresh or not added:
        added.append(replace(roster, downloads=tuple(fresh)))
    ledger.rosters = [*kept, *added]


def _with_earliest_times(new: Roster, old: Roster) -> tuple[RosterEntry, ...]:
    """A later worksheet dates later uploads. The same file again may be in another time zone."""
    if new.file == old.file:
        return new.entries
    before = {entry.student.id: entry.submitted for entry in old.entries}
    entries = []
    for entry in new.entries:
        times = filter(None, [entry.submitted, before.get(entry.student.id)])
        entries.append(replace(entry, submitted=min(times, default=None)))
    return tuple(entries)


def downloads_of(ledger: Ledger, rows: Sequence[Student]) -> list[int]:
    """The numbers of the downloads of the Moodle assignment whose worksheet has these rows.

    Most of their participant numbers are in the rows, or most of their own worksheet's are.
    """
    names = {row.lms_user_id: row.name for row in rows if row.system is System.MOODLE}
    groups = groups_of(0, rows)

    def is_listed(student: Student) -> bool:
        name = names.get(student.lms_user_id)
        is_a_group = squeezed(student.name) in groups
        return name is not None and may_be_one_name(name, student.name) and not is_a_group

    def are_listed(students: Iterable[Student]) -> bool:
        return _is_most([is_listed(each) for each in students if each.system is System.MOODLE])

    by_worksheet = {
        download
        for roster in ledger.rosters
        if are_listed(entry.student for entry in roster.entries)
        for download in roster.downloads
    }
    return [
        number
        for number, download in enumerate(ledger.downloads)
        if download.id in by_worksheet or are_listed(each.student for each in download.uploads)
    ]


def _owners_of(worksheet: Roster, ledger: Ledger) -> tuple[str, ...]:
    """The ids of one assignment's downloads. One of groups shows only by the groups' names."""
    rows = [entry.student for entry in worksheet.entries]
    numbered, groups = downloads_of(ledger, rows), groups_of(0, rows)
    worksheets = (each for each in ledger.rosters if each.system is System.MOODLE)
    taken = {download for each in worksheets for download in each.downloads}
    by_number, by_group = {}, {}
    for number, purpose in enumerate(purposes(ledger)):
        download = ledger.downloads[number]
        if worksheet.downloads and download.id not in worksheet.downloads:
            continue
        are_groups = [squeezed(upload.student.name) in groups for upload in download.uploads]
        if number in numbered:
            by_number[download.id] = purpose.notebooks
        elif download.id not in taken and _is_most(are_groups):
            by_group[download.id] = purpose.notebooks
    if not by_number and len(set(by_group.values())) > 1:
        raise CourseError("Several downloads have these groups. Grade its own with this worksheet.")
    fitting = by_number or by_group
    latest = next(reversed(fitting.values()), None)
    return tuple(key for key, notebooks in (by_group | fitting).items() if notebooks == latest)


def _is_most(findings: list[bool]) -> bool:
    return 2 * sum(findings) > len(findings)
