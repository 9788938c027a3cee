"""ILIAS gives a file to the user whose id ends its folder's name, and to that user's whole team."""

import re
from collections import defaultdict

from autograder.entities import Student, System
from autograder.reports.returning.addresses import Address, AddressBook, LmsAssignment, label
from autograder.term.term import Member

_USER = re.compile(r"(.*)_(\d+)(?:-[0-9a-f]{8})?")
_LONGEST_WHOLE_ID = 96
"""In bytes. A longer one may have been cut short, in the middle of its number."""


def addresses(assignment: LmsAssignment) -> AddressBook:
    teams = _teams(assignment)
    has_teams = any(len(team) > 1 for team in teams.values())
    book = AddressBook(
        [f"Upload it to the ILIAS assignment of {assignment.name}, as multi-feedback."],
        why_not="their ILIAS user id or their team is not known for certain",
    )
    for member in assignment.term.members.values():
        # A user's id is the same in every assignment, unlike their team.
        folders = dict(filter(None, map(_folder, member.person.accounts.values())))
        if len(folders) == 1 and (member in teams or not has_teams):
            ((user, name),) = folders.items()
            team = teams.get(member, ())
            path = f"multi_feedback/{name}_{user}/{assignment.file_name}"
            book.addresses[member] = Address([path], team if len(team) > 1 else ())
    return book


def _teams(assignment: LmsAssignment) -> dict[Member, tuple[Member, ...]]:
    """The members of a team were each given all of its files."""
    teams: dict[Member, tuple[Member, ...]] = {}
    for download in assignment.downloads:
        by_files: dict[frozenset[str], list[Member]] = defaultdict(list)
        for upload, members in assignment.uploads(download):
            origins = [v.origin for v in upload.versions] + [p.origin for p in upload.problems]
            by_files[frozenset(origins)] += members
        teams |= {member: tuple(team) for team in by_files.values() for member in team}
    return teams


def _folder(account: Student) -> tuple[str, str] | None:
    is_whole = len(account.id.encode()) <= _LONGEST_WHOLE_ID
    if account.system is System.ILIAS and is_whole and (found := _USER.fullmatch(account.id)):
        return found[2], "_".join(map(label, found[1].split("_")))
    return None
