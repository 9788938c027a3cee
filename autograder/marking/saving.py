"""Record a marker's changes, unless somebody else has spoken since the marker last looked."""

import math
from dataclasses import replace

from msgspec import structs

from autograder.assignments import Task
from autograder.course.items import Item
from autograder.course.markings import Marking
from autograder.course.standings import Standings
from autograder.marking.decks import Decks, state_of
from autograder.marking.messages import Batch, MarkChange, Reply, RubricChange, State
from autograder.marking.receipts import Receipts
from autograder.rubrics import NOTHING, carried, score_of
from autograder.term.term import Member
from rlutils.errors import CourseError


def save(decks: Decks, sent: Batch, overrule: bool = False) -> list[Reply]:
    """A reply to each change. Saving the same changes twice does no harm."""
    if sent.course != decks.course:
        raise CourseError("These marks were made for another course.")
    marker = _Marker(decks, sent.marker, overrule)
    # Marks may rest on an item that comes with them.
    replies = {
        at: marker.change_item(change)
        for at, change in enumerate(sent.changes)
        if isinstance(change, RubricChange)
    }
    if changes_rubric := bool(replies):
        marker.receipts.write()
        decks.books.save()
        decks.standings = Standings(decks.books)
    for at, change in enumerate(sent.changes):
        if isinstance(change, MarkChange):
            replies[at] = marker.change_mark(change)
    decks.books.markings.add(marker.markings)
    marker.receipts.write()
    decks.books.gradebook.db.commit()
    for notebook in {change.question.partition("/")[0] for change in sent.changes}:
        decks.standings.mirror(notebook, None if changes_rubric else marker.affected(notebook))
    return [replies[at] for at in range(len(sent.changes))]


class _Marker:
    def __init__(self, decks: Decks, name: str, overrule: bool) -> None:
        self._decks, self._books = decks, decks.books
        self._name, self._overrule = name, overrule
        self.receipts = Receipts(decks.books.documents)
        self.markings: list[Marking] = []
        self._items: dict[tuple[Member, str], list[Item]] = {}

    def change_item(self, change: RubricChange) -> Reply:
        try:
            notebook, task = self._decks.task(change.question)
        except CourseError as error:
            return Reply(str(error))
        item, base = change.item, self.receipts.rebased(change).base
        is_editable = task.written and item.id != NOTHING
        if not (is_editable and item.label.strip() and abs(item.points) <= task.points):
            return Reply(
                f"An item needs a description, and at most {task.points:g} points either way."
            )
        current = {each.id: each for each in self._books.rubric(notebook, task)}.get(item.id)
        if current and current not in (base, item) and not self._overrule:
            refusal = f"Somebody has made that item “{current.label}” ({current.points:+g})."
            return Reply(refusal, current)
        edits = self._books.ledger.decisions.rubric_edits.setdefault(notebook, {})
        by_id = {each.id: each for each in (*edits.get(task.name, ()), item)}
        edits[task.name] = list(by_id.values())
        self.receipts.add(change)
        return Reply()

    def change_mark(self, change: MarkChange) -> Reply:
        try:
            notebook, task = self._decks.task(change.question)
            state = self._checked(change.state, notebook, task)
            targets = [(self._decks.member(each.ticket), each.answer) for each in change.authors]
        except CourseError as error:
            return Reply(str(error))
        found = [
            (member, item)
            for member, answer in targets
            if (item := self._item(member, notebook, task, answer))
        ]
        base = self._without_retired_items(self.receipts.rebased(change).base, notebook, task)
        for member, item in found:
            if state_of(item) not in (base, state) and not self._overrule:
                return Reply(self._who_spoke(member, notebook, item), state_of(item))
        for member, item in found:
            self._mark(member, notebook, item, state)
        if found:
            self.receipts.add(change)
        if lost := len(targets) - len(found):
            return Reply(
                f"The answer has changed since, so {lost} of {len(targets)} did not get this mark."
            )
        return Reply()

    def affected(self, notebook: str) -> list[Member]:
        """Those who were marked, and their partners."""
        marked = {marking.hand_in for marking in self.markings}
        return [
            member
            for member in self._books.term.members.values()
            if any(hand_in.id in marked for hand_in in member.hand_ins.get(notebook, ()))
        ]

    def _item(self, member: Member, notebook: str, task: Task, answer: str) -> Item | None:
        if (member, notebook) not in self._items:
            works = self._decks.standings.of([member], notebook)[0].works
            self._items[member, notebook] = [item for work in works for item in work.items]
        items = self._items[member, notebook]
        return next((i for i in items if (i.task.name, i.answer_key) == (task.name, answer)), None)

    def _without_retired_items(self, state: State, notebook: str, task: Task) -> State:
        items = carried(self._books.rubric(notebook, task), state.items)
        return structs.replace(state, items=tuple(sorted(each.id for each in items)))

    def _checked(self, state: State, notebook: str, task: Task) -> State:
        checked = self._without_retired_items(state, notebook, task)
        if len(checked.items) < len(set(state.items)):
            raise CourseError("It uses a rubric item that has been removed.")
        if state.score is not None:
            if state.items or not (math.isfinite(state.score) and 0 <= state.score <= task.points):
                raise CourseError(
                    f"A mark is either rubric items, or a number from 0 to {task.points:g}."
                )
            if not (task.written or state.reason.strip()):
                raise CourseError("An override needs a reason.")
        return checked

    def _mark(self, member: Member, notebook: str, item: Item, state: State) -> None:
        hand_in, before = member.counting(notebook), state_of(item)
        assert hand_in
        about = Marking(
            member.student.id,
            hand_in.id,
            notebook,
            item.task.name,
            item.answer_key,
            marker=self._name or "Somebody",
        )
        if (state.items, state.score, state.reason) != (before.items, before.score, before.reason):
            self.markings.append(
                replace(
                    about,
                    points=item.task.points,
                    score=state.score,
                    extra=item.entry.extra,
                    items=state.items,
                    reason=state.reason,
                )
            )
        if state.comment != before.comment:
            self.markings.append(replace(about, comment=state.comment))

    def _who_spoke(self, member: Member, notebook: str, item: Item) -> str:
        markings = self._books.markings.on(member, notebook, self._books.term)[item.task.name]
        marker = max(markings, key=lambda each: each.number).marker if markings else ""
        score = score_of(item.rubric, item.task.points) if item.rubric else item.entry.score
        given = "no mark" if score is None else f"{score:g} of {item.task.points:g}"
        comment = f", with the comment “{item.comment[:200]}”" if item.comment else ""
        return f"{marker or 'Somebody in Formgrader'} has given this answer {given}{comment}."
