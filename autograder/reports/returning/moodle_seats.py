"""Name each participant's page so that every version of Moodle gives it to the right people.

Moodle takes the first number in a path that it knows. In a group assignment, older versions know
the participants' numbers, and newer ones know only the groups'. One number may be both.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from autograder.entities import Student, System
from autograder.names import squeezed
from autograder.reports.returning.addresses import Address, AddressBook, feedback_name, label
from autograder.term.term import Member, Term

_NO_SAFE_NAME = (
    "their group's number is unknown, or Moodle might take it, and theirs, for somebody else's"
)


class Seat(NamedTuple):
    """A participant or a group, as a folder of Moodle's names it."""

    name: str
    number: str

    @property
    def prefix(self) -> str:
        return f"{label(self.name)}_{self.number}_assignsubmission_file"


class Groups:
    """Those of a group assignment. Only the folder of its upload tells a group's number."""

    def __init__(self, worksheet: Sequence[Student], folders: Collection[Seat]) -> None:
        self._group_of = {row.lms_user_id: squeezed(row.group) for row in worksheet}
        self._participants = defaultdict(list)
        for number, group in self._group_of.items():
            self._participants[group].append(number)
        self._folders = defaultdict(list)
        for folder in folders:
            self._folders[squeezed(folder.name)].append(folder)
        self._numbers = {folder.number for folder in folders}
        self._knows_all_numbers = self._participants.keys() - {""} <= self._folders.keys()

    def prefix_for(self, own: Seat) -> str:
        """Both numbers, and first one that no version takes for another's. Nothing if neither."""
        folders = self._folders.get(self._group_of.get(own.number, ""), [])
        if len(folders) != 1:
            return ""
        (group,) = folders
        are_equal = own.number == group.number
        if are_equal or (self._knows_all_numbers and own.number not in self._numbers):
            return f"{own.prefix}/{group.prefix}"
        return "" if group.number in self._group_of else f"{group.prefix}/{own.prefix}"

    def numbers_in_group_of(self, own: Seat) -> list[str]:
        return self._participants[self._group_of[own.number]]


def address_book(
    term: Term,
    notebooks: Sequence[str],
    seated: Sequence[tuple[Member, Seat]],
    worksheet: Sequence[Student],
) -> AddressBook:
    """The `worksheet` may be empty. Only that of a group assignment names groups."""
    book, file_name = AddressBook(advice=[]), feedback_name(notebooks)
    folders = _folders_of_groups(term, notebooks, worksheet)
    groups, member_at = Groups(worksheet, folders), {seat.number: member for member, seat in seated}
    for member, seat in seated:
        if not folders:
            address, path = Address([]), f"{seat.prefix}/{file_name}"
        elif prefix := groups.prefix_for(seat):
            readers = [member_at.get(number) for number in groups.numbers_in_group_of(seat)]
            address = Address([], tuple(filter(None, readers)), has_unknown_readers=None in readers)
            path = f"{prefix}_{file_name}"
        else:
            book.own_reasons[member] = _NO_SAFE_NAME
            continue
        book.addresses.setdefault(member, address).paths.append(path)
    return book


def _folders_of_groups(
    term: Term, notebooks: Sequence[str], worksheet: Sequence[Student]
) -> set[Seat]:
    names = {squeezed(row.group) for row in worksheet} - {""}
    accounts = (
        upload.student
        for download, purpose in zip(term.ledger.downloads, term.purposes, strict=True)
        if not set(purpose.notebooks).isdisjoint(notebooks)
        for upload in download.uploads
    )
    return {
        Seat(account.name, account.lms_user_id)
        for account in accounts
        if account.system is System.MOODLE and squeezed(account.name) in names
    }
