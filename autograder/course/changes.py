"""Say which marks have changed since they were last published, and why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autograder.course.storage import Documents
from autograder.course.work import Work
from autograder.entities import some
from autograder.term.term import Member, Term
from rlutils.submissions.statuses import Status

_ROUNDING = 0.02
"""How far a late penalty may stray from its old share of the marks, and be the same."""


@dataclass(frozen=True)
class Published:
    """One person's mark for one notebook, as the last run gave it out."""

    student: str
    notebook: str
    work: str
    automatic: dict[str, float | None]
    raw_score: float | None
    penalty: float
    ruled: dict[str, str]
    """Tasks that are dropped, given or to be rechecked."""
    scores: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, student: str, work: Work) -> "Published":
        assert work.hand_in
        return cls(
            student,
            work.assignment.name,
            work.hand_in.work,
            {item.task.name: item.automatic for item in work.items},
            None if work.score is None else work.raw_score,
            work.lateness.penalty,
            {item.task.name: item.mark.status for item in work.items if item.is_exceptional},
            {item.task.name: item.mark.score or 0.0 for item in work.items},
        )

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else round(self.raw_score - self.penalty, 6)


class Change(NamedTuple):
    student: str
    notebook: str
    before: float | None
    after: float | None
    why: str


class Changes:
    """What the instructor's own marking changes is no news to them, and is left out."""

    def __init__(self, documents: Documents, term: Term) -> None:
        self.found: list[Change] = []
        self._documents = documents
        self._now: list[Published] = []
        self._before: dict[tuple[str, str], list[Published]] = defaultdict(list)
        for each in documents.read("published", list[Published]):
            member = term.known_as(each.student)
            self._before[member.student.id if member else each.student, each.notebook].append(each)

    def add(self, member: Member, work: Work) -> None:
        if not work.hand_in:
            return
        earlier = self._before.pop((member.student.id, work.assignment.name), [])
        if not work.is_graded:
            self._now += earlier
            return
        now = Published.of(member.student.id, work)
        self._now.append(now)
        for before in (_with_marking_since(each, now, work) for each in earlier):
            new_rulings = {ruling for _, ruling in now.ruled.items() - before.ruled.items()}
            is_news = before.score != now.score or Status.RECHECK in new_rulings
            if is_news and (why := "; ".join(_reasons(before, now, member, work, len(earlier)))):
                self.found.append(Change(now.student, now.notebook, before.score, now.score, why))

    def finish(self) -> list[Change]:
        why = "the work no longer counts for this person"
        for (student, notebook), earlier in self._before.items():
            self.found += [Change(student, notebook, each.score, None, why) for each in earlier]
        return self.found

    def remember(self) -> None:
        self._documents.write("published", self._now)


def _with_marking_since(before: Published, now: Published, work: Work) -> Published:
    """What was published, as if the manual marks given since had been in it."""
    if before.work != now.work or before.raw_score is None or not before.scores:
        return before
    marked = (
        item.task.name
        for item in work.items
        if item.mark.status == Status.MARKED and item.task.name not in before.ruled
    )
    raw = before.raw_score + sum(now.scores[task] - before.scores.get(task, 0.0) for task in marked)
    penalty = before.penalty * raw / before.raw_score if before.raw_score else now.penalty
    return replace(before, raw_score=raw, penalty=round(penalty, 2))


def _reasons(
    before: Published, now: Published, member: Member, work: Work, records: int
) -> Iterator[str]:
    if records > 1 and before.student != now.student:
        yield f"{before.student}, who had that mark, is the same person"
    rulings = [task for task in now.automatic if before.ruled.get(task) != now.ruled.get(task)]
    if before.work != now.work:
        verb = (
            "you chose" if member.decisions[now.notebook].is_chosen else "another version counts:"
        )
        yield f"{verb} {work.hand_in}"
    elif regraded := [
        f"`{task}` {_points(before.automatic.get(task))} → {_points(now.automatic.get(task))}"
        for task in before.automatic | now.automatic
        if before.automatic.get(task) != now.automatic.get(task) and task not in rulings
    ]:
        yield f"the grader or the notebook has changed: {some(regraded)}"
    for task in rulings:
        if (ruling := now.ruled.get(task)) == Status.RECHECK:
            yield f"your mark for `{task}` needs a second look"
        elif ruling or before.ruled[task] != Status.RECHECK:
            yield f"`{task}` is {ruling or 'restored'}"
    share = before.penalty / before.raw_score if before.raw_score else 0.0
    if abs(share * (now.raw_score or 0.0) - now.penalty) > _ROUNDING:
        yield f"the late penalty was {before.penalty:g} and is {now.penalty:g}"


def _points(score: float | None) -> str:
    return "none" if score is None else f"{score:g}"
