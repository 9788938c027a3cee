"""One person's standing in one notebook."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from autograder.assignments import Assignment
from autograder.course.items import Item
from autograder.course.lateness import Lateness
from autograder.entities import WorkStatus
from autograder.term.counting import HandIn
from rlutils.submissions.statuses import Status


@dataclass(frozen=True)
class Work:
    assignment: Assignment
    items: list[Item]
    hand_in: HandIn | None = None
    timestamp: datetime | None = None
    due: datetime | None = None
    lateness: Lateness = Lateness()  # noqa: RUF009
    doubts: tuple[str, ...] = ()
    """No LMS gets the mark until these are settled."""
    offers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_graded: bool = True
    is_unmatched: bool = False
    """None is theirs for certain, but work under another id may be."""

    @cached_property
    def raw_score(self) -> float:
        return round(sum(item.mark.score or 0.0 for item in self.items), 6)

    @cached_property
    def status(self) -> WorkStatus:
        statuses = {item.mark.status for item in self.items}
        if absent := statuses & {Status.MISSING, Status.UNREADABLE}:
            return WorkStatus(absent.pop())
        if self.doubts or self.is_unmatched:
            return WorkStatus.ATTENTION
        is_open = any(item.is_open for item in self.items)
        return WorkStatus.PENDING if is_open else WorkStatus.GRADED

    @cached_property
    def score(self) -> float | None:
        is_absent = self.status in (WorkStatus.MISSING, WorkStatus.UNREADABLE)
        if is_absent or self.is_unmatched or not self.is_graded:
            return None
        return round(self.raw_score - self.lateness.penalty, 6)
