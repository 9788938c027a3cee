"""Find who has which participant number in a Moodle assignment.

The numbers are those of one assignment. A group's download has numbers of the same look, which
belong to no participant or to another.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from autograder.entities import Student, System
from autograder.names import squeezed
from autograder.reports.returning.addresses import AddressBook, LmsAssignment, sounds_like_a_group
from autograder.reports.returning.moodle_seats import Seat, address_book
from autograder.term.ledger import Roster
from autograder.term.rosters import downloads_of
from autograder.term.term import Member, Term

Numbers = dict[Member, str]
# A file counts as a change to the grade, and Moodle skips a worksheet's rows that have changed.
_UPLOAD = "with 'Upload multiple feedback files in a zip', after the filled worksheet"
_REMEDY = "give this assignment's grading worksheet with --into"


def by_downloads(assignment: LmsAssignment) -> AddressBook:
    numbers: Numbers = {}
    worksheet: list[Student] = []
    is_confirmed = True
    for download in assignment.downloads:
        rows = _worksheet_rows(assignment.term, download)
        listed = _unambiguous((member, row.lms_user_id) for member, row in rows if member)
        found = _in_download(assignment, download, bool(listed)) | listed
        if _agree(numbers, found):
            is_confirmed &= bool(listed) or not found.keys() - numbers.keys()
            numbers |= found
            worksheet += [row for _, row in rows]
    seated = [(member, Seat(member.student.name, number)) for member, number in numbers.items()]
    book = address_book(assignment.term, assignment.notebooks, seated, worksheet)
    book.advice.append(f"Upload it to the Moodle assignment of {assignment.name}, {_UPLOAD}.")
    if not is_confirmed:
        book.advice.append(
            "No worksheet confirms that its folders are people's. If students handed in as groups, "
            f"do not upload it: {_REMEDY}."
        )
    book.why_not = (
        f"their participant number in this assignment is unknown, or may be a group's ({_REMEDY})"
    )
    return book


def by_worksheet(
    term: Term,
    notebooks: Sequence[str],
    placed: Iterable[tuple[Member, Student]],
    worksheet: Sequence[Student],
) -> AddressBook:
    distinct = list(dict.fromkeys(placed))
    claims = Counter(row for _, row in distinct)
    seated = [(m, Seat(row.name, row.lms_user_id)) for m, row in distinct if claims[row] == 1]
    book = address_book(term, notebooks, seated, worksheet)
    book.advice.append(f"Upload it to the Moodle assignment of that worksheet, {_UPLOAD}.")
    book.why_not = "they match no single row of the worksheet"
    return book


def _agree(known: Numbers, found: Numbers) -> bool:
    """A resit, or another week's download, numbers the same people differently."""
    owners = {number: member for member, number in known.items()}
    return all(
        known.get(member, number) == number and owners.get(number, member) is member
        for member, number in found.items()
    )


def _unambiguous(pairs: Iterable[tuple[Member, str]]) -> Numbers:
    distinct = list(dict.fromkeys(pairs))
    members = Counter(member for member, _ in distinct)
    numbers = Counter(number for _, number in distinct)
    return {
        member: number for member, number in distinct if members[member] == numbers[number] == 1
    }


def _in_download(assignment: LmsAssignment, download: int, has_worksheet: bool) -> Numbers:
    """Nobody's, if it may be a download of groups. In one assignment, all hand in alike."""
    term, uploads = assignment.term, list(assignment.uploads(download))
    accounts = [upload.student for upload, _ in uploads]
    groups = {squeezed(e.student.group) for roster in term.ledger.rosters for e in roster.entries}
    named = [account for account in accounts if account.name]
    # The account of an upload that was given to a group's members is nobody's.
    if any((download, account.id) not in term.people.at for account in accounts):
        return {}
    if any(squeezed(account.name) in groups for account in named):
        return {}
    if named and not _are_known_as_people(term, download, named):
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


def _are_known_as_people(term: Term, download: int, accounts: Sequence[Student]) -> bool:
    """Whether most are on a roster or came in an earlier week, so far as there is either."""
    own = set(term.purposes[download].notebooks)
    witnesses = {
        number: source.students
        for number, source in enumerate(term.sources)
        if source.is_roster or (number < download and own.isdisjoint(source.notebooks))
        if any(student.name for student in source.students)
    }
    names = {squeezed(student.name) for students in witnesses.values() for student in students}
    known = sum(
        squeezed(account.name) in names
        or not term.people.at[download, account.id].sources.isdisjoint(witnesses)
        for account in accounts
    )
    # A small roster cannot know most of a large download.
    return 2 * known >= min(len(accounts), max(map(len, witnesses.values()), default=0))


def _worksheet_rows(term: Term, download: int) -> list[tuple[Member | None, Student]]:
    return [
        (term.member_of(term.people.at[source, entry.student.id]), entry.student)
        for source, roster in enumerate(term.ledger.rosters, len(term.ledger.downloads))
        if roster.system is System.MOODLE and _has_its_numbers(term, download, source, roster)
        for entry in roster.entries
    ]


def _has_its_numbers(term: Term, download: int, source: int, roster: Roster) -> bool:
    """An instructor may have given another week's worksheet, as a list of the class or groups.

    These numbers will address pages, so one that differs rules the worksheet out.
    """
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
        for number in downloads_of(term.ledger, rows)
    )
