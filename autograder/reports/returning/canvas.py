"""Canvas finds a submission by the ids of a user and of one of their files.

In a group assignment it posts the page to all of that user's group.
"""

import re
from collections import defaultdict

from autograder.entities import Student, Upload
from autograder.names import squeezed, words
from autograder.reports.returning.addresses import (
    Address,
    AddressBook,
    LmsAssignment,
    label,
    sounds_like_a_group,
)
from autograder.term.term import Member


def addresses(assignment: LmsAssignment) -> AddressBook:
    # Canvas takes only the id of a file in the latest attempt, and numbers files as they come.
    latest: dict[Member, tuple[int, Student]] = {}
    sharing: dict[int, dict[Member, None]] = defaultdict(dict)
    for download in assignment.downloads:
        for upload, members in assignment.uploads(download):
            if not (attachment := _attachment(upload)):
                continue
            sharing[attachment] |= dict.fromkeys(members)
            for member in members:
                if member not in latest or latest[member][0] < attachment:
                    latest[member] = attachment, upload.student
    # A group's download has one upload, so a partner without any may be in the same group.
    silent = defaultdict(list)
    for member in (each for each in assignment.term.members.values() if each not in latest):
        for hand_in in (h for name in assignment.notebooks for h in member.hand_ins.get(name, ())):
            silent[hand_in.id].append(member)
    book = AddressBook(
        [
            f"Upload it to the Canvas assignment of {assignment.name}, with 'Re-upload "
            "submissions'. Canvas calls each page after the student's own file: tell them to save "
            "it as .html."
        ],
        why_not="they have no file of their own in this assignment; in a Canvas group, they get "
        "the page of the member who has",
    )
    for member, (attachment, account) in latest.items():
        hand_ins = (h for name in assignment.notebooks for h in member.hand_ins.get(name, ()))
        readers = sharing[attachment] | dict.fromkeys(m for h in hand_ins for m in silent[h.id])
        is_group = len(sharing[attachment]) == 1 and _is_a_groups_name(account.name, member)
        book.addresses[member] = Address(
            [f"{_prefix(account)}_{attachment}_{assignment.file_name}"],
            readers=tuple(readers) if is_group or len(readers) > 1 else (),
            has_unknown_readers=is_group,
        )
    return book


def _attachment(upload: Upload) -> int:
    """That of a file which could not be graded is only in its name."""
    in_name = re.compile(rf"_{re.escape(upload.student.lms_user_id)}_(\d+)_")
    others = (int(found[1]) for p in upload.problems if (found := in_name.search(p.origin)))
    return max([*(version.upload_number for version in upload.versions), *others], default=0)


def _prefix(account: Student) -> str:
    if account.id.startswith("anon_") and not account.name:
        return f"anon_{account.lms_user_id}"
    name = squeezed(label(account.name))
    # The importer would read a bare number as the user's id, and `anon` as a sign.
    prefix = "student" if name.isdigit() or name == "anon" else ""
    return f"{prefix}{name}_{account.lms_user_id}"


def _is_a_groups_name(name: str, member: Member) -> bool:
    """Canvas puts the group's name before the id of one of its members."""
    names = {account.name for account in member.person.accounts.values() if account.name}
    is_other = any(squeezed(name) not in _squeezed_forms(each) for each in names)
    return bool(name) and (is_other or sounds_like_a_group(name))


def _squeezed_forms(name: str) -> set[str]:
    parts = words(name)
    return {"".join(parts[at:] + parts[:at]) for at in range(len(parts))}
