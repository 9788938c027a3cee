"""A whole term, derived from its ledger: the class, and what counts for each member of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from autograder.entities import Problem, RosterEntry, Student, System, Upload, digest
from autograder.names import squeezed
from autograder.term.chronology import Moment
from autograder.term.counting import Decision, HandIn, decide
from autograder.term.ledger import Channel, Download, Ledger, Roster
from autograder.term.people import People, Person, Place, Source
from autograder.term.purposes import purposes
from rlutils.errors import CourseError


@dataclass(frozen=True)
class Failure:
    """An upload that holds something which cannot be used."""

    problems: tuple[Problem, ...]
    moment: Moment
    notebooks: tuple[str, ...]
    """What its download is for."""
    lacking: tuple[str, ...]
    """Those of them that it holds no work on."""


@dataclass(eq=False)
class Member:
    """One person's record for the whole term."""

    student: Student
    person: Person
    hand_ins: dict[str, list[HandIn]] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    """Those that no later upload has put right."""
    extensions: dict[str, datetime | None] = field(default_factory=dict)

    def counting(self, notebook: str) -> HandIn | None:
        return self.decisions[notebook].counts if notebook in self.decisions else None

    def versions(self, notebook: str) -> list[list[HandIn]]:
        """The hand-ins of each different version, in the order in which they were recorded."""
        by_work = defaultdict(list)
        for hand_in in self.hand_ins.get(notebook, ()):
            by_work[hand_in.work].append(hand_in)
        return list(by_work.values())


