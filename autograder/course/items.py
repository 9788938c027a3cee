"""One task's mark as it finally stands: the engine's, or what the instructor made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from autograder.assignments import Task
from autograder.course.markings import Entry, Marking, answer_key
from autograder.grading.results import Mark
from autograder.rubrics import Rubric, RubricItem, carried, score_of
from autograder.term.ledger import Ruling
from rlutils.submissions.statuses import Status


@dataclass(frozen=True)
class Item:
    task: Task
    mark: Mark
    automatic: float | None = None
    entry: Entry = Entry()  # noqa: RUF009
    """What Formgrader should show. A mark on another answer is not in it."""
    comment_is_earlier: bool = False
    """Whether the comment was made on an answer that has since changed."""
    answer_key: str = ""
    finding: str = ""
    """What the engine said."""
    needs_a_mark: bool = False
    """Whether it would await a person if nobody had marked this answer."""
    rubric: tuple[RubricItem, ...] = ()
    """The items that the answer carries."""
    reason: str = ""
    """Why the instructor overrode the engine; if the status is `recheck`, on an earlier answer."""

    @property
    def comment(self) -> str:
        return self.entry.comment

    @property
    def is_open(self) -> bool:
        return self.mark.score is None or self.mark.status == Status.RECHECK

    @property
    def is_exceptional(self) -> bool:
        """Whether it is dropped or given to everyone, or its mark needs a second look."""
        return self.mark.status in (Status.DROPPED, Status.GIVEN, Status.RECHECK)


def settle(
    task: Task, mark: Mark, markings: Sequence[Marking], ruling: Ruling | None, rubric: Rubric
) -> Item:
    """Of the `markings`, a later one overrides an earlier one."""
    key = answer_key(mark)
    comment, comment_is_earlier = _comment_on(key, markings)
    item = Item(
        task,
        mark,
        automatic=mark.score,
        entry=Entry(comment=comment),
        comment_is_earlier=comment_is_earlier,
        answer_key=key,
        finding=mark.message,
    )
    if ruling and mark.status != Status.UNREADABLE:
        message = "Dropped for everyone." if ruling is Ruling.DROPPED else "Given to everyone."
        ruled = replace(mark, status=Status(ruling), score=task.points, message=message, mistake="")
        return replace(item, mark=ruled, automatic=task.points)
    by_answer = {m.answer: _scored(m, rubric, task) for m in markings if m.comment is None}
    earlier = [each for each in by_answer.values() if each.gives_marks and each.answer != key]
    if earlier or mark.score is None or mark.status.is_a_failure_to_run:
        item = replace(item, needs_a_mark=True)
    if (marking := by_answer.get(key)) and marking.gives_marks:
        return _marked(item, marking, rubric)
    if not earlier or mark.status == Status.UNREADABLE:
        return item
    return _to_recheck(item, max(earlier, key=lambda each: each.number), "The answer has changed")


def _comment_on(answer: str, markings: Sequence[Marking]) -> tuple[str, bool]:
    """The last one on this answer, or else on any; and whether it was made on another."""
    comments = [each for each in markings if each.comment is not None]
    candidates = [each for each in comments if each.answer == answer] or comments
    if not (candidates and (text := candidates[-1].comment)):
        return "", False
    return text, candidates[-1].answer != answer


def _scored(marking: Marking, rubric: Rubric, task: Task) -> Marking:
    """A changed item changes the marks that rest on it. Without its last item, there is none."""
    if not marking.items:
        return marking
    items = carried(rubric, marking.items)
    score = score_of(items, task.points) if items else None
    return replace(marking, score=score, points=task.points, items=tuple(i.id for i in items))


def _marked(item: Item, marking: Marking, rubric: Rubric) -> Item:
    task, mark = item.task, item.mark
    if marking.score is not None and marking.points != task.points:
        return _to_recheck(item, marking, "Its points have changed")
    item = replace(item, entry=item.entry._replace(score=marking.score, extra=marking.extra))
    if marking.score is None:
        return replace(item, mark=replace(mark, score=_total(item, marking)))
    if not 0 <= marking.score <= task.points:
        message = (
            f"It was given {marking.score:g} of {task.points:g} points, and awaits a correction."
        )
        return replace(item, mark=replace(mark, status=Status.RECHECK, score=None, message=message))
    message = "Marked by your instructor."
    if not task.written:
        message += f" The check said: {mark.message}"
    marked = replace(mark, status=Status.MARKED, score=_total(item, marking), message=message)
    chosen = tuple(carried(rubric, marking.items))
    return replace(item, mark=marked, rubric=chosen, reason=marking.reason)


def _to_recheck(item: Item, marking: Marking, what_changed: str) -> Item:
    score = _total(item, marking)
    given = (
        f"given {marking.score:g} of {marking.points:g}" if marking.score is not None else "marked"
    )
    message = f"{what_changed} since it was {given}, so it awaits a second look."
    if marking.score is not None and not 0 <= marking.score <= item.task.points:
        score = None
    mark = replace(item.mark, status=Status.RECHECK, score=score, message=message)
    return replace(item, mark=mark, reason=marking.reason, needs_a_mark=True)


def _total(item: Item, marking: Marking) -> float | None:
    score = item.automatic if marking.score is None else marking.score
    return None if score is None else score + (marking.extra or 0.0)
