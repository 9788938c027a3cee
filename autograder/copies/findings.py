"""Compare a course's answers, and remember the outcome until a notebook's results change."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from nbgrader import api

from autograder.assignments import Assignment, master_digest
from autograder.copies.comparing import Answer, Match, compare
from autograder.course import database
from autograder.course.books import Books
from autograder.course.database import RESULTS, SHOWN
from autograder.course.markings import Shown
from autograder.course.storage import decode
from autograder.entities import digest
from autograder.grading.results import Result
from autograder.term.term import Term
from rlutils.submissions.statuses import Status

COLUMNS = ("student", "other", "notebook", "task", "reason")
_MOST_TEXTS = 10
_PICTURE = re.compile(r"<img [^<>]*>")


@dataclass
class Variant:
    """One text, and all who handed it in."""

    students: list[str]
    reason: str
    text: str
    """Empty after a finding's first few, which keeps the report of a large class small."""


@dataclass
class Resemblance:
    """The answers that are like one student's, or like the course's own."""

    notebook: str
    task: str
    is_written: bool
    other: str
    """A student, or nobody if `text` is the course's own."""
    text: str
    versions: list[Variant]

    @property
    def students(self) -> list[str]:
        return [student for version in self.versions for student in version.students]

    @property
    def source(self) -> str:
        return self.other or ("model answer" if self.is_written else "published solution")


@dataclass
class _Remembered:
    key: str = ""
    findings: list[Resemblance] = field(default_factory=list)


def find_copies(books: Books, assignments: Iterable[Assignment]) -> list[Resemblance]:
    findings = []
    for assignment in assignments:
        name, teams = assignment.name, _teams(books.term, assignment.name)
        key = hashlib.sha256(digest(_rules(), master_digest(name), sorted(teams.items())).encode())
        for student, result in _results(books, name):
            key.update(f"{student}\0{result}".encode())
        document = f"copies {digest(name)}"
        remembered = books.documents.read(document, _Remembered)
        if remembered.key != key.hexdigest():
            matches = compare(assignment, _answers(_results(books, name), teams))
            remembered = _Remembered(key.hexdigest(), _gathered(assignment, matches))
            books.documents.write(document, remembered)
        findings += remembered.findings
    return findings


def rows_of(findings: Iterable[Resemblance]) -> Iterator[tuple[str, ...]]:
    for finding in findings:
        for version in finding.versions:
            for student in version.students:
                yield student, finding.source, finding.notebook, finding.task, version.reason


def students_in(findings: Sequence[Resemblance]) -> set[str]:
    others = {finding.other for finding in findings if finding.other}
    return others | {student for finding in findings for student in finding.students}


@cache
def _rules() -> str:
    """An upgrade that compares differently must compare again."""
    return digest([path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))])


def _results(books: Books, notebook: str) -> Iterator[tuple[str, str]]:
    """What the engine found in the work that counts, whatever an instructor made of it."""
    query = database.graded_notebooks(RESULTS.c.result, SHOWN.c.body)
    query = query.where(api.Assignment.name == notebook).order_by("student")
    for row in books.gradebook.db.execute(query):
        member = books.term.members.get(row.student)
        counts = member.counting(notebook) if member else None
        if counts and row.body and decode(row.body, Shown).work == counts.work:
            yield row.student, row.result


def _teams(term: Term, notebook: str) -> dict[str, str]:
    """Name each student's team after one of its members. Partners share a hand-in."""
    teams = {student: {student} for student in term.members}
    first_author: dict[object, str] = {}
    for student, member in term.members.items():
        for hand_in in member.hand_ins.get(notebook, ()):
            # Canvas may give each member of a group a copy, under the one upload's number.
            upload = hand_in.moment.upload_number
            for key in [hand_in.id, (upload, hand_in.work)] if upload else [hand_in.id]:
                team = teams[first_author.setdefault(key, student)]
                if student not in team:
                    team |= teams[student]
                    teams |= dict.fromkeys(teams[student], team)
    return {student: min(team) for student, team in teams.items()}


def _answers(results: Iterable[tuple[str, str]], teams: dict[str, str]) -> dict[str, list[Answer]]:
    answers = defaultdict(list)
    for student, result in results:
        for mark in Result.loads(result).marks:
            if mark.answer and mark.status != Status.UNANSWERED:
                is_wrong = mark.score is not None and mark.status != Status.CORRECT
                text = _PICTURE.sub("", mark.answer)
                answer = Answer(student, teams[student], text, is_wrong, bool(mark.mistake))
                answers[mark.task].append(answer)
    return answers


def _gathered(assignment: Assignment, matches: Iterable[Match]) -> list[Resemblance]:
    alike: dict[str, dict[Answer, dict[tuple[str, str], list[str]]]] = defaultdict(dict)
    for match in matches:
        versions = alike[match.task].setdefault(match.other, {})
        versions.setdefault((match.reason, match.answer.text), []).append(match.answer.student)
    return [
        Resemblance(
            assignment.name,
            task.name,
            task.written,
            other.student,
            other.text,
            [
                Variant(students, reason, text if number < _MOST_TEXTS else "")
                for number, ((reason, text), students) in enumerate(versions.items())
            ],
        )
        for task in assignment.tasks
        for other, versions in alike[task.name].items()
    ]
