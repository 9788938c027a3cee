"""Write the zip of feedback pages, and say who is not in it."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from autograder.course.standings import Standings
from autograder.course.work import Work
from autograder.entities import System, WorkStatus
from autograder.reports.feedback import feedback_page
from autograder.reports.returning import canvas, ilias, moodle
from autograder.reports.returning.addresses import Address, AddressBook, LmsAssignment
from autograder.term.term import Member, Term
from rlutils.errors import CourseError
from rlutils.files import write_atomically

_NOT_THE_GROUPS = "the LMS would show their page to a group, and it is not the same for all of it"
_MOST_PENDING = 20
Works = Mapping[Member, Sequence[Work]]


def pack_feedback(
    standings: Standings,
    notebooks: Sequence[str],
    out: Path,
    book: AddressBook | None = None,
) -> list[str]:
    """Return what the instructor should know. By default, the downloads give the addresses."""
    book = book or _address_book(standings.term, notebooks)
    works = _works(standings, notebooks)
    nameless = cache(lambda member: feedback_page(None, works.get(member, ())))
    packed: dict[str, bytes] = {}
    left_out: dict[str, list[Member]] = {}
    pending = []
    for member, theirs in works.items():
        address = book.addresses.get(member)
        if address and (page := _page(member, address, works, nameless)):
            packed |= dict.fromkeys(address.paths, page)
            if any(work.status in (WorkStatus.PENDING, WorkStatus.ATTENTION) for work in theirs):
                pending.append(member)
        else:
            why = _NOT_THE_GROUPS if address else book.own_reasons.get(member, book.why_not)
            left_out.setdefault(why, []).append(member)
    omissions = [f"Left out, since {why}: {_names(who)}." for why, who in left_out.items()]
    if not packed:
        raise CourseError(" ".join(["There is no page to send.", *omissions]))
    _write(out, packed)
    messages = [f"Wrote {out}. Pages: {len(packed)}.", *book.advice]
    if pending:
        which = "All of them" if len(works) == len(pending) > _MOST_PENDING else _names(pending)
        messages.append(f"Pages with marks still pending: {len(pending)}. {which}.")
        messages.append("Finish them with `rlcourse mark`, and export again.")
    if omissions:
        messages += [*omissions, "Their pages are in the course's feedback folder."]
    return messages


def _address_book(term: Term, notebooks: Sequence[str]) -> AddressBook:
    assignment = LmsAssignment(term, notebooks)
    if assignment.system in (System.MOODLE, System.CANVAS) and not assignment.has_all:
        raise CourseError(
            f"{', '.join(notebooks)} were not handed in to one assignment, and the LMS takes "
            "feedback for one at a time. Export a zip for each, with --notebook."
        )
    match assignment.system:
        case System.MOODLE:
            return moodle.by_downloads(assignment)
        case System.CANVAS:
            return canvas.addresses(assignment)
        case System.ILIAS:
            return ilias.addresses(assignment)
    reason = "This work came from no LMS that takes feedback back in a zip"
    if assignment.system is System.BLACKBOARD:
        reason = "No format is known in which Blackboard takes feedback back"
    return AddressBook(
        [f"{reason}. Each student has a folder: send each their own page, never the whole zip."],
        {
            member: Address([f"{key}/{assignment.file_name}"])
            for key, member in term.members.items()
        },
    )


def _works(standings: Standings, notebooks: Sequence[str]) -> Works:
    """Of all who handed something in."""
    found = {}
    for standing in standings:
        works = [work for work in standing.works if work.assignment.name in notebooks]
        if any(work.hand_in or work.status == WorkStatus.UNREADABLE for work in works):
            found[standing.member] = works
    return found


def _page(
    member: Member, address: Address, works: Works, nameless: Callable[[Member], bytes]
) -> bytes | None:
    """A group's page bears no name, and is sent only if it is every reader's own."""
    if not address.readers:
        return feedback_page(member.student, works[member])
    if address.has_unknown_readers and any(_is_personal(member, work) for work in works[member]):
        return None
    pages = set(map(nameless, address.readers))
    return pages.pop() if len(pages) == 1 else None


def _is_personal(member: Member, work: Work) -> bool:
    """Whether the page may show what is this member's alone, and not the group's."""
    hand_in = work.hand_in
    is_groups = not hand_in or (hand_in.is_own and hand_in.moment.upload_number)
    return not is_groups or bool(member.extensions.get(work.assignment.name))


def _write(out: Path, pages: Mapping[str, bytes]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, page in pages.items():
            archive.writestr(path, page)
    try:
        write_atomically(out, content.getvalue())
    except OSError as error:
        raise CourseError(f"Cannot write {out}: {error.strerror}.") from None


def require_free(out: Path) -> None:
    """The LMS's download is a zip too, and may be the only copy at hand."""
    if out.suffix.lower() != ".zip":
        raise CourseError(f"--feedback names the zip to write, such as {out.stem}.zip.")
    if out.exists() and not (zipfile.is_zipfile(out) and _holds_only_pages(out)):
        raise CourseError(f"{out} holds something other than feedback. Name another file.")


def _holds_only_pages(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return all(re.search(r"feedback[-\d]+\.html$", name) for name in archive.namelist())


def _names(members: Sequence[Member]) -> str:
    return "; ".join(str(member.student) for member in members)
