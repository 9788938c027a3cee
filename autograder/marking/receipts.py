"""Remember the changes that were taken, to tell a marker's revision from an old file sent again."""

from typing import TypeVar

import msgspec
from msgspec.structs import replace

from autograder.course.storage import Documents
from autograder.entities import digest
from autograder.marking.messages import MarkChange, RubricChange, State
from autograder.rubrics import RubricItem

AnyChange = TypeVar("AnyChange", MarkChange, RubricChange)


class _Receipt(msgspec.Struct, omit_defaults=True):
    revision: int
    """The highest that was taken."""
    state: State | None = None
    item: RubricItem | None = None
    """One of these two is what the change last left in the course."""


class Receipts:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._by_question: dict[str, dict[str, _Receipt]] = {}

    def rebased(self, change: AnyChange) -> AnyChange:
        """Give a change the `base` that must stand in the course if it is to be taken."""
        receipt = self._of(change.question).get(_key(change))
        if not receipt or change.is_confirmed:
            return change
        if change.revision > receipt.revision:
            return replace(change, base=receipt.state or receipt.item)
        # It has had its turn, so it may agree with what stands, but not alter it.
        return replace(change, base=change.state if isinstance(change, MarkChange) else change.item)

    def add(self, change: MarkChange | RubricChange) -> None:
        receipts, key = self._of(change.question), _key(change)
        revision = max(change.revision, receipts[key].revision if key in receipts else 0)
        if isinstance(change, MarkChange):
            receipts[key] = _Receipt(revision, state=change.state)
        else:
            receipts[key] = _Receipt(revision, item=change.item)

    def write(self) -> None:
        for question, receipts in self._by_question.items():
            if receipts:
                self._documents.write(_document(question), receipts)

    def _of(self, question: str) -> dict[str, _Receipt]:
        if question not in self._by_question:
            stored = self._documents.read(_document(question), dict[str, _Receipt])
            self._by_question[question] = stored
        return self._by_question[question]


def _key(change: MarkChange | RubricChange) -> str:
    """An earlier release's share gives no ids, so its changes are known by what they say."""
    said = change.item if isinstance(change, RubricChange) else (change.authors, change.state)
    return change.id or digest(msgspec.json.encode(said))


def _document(question: str) -> str:
    return f"receipts {digest(question)}"