class Term:
    def __init__(
        self, ledger: Ledger, notebooks: Collection[str], established: Collection[str] = ()
    ) -> None:
        """Only `notebooks` are heeded. Whoever has an id among the `established` keeps it."""
        self.ledger, self._notebooks = ledger, notebooks
        self.purposes = purposes(ledger)
        self.due = sorted({n for each in self.purposes for n in each.notebooks if n in notebooks})
        # The sources are numbered: the downloads, the rosters, then those entered through nbgrader.
        self._first_roster = len(ledger.downloads)
        self._enrolment = self._first_roster + len(ledger.rosters)
        self._latest_roster = self._enrolment - 1 if ledger.rosters else None
        self._groups = {
            (number, upload.student.id): places
            for number, download in enumerate(ledger.downloads)
            for upload, places in self._groups_in(download)
        }
        self.sources = list(self._sources())
        self.people = People(self.sources, ledger.decisions.kinships)

        self._members = {person: Member(Student(""), person) for person in self.people}
        self.partners = {
            notebook: download.partners
            for download, purpose in zip(ledger.downloads, self.purposes, strict=True)
            for notebook in purpose.notebooks
            if download.partners
        } | ledger.decisions.partners
        """By notebook, the ids of each group that a file of pairs names."""
        self._partners = {name: self._partners_in(name) for name in self.partners}
        for number in range(len(ledger.downloads)):
            self._distribute(number)
        self.members = self._name_the_class(set(established))
        self._by_id = {each: m for m in self.members.values() for each in m.person.ids}
        self._by_id |= self.members
        self._by_email = {each: m for m in self.members.values() for each in m.person.emails}
        self.unclaimed_extensions = []
        for extension in ledger.decisions.extensions:
            if member := self.known_as(extension.student):
                member.extensions[extension.notebook] = extension.until
            else:
                self.unclaimed_extensions.append(extension)
        self._decide()
        held = (each for member in self.members.values() for each in member.hand_ins.values())
        self.hand_in_ids = {hand_in.id for each in held for hand_in in each}

    def known_as(self, key: str) -> Member | None:
        """Who has this account id or email address."""
        return self._by_id.get(key) or self._by_email.get(key.casefold())

    def find(self, text: str) -> Member:
        """The one person whom an instructor means by an id, address, login or name."""
        if member := self.known_as(text.strip()):
            return member
        found = [member for member in self.members.values() if _is_called(member.person, text)]
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(member.student.id for member in found)
            raise CourseError(f"Several people are called {text!r}. Name one of: {ids}.")
        raise CourseError(f"Nobody is known as {text!r}. `rlcourse people` lists the class.")

    def member_of(self, person: Person) -> Member | None:
        member = self._members[person]
        return member if member.student.id else None

    def not_on_roster(self) -> list[Member]:
        """Those who handed in work that the latest roster should, and does not, account for."""
        if not self.ledger.rosters:
            return []
        roster, source = self.ledger.rosters[-1], self._latest_roster
        covered = {
            number
            for number, download in enumerate(self.ledger.downloads)
            if download.id in roster.downloads or not roster.downloads
        }
        return [
            member
            for member in self.members.values()
            if source not in member.person.sources and member.person.sources & covered
        ]

    def overtaken(self, downloads: Collection[int]) -> Iterator[tuple[Member, HandIn, HandIn]]:
        """Work in these downloads that is older than the version that counts, with that version."""
        for member in self.members.values():
            for notebook, hand_ins in member.hand_ins.items():
                theirs = [h for h in hand_ins if h.is_own and h.moment.graded in downloads]
                counts = member.counting(notebook)
                if not (theirs and counts) or any(each.work == counts.work for each in theirs):
                    continue
                if counts.moment.compare(theirs[0].moment) > 0:
                    yield member, theirs[0], counts

    def _rosters_of(self, download: Download) -> Iterator[tuple[int, Roster]]:
        for number, roster in enumerate(self.ledger.rosters, self._first_roster):
            if download.id in roster.downloads:
                yield number, roster

    def _groups_in(self, download: Download) -> Iterator[tuple[Upload, list[Place]]]:
        """An upload that bears the name of a roster's group belongs to that group's members."""
        # Groups change from week to week, so another download's roster says nothing of these.
        rosters = [
            (number, roster)
            for number, roster in enumerate(self.ledger.rosters, self._first_roster)
            if not roster.downloads and roster.system is System.NONE
        ]
        rosters += self._rosters_of(download)
        groups: dict[str, list[Place]] = {}
        for number, roster in rosters:
            groups |= groups_of(number, [entry.student for entry in roster.entries])
        for upload in download.uploads if groups else ():
            if places := groups.get(squeezed(upload.student.name)):
                yield upload, places

    def _sources(self) -> Iterator[Source]:
        for number, download in enumerate(self.ledger.downloads):
            students = [u.student for u in download.uploads]
            individuals = [each for each in students if (number, each.id) not in self._groups]
            yield Source(individuals, notebooks=self.purposes[number].notebooks)
        for roster in self.ledger.rosters:
            yield Source([entry.student for entry in roster.entries], is_roster=True)
        yield Source(list(self.ledger.decisions.enrolled.values()))

    def _partners_in(self, notebook: str) -> dict[Member, list[Member]]:
        by_id = {place[1]: self._members[person] for place, person in self.people.at.items()}
        groups = [
            list(dict.fromkeys(by_id[each] for each in group if each in by_id))
            for group in self.partners[notebook]
        ]
        return {member: group for group in groups for member in group}

    def _distribute(self, number: int) -> None:
        """Give each upload of a download to its authors."""
        download = self.ledger.downloads[number]
        rows: dict[Person, list[RosterEntry]] = defaultdict(list)
        for source, roster in self._rosters_of(download):
            for entry in roster.entries:
                rows[self.people.at[source, entry.student.id]].append(entry)
        for upload in download.uploads:
            group = self._groups.get((number, upload.student.id))
            places = group or [(number, upload.student.id)]
            entries = [entry for place in places for entry in rows[self.people.at[place]]]
            time = _time_of(None if group else upload.student, entries)
            for place in places:
                member = self._members[self.people.at[place]]
                self._receive(member, place, upload, number, time)
                if upload.problems:
                    self._fail(member, upload, number, time)

    def _fail(self, member: Member, upload: Upload, number: int, time: datetime | None) -> None:
        notebooks = self.purposes[number].notebooks
        attempt = next(filter(None, (problem.submitted for problem in upload.problems)), None)
        worked = {each.notebook for each in upload.versions if not (each.is_blank or attempt)}
        lacking = tuple(name for name in notebooks if name not in worked)
        failure = Failure(
            upload.problems, Moment.of(upload, attempt or time, number), notebooks, lacking
        )
        member.failures.append(failure)
        for name in lacking:
            for partner in self._partners.get(name, {}).get(member, ()):
                if partner is not member:
                    partner.failures.append(replace(failure, lacking=(name,)))

    def _receive(
        self, member: Member, place: Place, upload: Upload, number: int, time: datetime | None
    ) -> None:
        download, purpose = self.ledger.downloads[number], self.purposes[number]
        for version in upload.versions:
            name = version.notebook
            if name not in self._notebooks:
                continue
            by_folder = version.assignment if download.notebooks is None else ""
            hand_in = HandIn(
                download.id_of(version),
                version,
                download.name,
                download.channel,
                Moment.of(upload, version.submitted or time, number),
                place,
                is_own=name == by_folder if by_folder else name in purpose.notebooks,
                was_due=name in purpose.due_before,
            )
            for author in self._partners.get(name, {}).get(member, [member]):
                theirs = hand_in if author is member else replace(hand_in, is_partners=True)
                author.hand_ins.setdefault(name, []).append(theirs)

    def _name_the_class(self, established: set[str]) -> dict[str, Member]:
        """Whoever handed in, was enrolled through nbgrader, or is on the latest roster."""
        listed = {self._enrolment, self._latest_roster}
        members: dict[str, Member] = {}
        taken: set[str] = set()
        for person, member in self._members.items():
            is_in_a_download = min(person.sources) < self._first_roster
            has_work = member.hand_ins or member.failures
            if not (is_in_a_download or has_work or person.sources & listed):
                continue
            student_id = self._id_for(person, established)
            if student_id.casefold() in taken and not _is_nbgraders(person, student_id):
                student_id = f"{student_id}-{digest(*sorted(person.ids), *person.emails)[:8]}"
            taken.add(student_id.casefold())
            accounts = [person.accounts[place] for place in sorted(person.accounts)]
            member.student = _merged(student_id, accounts)
            members[student_id] = member
        return dict(sorted(members.items()))

    def _id_for(self, person: Person, established: set[str]) -> str:
        def priority(place: Place) -> tuple[object, ...]:
            source, student_id = place
            # nbgrader's exchange finds a student's work and feedback by its own id.
            is_download = source < self._first_roster
            in_place = is_download and self.ledger.downloads[source].channel is Channel.IN_PLACE
            is_nbgraders = person.accounts[place].system is System.NBGRADER
            return not in_place, student_id not in established, not is_nbgraders, place

        return min(person.accounts, key=priority)[1]

    def _decide(self) -> None:
        said = self.ledger.decisions
        choices = {(self.known_as(each.student), each.notebook): each for each in said.choices}
        for member in self.members.values():
            for name, hand_ins in member.hand_ins.items():
                member.decisions[name] = decide(hand_ins, choices.get((member, name)), said.times)
            downloads_seen = {
                name: choice.downloads_seen
                for name in self.due
                if (choice := choices.get((member, name)))
            }
            left = (_outstanding(failure, member, downloads_seen) for failure in member.failures)
            distinct = {(each.problems, each.lacking): each for each in left if each}
            member.failures = list(distinct.values())


