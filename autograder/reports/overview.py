"""The class as a whole: marks per exercise, common mistakes, and what needs attention."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.course.items import Item
from autograder.course.standings import Standing, Standings
from autograder.course.work import Work
from autograder.entities import Student, WorkStatus, some
from rlutils.submissions.statuses import Status

_NEEDS_A_LOOK = (Status.ERROR, Status.STOPPED, Status.RECHECK)


class Notice(NamedTuple):
    student: Student | None
    where: str
    text: str
    notebook: str = ""
    task: str = ""


@dataclass
class TaskSummary:
    outcomes: Counter[str] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)


class Overview:
    def __init__(self, standings: Standings) -> None:
        self.assignments = standings.assignments
        self.students = len(standings)
        self.tasks: dict[tuple[str, str], TaskSummary] = defaultdict(TaskSummary)
        self.totals: dict[str, list[float]] = defaultdict(list)
        self.mistakes = defaultdict[tuple[str, str, str], list[str]](list)
        """Who made each, by notebook, exercise and name."""
        self.missing: dict[str, list[Student]] = defaultdict(list)
        self.pending = 0
        self.notices: list[Notice] = []
        self.attention = list(_questions_of_identity(standings))

    def add(self, standing: Standing) -> None:
        student = standing.student
        for failure in standing.member.failures:
            for problem in failure.problems:
                self.attention.append(
                    Notice(student, problem.origin, f"Not graded: {problem.cause}.")
                )
        for work in standing.works:
            name = work.assignment.name
            if work.status == WorkStatus.MISSING:
                self.missing[name].append(student)
            elif work.score is not None:
                self.totals[name].append(work.score)
                self._add_items(student, work)
            elif work.hand_in:
                self.attention.append(Notice(student, name, work.items[0].mark.message, name))
            advice = f"See `rlcourse versions {shlex.quote(student.id)} {name.partition('_')[0]}`."
            questions = (*work.doubts, *work.offers)
            self.attention += [
                Notice(student, name, f"{text} {advice}", name) for text in questions
            ]
            texts = [*filter(None, [work.lateness.explanation]), *work.notes]
            # A penalty may be owed to a version that displaced one handed in on time.
            listed = self.attention if work.lateness.penalty and work.notes else self.notices
            if texts:
                listed.append(Notice(student, name, " ".join(texts), name))

    def common_mistakes(self, most: int = 15) -> list[tuple[tuple[str, str, str], list[str]]]:
        return sorted(self.mistakes.items(), key=lambda each: -len(each[1]))[:most]

    def histogram(self, notebook: str, points: float, bins: int = 10) -> list[int]:
        counts = Counter(
            min(max(int(bins * total / (points or 1)), 0), bins - 1)
            for total in self.totals[notebook]
        )
        return [counts[index] for index in range(bins)]

    def _add_items(self, student: Student, work: Work) -> None:
        notebook = work.assignment.name
        for item in work.items:
            mark, summary = item.mark, self.tasks[notebook, item.task.name]
            if mark.score is None:
                self.pending += 1
            else:
                summary.scores.append(mark.score)
            summary.outcomes[_outcome(item)] += 1
            if mark.mistake:
                self.mistakes[notebook, mark.task, mark.mistake].append(student.id)
            if mark.status in _NEEDS_A_LOOK:
                where = f"{notebook}, {mark.task}"
                self.attention.append(Notice(student, where, mark.message, notebook, mark.task))


def _outcome(item: Item) -> str:
    """Which part of its task's bar in the report an answer belongs to."""
    score = item.mark.score
    if item.mark.status == Status.UNANSWERED:
        return "unanswered"
    if score is None:
        return "pending"
    if score >= item.task.points:
        return "full"
    return "part" if score else "none"


def _questions_of_identity(standings: Standings) -> Iterator[Notice]:
    term, absences = standings.term, standings.absences
    for member in term.not_on_roster():
        yield Notice(member.student, "roster", "Matches no row.")
    for member, others in absences.lookalikes.items():
        if later := [each.student.id for each in others if each.student.id > member.student.id]:
            advice = "Grade with a --roster that has emails, or use `rlcourse people`."
            yield Notice(
                member.student, "people", f"May be the same person as {some(later)}. {advice}"
            )
    if absences.anonymous and len(term.due) > 1:
        advice = "Once the names are revealed, grade again with that worksheet as --roster."
        count = len(absences.anonymous)
        yield Notice(None, "people", f"Anonymous records, joined to nobody: {count}. {advice}")
    for extension in {(e.student, e.notebook): e for e in term.unclaimed_extensions}.values():
        if extension.notebook in term.due and extension.until:
            text = f"The extension for {extension.student} is nobody's. A --roster gives addresses."
            yield Notice(None, extension.notebook, text)
