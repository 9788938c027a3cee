"""What the LMSs' ways of addressing a page have in common."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from autograder.entities import System, Upload
from autograder.names import words
from autograder.term.ledger import Channel
from autograder.term.term import Member, Term
from rlutils.errors import CourseError

_TAKE_FEEDBACK = (System.MOODLE, System.CANVAS, System.ILIAS)
_GROUP_WORDS = """
    group groups team pair gruppe groupe grupo gruppo groep grupp grupa equipe equipo squadra
    binome pareja tandem and und
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Address:
    paths: list[str]
    """In the zip. A Moodle group that the course takes for one person has several."""
    readers: tuple[Member, ...] = ()
    """If the LMS may show the page to a group, all of it that the course knows."""
    has_unknown_readers: bool = False


@dataclass
class AddressBook:
    advice: list[str]
    addresses: dict[Member, Address] = field(default_factory=dict)
    why_not: str = ""
    """Why the others have none."""
    own_reasons: dict[Member, str] = field(default_factory=dict)
    """Of those to whom `why_not` does not apply."""


class LmsAssignment:
    """The downloads of one LMS assignment: the one that these notebooks were handed in to."""

    def __init__(self, term: Term, notebooks: Sequence[str]) -> None:
        self.term, self.notebooks = term, notebooks
        self.file_name = feedback_name(notebooks)
        downloads = term.ledger.downloads
        theirs = [
            number
            for number, purpose in enumerate(term.purposes)
            if downloads[number].uploads and set(purpose.notebooks) & set(notebooks)
        ]
        if not theirs:
            raise CourseError(f"No download is for {', '.join(notebooks)}. Grade it first.")
        # What came by email, a latecomer's download and a resit are all smaller, or later.
        from_lms = [number for number in theirs if self._system_of(number) in _TAKE_FEEDBACK]
        candidates = from_lms or theirs
        largest = max(len(downloads[number].uploads) for number in candidates)
        first = next(n for n in candidates if 2 * len(downloads[n].uploads) >= largest)
        self.name, self.system = downloads[first].name, self._system_of(first)
        own = set(term.purposes[first].notebooks)
        self.has_all = own >= set(notebooks)
        self.downloads = [first] + [
            number
            for number in theirs
            if number != first and self._system_of(number) is self.system
            if own >= set(term.purposes[number].notebooks)
        ]

    def uploads(self, number: int) -> Iterator[tuple[Upload, list[Member]]]:
        """Each upload of a download, with its owner or with the members of its group."""
        download, authors = self.term.ledger.downloads[number], defaultdict(list)
        for member in self.term.members.values():
            for hand_ins in member.hand_ins.values():
                for hand_in in (each for each in hand_ins if not each.is_partners):
                    authors[hand_in.id].append(member)
        for upload in (each for each in download.uploads if each.student.system is self.system):
            if person := self.term.people.at.get((number, upload.student.id)):
                yield upload, [*filter(None, [self.term.member_of(person)])]
            else:
                group = (m for version in upload.versions for m in authors[download.id_of(version)])
                yield upload, list(dict.fromkeys(group))

    def _system_of(self, number: int) -> System:
        download = self.term.ledger.downloads[number]
        # Before the ledger, work was filed under a person's first id, whichever week's that was.
        if download.channel in (Channel.MIGRATED, Channel.SUPERSEDED):
            return System.NONE
        systems = [upload.student.system for upload in download.uploads]
        return max(dict.fromkeys(systems), key=systems.count)


def feedback_name(notebooks: Sequence[str]) -> str:
    """No `_` comes before a number, which an importer might take for an id."""
    return "-".join(["feedback", *(name.partition("_")[0] for name in notebooks)]) + ".html"


def label(name: str) -> str:
    """A name as one harmless part of a file's. No importer reads it, but people do."""
    kept = "".join(c if c.isalnum() or c in "-'" else " " for c in name)
    return " ".join(kept.split())[:60].strip("-' ") or "Participant"


def sounds_like_a_group(name: str) -> bool:
    bare = (word.rstrip("0123456789") for word in words(name))
    return any(sign in name for sign in "&+") or any(word in _GROUP_WORDS for word in bare)