def groups_of(source: int, students: Sequence[Student]) -> dict[str, list[Place]]:
    """A roster's rows by the squeezed name of their group."""
    groups = defaultdict(list)
    names = {squeezed(student.name) for student in students}
    for student in students:
        # A group of one that is called after its member is that person.
        if squeezed(student.group) and squeezed(student.group) not in names:
            groups[squeezed(student.group)].append((source, student.id))
    return groups


def _time_of(account: Student | None, entries: Sequence[RosterEntry]) -> datetime | None:
    """A worksheet with other participant numbers has the times of another assignment."""
    times = (
        entry.submitted
        for entry in entries
        if not (account and account.system is entry.student.system is System.MOODLE)
        or account.lms_user_id == entry.student.lms_user_id
    )
    return min(filter(None, times), default=None)


def _outstanding(failure: Failure, member: Member, seen: dict[str, int]) -> Failure | None:
    """What is left of a failure after later uploads, and after the instructor's choices."""

    def is_put_right(notebook: str) -> bool:
        return failure.moment.graded < seen.get(notebook, 0) or any(
            not each.version.is_blank and each.moment.compare(failure.moment) > 0
            for each in member.hand_ins.get(notebook, ())
            if each.is_own or each is member.counting(notebook)
        )

    at_stake = failure.lacking or failure.notebooks or member.hand_ins
    if at_stake and all(map(is_put_right, at_stake)):
        return None
    return replace(failure, lacking=tuple(n for n in failure.lacking if not is_put_right(n)))


def _is_called(person: Person, text: str) -> bool:
    names = (name for account in person.accounts.values() for name in (account.name, account.login))
    return any(name and squeezed(name) == squeezed(text) for name in names)


def _is_nbgraders(person: Person, student_id: str) -> bool:
    return any(s.id == student_id and s.system is System.NBGRADER for s in person.accounts.values())


def _merged(student_id: str, accounts: Sequence[Student]) -> Student:
    """Rosters come after downloads, so the name that a file was given is the last resort."""

    def latest(detail: str) -> str:
        return next(filter(None, (getattr(each, detail) for each in reversed(accounts))), "")

    key = latest("lms_user_id") or latest("login")
    return Student(student_id, latest("name"), key, latest("email"), latest("login"))
