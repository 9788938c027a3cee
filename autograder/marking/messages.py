"""What passes between the marking page and the course, as JSON."""

from typing import Annotated, Any

import msgspec
from msgspec import Struct

from autograder.rubrics import RubricItem

Text = Annotated[str, msgspec.Meta(max_length=20_000)]


class State(Struct, frozen=True):
    """What markers have said of one answer."""

    items: tuple[str, ...] = ()
    score: float | None = None
    """Typed in, in place of rubric items."""
    comment: Text = ""
    reason: Text = ""


class Author(Struct):
    ticket: str
    """Stands for a student, and does not tell who they are."""
    answer: str
    name: str = ""


class Card(Struct):
    """One answer, and all who gave it."""

    id: str
    question: str
    authors: list[Author]
    state: State
    answer: str
    """Safe HTML if it is written, and text if it is code."""
    finding: str
    evidence: str
    automatic: float | None
    needs_a_mark: bool
    earlier_comment: str = ""


class Question(Struct):
    title: str
    points: float
    is_written: bool
    prompt: str
    model_answer: str
    rubric: list[RubricItem]


class VersionQuestion(Struct):
    """Which version counts; without `versions`, only something to know."""

    text: str
    name: str = ""
    ticket: str = ""
    notebook: str = ""
    versions: list[str] = []
    counts: int = 0


class Deck(Struct):
    questions: dict[str, Question] = {}
    cards: list[Card] = []
    choices: list[VersionQuestion] = []


class Heading(Struct):
    id: str
    title: str
    left: int


class Change(Struct, kw_only=True):
    question: str
    id: Annotated[str, msgspec.Meta(max_length=64)] = ""
    """It stays the same when the marker revises a change that is still in their browser."""
    revision: int = 0
    is_confirmed: bool = False
    """The marker was shown what stands against it, and chose this."""


class MarkChange(Change, tag="mark"):
    authors: list[Author]
    base: State
    """What the marker saw. If that no longer stands, nothing is written."""
    state: State


class RubricChange(Change, tag="rubric"):
    base: RubricItem | None
    item: RubricItem


class Batch(Struct):
    """One request to save, and the file that an assistant sends back."""

    course: str
    marker: Annotated[str, msgspec.Meta(max_length=200)]
    changes: list[MarkChange | RubricChange]


class Reply(Struct):
    refusal: str = ""
    theirs: Any = None
    """The state or rubric item that stands instead, if the marker may overrule it."""
