"""Work out which accounts, in all of a term's downloads and rosters, are one person."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from autograder.entities import Student, System
from autograder.names import spellings, squeezed, words
from autograder.term.ledger import Kinship

Place = tuple[int, str]
"""The number of a source, and an account's id in it."""


@dataclass(frozen=True)
class Source:
    """A download or a roster. Each person is in it once."""

    students: Sequence[Student]
    is_roster: bool = False
    notebooks: tuple[str, ...] = ()


@dataclass(eq=False)
class Person:
    accounts: dict[Place, Student] = field(default_factory=dict)
    keys: dict[object, set[str]] = field(default_factory=dict)
    """Its ids in each scope, such as one Moodle assignment, where a person has only one."""

    @property
    def ids(self) -> set[str]:
        return {student_id for _, student_id in self.accounts}

    @property
    def sources(self) -> set[int]:
        return {source for source, _ in self.accounts}

    @property
    def emails(self) -> set[str]:
        return {email for student in self.accounts.values() for email in _emails(student)}

    @property
    def spellings(self) -> set[str]:
        return {form for student in self.accounts.values() for form in _loose_names(student)}


Keys = Callable[[Student], Iterable[str]]
KeysAt = Callable[[Place], Iterable[str]]
Objection = Callable[[Person, Person], bool]


class People:
    """Accounts are joined on the firmest evidence first. In doubt, they stay apart."""

    def __init__(self, sources: Sequence[Source], kinships: Sequence[Kinship] = ()) -> None:
        self._rosters = {number for number, source in enumerate(sources) if source.is_roster}
        self.at: dict[Place, Person] = {
            (number, student.id): Person({(number, student.id): student}, _keys(student, scope))
            for number, (source, scope) in enumerate(zip(sources, _scopes(sources), strict=True))
            for student in source.students
        }
        self._students = {place: person.accounts[place] for place, person in self.at.items()}
        said = {frozenset(kinship.ids): kinship.same for kinship in kinships}
        self._kept_apart: dict[str, set[str]] = defaultdict(set)
        for first, second in (ids for ids, same in said.items() if not same):
            self._kept_apart[first].add(second)
            self._kept_apart[second].add(first)

        self._join_on_fact(self._own_ids, self._share_a_roster)
        for ids in (ids for ids, same in said.items() if same):
            if named := {person: None for (_, key), person in self.at.items() if key in ids}:
                self._join(named)
        self._join_on_fact(self._by(_emails), self._share_a_roster)
        self._join_on_fact(self._by(_logins), self.are_distinct)
        self._join_on_fact(self._by(_lms_numbers), self._are_other_numbers)
        for likeness in (_mailboxes, _exact_names, _loose_names):
            self._join_if_unambiguous(self._by(likeness))

    def __iter__(self) -> Iterator[Person]:
        return iter(dict.fromkeys(self.at.values()))

    def are_distinct(self, first: Person, second: Person) -> bool:
        """Whether the two are known to be different people."""
        return (
            not first.sources.isdisjoint(second.sources)
            or any(ids.isdisjoint(second.keys.get(scope, ids)) for scope, ids in first.keys.items())
            or self._were_separated(first, second)
        )

    def lookalikes(self) -> dict[Person, list[Person]]:
        """Those who have a name in common, and might be one person."""
        found: dict[Person, dict[Person, None]] = defaultdict(dict)
        for group in self._groups(self._by(_loose_names)):
            for first, second in combinations(group, 2):
                if not self.are_distinct(first, second):
                    found[first][second] = found[second][first] = None
        return {person: list(others) for person, others in found.items()}

    def _were_separated(self, first: Person, second: Person) -> bool:
        return bool(self._kept_apart) and any(
            not self._kept_apart[each].isdisjoint(second.ids) for each in first.ids
        )

    def _share_a_roster(self, first: Person, second: Person) -> bool:
        shared = first.sources & second.sources & self._rosters
        return bool(shared) or self._were_separated(first, second)

    def _are_other_numbers(self, first: Person, second: Person) -> bool:
        """A number alone proves little: a group's or another LMS's may equal it."""
        return (
            self.are_distinct(first, second)
            or _differ(first.emails, second.emails)
            or not _have_fitting_names(first, second)
        )

    def _own_ids(self, place: Place) -> Iterable[str]:
        student = self._students[place]
        if student.system is System.CANVAS:
            return [student.id, f"canvas/{student.lms_user_id}"]
        # The id of a row in the instructor's own list may be just its line or a running number.
        is_made_up = place[0] in self._rosters and student.system is System.NONE
        return [] if is_made_up else [student.id]

    def _by(self, keys: Keys) -> KeysAt:
        return lambda place: keys(self._students[place])

    def _groups(self, keys: KeysAt) -> Iterator[dict[Person, None]]:
        places = defaultdict(list)
        for place in self.at:
            for key in keys(place):
                places[key].append(place)
        for sharing in places.values():
            if len(group := dict.fromkeys(self.at[place] for place in sharing)) > 1:
                yield group

    def _join_on_fact(self, keys: KeysAt, objection: Objection) -> None:
        # A key that one roster gives to several rows, such as a dummy address, says nothing.
        uses = Counter((key, place[0]) for place in self.at for key in set(keys(place)))
        void = {
            key for (key, source), count in uses.items() if count > 1 and source in self._rosters
        }
        for group in self._groups(lambda place: set(keys(place)) - void):
            joined: list[Person] = []
            for person in group:
                if earlier := next((each for each in joined if not objection(each, person)), None):
                    self._join([earlier, person])
                else:
                    joined.append(person)

    def _join_if_unambiguous(self, keys: KeysAt) -> None:
        for group in self._groups(keys):
            if not any(
                self.are_distinct(first, second) or _differ(first.emails, second.emails)
                for first, second in combinations(group, 2)
            ):
                self._join(group)

    def _join(self, people: Iterable[Person]) -> None:
        first, *others = people
        for other in others:
            first.accounts |= other.accounts
            for scope, ids in other.keys.items():
                first.keys.setdefault(scope, set()).update(ids)
            self.at |= dict.fromkeys(other.accounts, first)


