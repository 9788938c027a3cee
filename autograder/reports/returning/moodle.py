"""Moodle gives a file to the participant whose number is in its folder's name.

The numbers are those of one assignment. A group's download has numbers of the same look, which
belong to no participant or to another.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from autograder.entities import Student, System
from autograder.names import squeezed
from autograder.reports.returning.addresses import (
    Address,
    AddressBook,
    LmsAssignment,
    label,
    sounds_like_a_group,
)
from autograder.term.ledger import Roster
from autograder.term.rows import downloads_of
from autograder.term.term import Member, Term

Numbers = dict[Member, str]
# A file counts as a change to the grade, and Moodle skips a worksheet's rows that have changed.
_UPLOAD = "with 'Upload multiple feedback files in a zip', after the filled worksheet"
_REMEDY = "give this assignment's grading worksheet with --into"


def by_downloads(assignment: LmsAssignment) -> AddressBook:
    numbers: Numbers = {}
    is_confirmed = True
    for download in assignment.downloads:
        listed = _on_worksheets(assignment, download)
        found = _in_download(assignment, download, bool(listed)) | listed
        if _agree(numbers, found):
            is_confirmed &= bool(listed) or not found.keys() - numbers.keys()
            numbers |= found
    advice = [f"Upload it to the Moodle assignment of {assignment.name}, {_UPLOAD}."]
    if not is_confirmed:
        advice.append(
            "No worksheet confirms that its folders are people's. If students handed in as groups, "
            f"do not upload it: {_REMEDY}."
        )
    addresses = {
        member: Address([_path(member.student.name, number, assignment.file_name)])
        for member, number in numbers.items()
    }
    why_not = "their participant number in this assignment is unknown, or may be a group's"
    return AddressBook(advice, addresses, f"{why_not} ({_REMEDY})")


def by_worksheet(rows: Iterable[tuple[Member, Student]], file_name: str) -> AddressBook:
    book = AddressBook([f"Upload it to the Moodle assignment of that worksheet, {_UPLOAD}."])
    book.why_not = "they match no single row of the worksheet"
    distinct = list(dict.fromkeys(rows))
    claims = Counter(row for _, row in distinct)
    for member, row in (pair for pair in distinct if claims[pair[1]] == 1):
        address = book.addresses.setdefault(member, Address([]))
        address.paths.append(_path(row.name, row.lms_user_id, file_name))
    return book


def _path(name: str, number: str, file_name: str) -> str:
    return f"{label(name)}_{number}_assignsubmission_file/{file_name}"


def _agree(known: Numbers, found: Numbers) -> bool:
    """A resit, or another week's download, numbers the same people differently."""
    owners = {number: member for member, number in known.items()}
    return all(
        known.get(member, number) == number and owners.get(number, member) is member
        for member, number in found.items()
    )


def _unambiguous(pairs: Iterable[tuple[Member, str]]) -> Numbers:
    distinct = list(dict.fromkeys(pairs))
    members, numbers = (Counter(pair[side] for pair in distinct) for side in (0, 1))
    return {m: number for m, number in distinct if members[m] == numbers[number] == 1}


def _in_download(assignment: LmsAssignment, download: int, has_worksheet: bool) -> Numbers:
    """Nobody's, if it may be a download of groups. In one assignment, all hand in alike."""
    term, uploads = assignment.term, list(assignment.uploads(download))
    accounts = [upload.student for upload, _ in uploads]
    owners = [term.people.at.get((download, account.id)) for account in accounts]
    groups = {squeezed(e.student.group) for roster in term.ledger.rosters for e in roster.entries}
    named = [(a, person) for a, person in zip(accounts, owners, strict=True) if a.name and person]
    if None in owners or any(squeezed(account.name) in groups for account, _ in named):
        return {}
    witnesses = _witnesses(term, download)
    names = {squeezed(each.name) for n in witnesses for each in term.sources[n].students}
    known = [squeezed(a.name) in names or bool(person.sources & witnesses) for a, person in named]
    could_know = max((len(term.sources[number].students) for number in witnesses), default=0)
    if 2 * sum(known) < min(len(known), could_know):
        return {}
    if not has_worksheet and any(_is_no_persons(account.name) for account in accounts):
        return {}
    return _unambiguous(
        (member, upload.student.lms_user_id)
        for upload, members in uploads
        for member in members
        if not sounds_like_a_group(upload.student.name)
    )


def _is_no_persons(name: str) -> bool:
    """Moodle gives everybody a first and a last name. Some scripts put no space between them."""
    is_one_word = len(name.split()) == 1 and name.lower() != name.upper()
    return is_one_word or sounds_like_a_group(name)


def _witnesses(term: Term, download: int) -> set[int]:
    """The sources that should know a download's people by name: rosters, or else earlier weeks."""
    named = {n for n, source in enumerate(term.sources) if any(s.name for s in source.students)}
    own = set(term.purposes[download].notebooks)
    earlier = {n for n in named if n < download and own.isdisjoint(term.purposes[n].notebooks)}
    return {number for number in named if term.sources[number].is_roster} | earlier


def _on_worksheets(assignment: LmsAssignment, download: int) -> Numbers:
    term = assignment.term
    return _unambiguous(
        (member, entry.student.lms_user_id)
        for source, roster in enumerate(term.ledger.rosters, len(term.ledger.downloads))
        if roster.system is System.MOODLE and _belongs_to(term, download, source, roster)
        for entry in roster.entries
        if (member := term.member_of(term.people.at[source, entry.student.id]))
    )


def _belongs_to(term: Term, download: int, source: int, roster: Roster) -> bool:
    """An instructor may have given another week's worksheet, as a list of the class or groups."""
    if term.ledger.downloads[download].id not in roster.downloads and roster.downloads:
        return False
    rows = [entry.student for entry in roster.entries]
    is_same_number = [
        account.lms_user_id == row.lms_user_id
        for row in rows
        for (number, _), account in term.people.at[source, row.id].accounts.items()
        if number == download and not (row.group and squeezed(row.group) == squeezed(account.name))
    ]
    if is_same_number:
        return all(is_same_number)
    has_groups = bool(roster.downloads) and any(row.group for row in rows)
    return has_groups and not _is_an_earlier_weeks(term, download, rows)


def _is_an_earlier_weeks(term: Term, download: int, rows: Sequence[Student]) -> bool:
    own = set(term.purposes[download].notebooks)
    return any(
        number < download and own.isdisjoint(term.purposes[number].notebooks)
        for number in downloads_of(term, rows)
    )