def _scopes(sources: Sequence[Source]) -> list[int]:
    """Give the sources that belong to one LMS assignment the same number."""
    numbers = [
        {f"{n} {squeezed(s.name)}" for s in source.students for n in _lms_numbers(s)}
        for source in sources
    ]
    names = [{squeezed(student.name) for student in source.students} for source in sources]
    scopes = list(range(len(sources)))
    for a, b in combinations([index for index in scopes if numbers[index]], 2):
        # Tutorial groups are downloaded apart. A resit has the notebooks and the names again.
        is_other_group = bool(sources[a].notebooks) and (
            sources[a].notebooks == sources[b].notebooks and not _overlap(names[a], names[b])
        )
        if is_other_group or _overlap(numbers[a], numbers[b]):
            scopes = [scopes[a] if scope == scopes[b] else scope for scope in scopes]
    return scopes


def _overlap(first: set[str], second: set[str]) -> bool:
    return 2 * len(first & second) >= min(len(first), len(second))


def _keys(student: Student, scope: int) -> dict[object, set[str]]:
    keys: dict[object, str] = {"student number": _plain(student.number)}
    if student.system is System.CANVAS:
        keys[System.CANVAS] = "".join(_lms_numbers(student))
    elif student.system is System.NBGRADER:
        keys[System.NBGRADER] = student.id
    elif student.system in (System.ILIAS, System.BLACKBOARD):
        keys[student.system] = student.lms_user_id
    else:
        keys[scope] = "".join(_lms_numbers(student))
    return {name: {key} for name, key in keys.items() if key}


def _differ(first: set[str], second: set[str]) -> bool:
    return bool(first and second) and first.isdisjoint(second)


def may_be_one_name(first: str, second: str) -> bool:
    """One may be spelled otherwise, lack a middle name, or be hidden by blind marking."""
    mine, theirs = set(words(first)), set(words(second))
    return mine <= theirs or theirs <= mine or not spellings(first).isdisjoint(spellings(second))


def _have_fitting_names(first: Person, second: Person) -> bool:
    mine, theirs = (
        [student.name for student in person.accounts.values() if student.name]
        for person in (first, second)
    )
    return (
        not (mine and theirs)
        or not first.spellings.isdisjoint(second.spellings)
        or any(may_be_one_name(a, b) for a in mine for b in theirs)
    )


def _plain(text: str) -> str:
    """Spreadsheets drop the zeros that a number starts with."""
    return text.lstrip("0") if text.isdigit() else text.casefold()


def _is_named_by_id(student: Student) -> bool:
    return student.system in (System.NONE, System.NBGRADER)


def _emails(student: Student) -> list[str]:
    return [text.casefold() for text in (student.email, student.login, student.id) if "@" in text]


def _logins(student: Student) -> list[str]:
    # An LMS's running number could equal somebody else's student number by chance.
    key = "" if student.lms_user_id.isdigit() else student.lms_user_id
    is_name = student.lms_user_id or (student.name == student.id and " " in student.id)
    own = student.id if _is_named_by_id(student) and not is_name else ""
    return [_plain(text) for text in (student.login, student.number, key, own) if _plain(text)]


def _lms_numbers(student: Student) -> list[str]:
    return [student.lms_user_id] if student.lms_user_id.isdigit() else []


def _mailboxes(student: Student) -> list[str]:
    """A folder may be called after an address's first part, or after a list's ID column."""
    mailboxes = (email.partition("@")[0] for email in _emails(student))
    own = [f"id/{student.id}"] if student.system is System.NONE else []
    return [*_logins(student), *mailboxes, *own]


def _name(student: Student) -> str:
    is_bare_id = _is_named_by_id(student) and not (student.lms_user_id or student.email)
    return student.name or (student.id if is_bare_id else "")


def _exact_names(student: Student) -> list[str]:
    return [" ".join(words(name))] if squeezed(name := _name(student)) else []


def _loose_names(student: Student) -> Iterable[str]:
    return sorted(spellings(_name(student)))
