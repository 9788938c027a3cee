"""Assistants' shares: a page goes out with its answers in it, and a file of marks comes back."""

import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from autograder.marking.decks import ATTENTION, Decks
from autograder.marking.messages import Batch, Change, Deck, Heading, MarkChange
from autograder.marking.page import page
from autograder.marking.saving import save
from rlutils.errors import CourseError
from rlutils.files import write_atomically

MAX_RETURNED_BYTES = 32 * 2**20


def write_shares(
    decks: Decks, notebooks: Sequence[str], questions: Sequence[str], out: Path, parts: int
) -> Iterator[tuple[Path, int]]:
    """Divide the unmarked answers, keeping like ones together. Yield each file and its count."""
    headings = [each for each in decks.headings() if each.id != ATTENTION]
    if unknown := set(questions) - {each.id.partition("/")[2] for each in headings}:
        raise CourseError(
            f"Nothing was handed in for a question called {', '.join(sorted(unknown))}."
        )
    chosen = {}
    for heading in headings:
        notebook, question = heading.id.split("/")
        is_wanted = (not notebooks or notebook in notebooks) and (
            not questions or question in questions
        )
        if heading.left and is_wanted:
            chosen[heading.id] = heading, decks.of_question(heading.id, only_open=True)
    if not chosen:
        raise CourseError("No answer is left to mark there.")
    for part in range(parts):
        share = {key: _part(deck, part, parts) for key, (_, deck) in chosen.items()}
        counts = {key: sum(len(card.authors) for card in deck.cards) for key, deck in share.items()}
        path = out.with_stem(f"{out.stem}-{part + 1}") if parts > 1 else out
        if listed := [Heading(key, chosen[key][0].title, n) for key, n in counts.items() if n]:
            settings = {"course": decks.course, "share": secrets.token_hex(8)}
            write_atomically(path, page(settings | {"headings": listed, "decks": share}))
            yield path, sum(counts.values())


def merge(decks: Decks, path: Path, overrule: bool) -> tuple[int, list[str]]:
    """Return how many changes were taken, and why each of the others was not."""
    if path.stat().st_size > MAX_RETURNED_BYTES:
        raise CourseError(f"{path} is larger than the limit of {MAX_RETURNED_BYTES // 2**20} MiB.")
    try:
        sent = msgspec.json.decode(path.read_text("utf-8-sig"), type=Batch)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise CourseError(f"{path} is not a file that “Download marks” wrote: {error}.") from None
    refusals = [
        f"{_subject(decks, change)}: {reply.refusal}"
        for change, reply in zip(sent.changes, save(decks, sent, overrule), strict=True)
        if reply.refusal
    ]
    return len(sent.changes) - len(refusals), refusals


def _subject(decks: Decks, change: Change) -> str:
    """The question, and the first of those who gave the answer."""
    authors = change.authors if isinstance(change, MarkChange) else []
    if authors and decks.knows(authors[0].ticket):
        return f"{change.question}, {decks.member(authors[0].ticket).student}"
    return change.question


def _part(deck: Deck, part: int, parts: int) -> Deck:
    cards = deck.cards[part * len(deck.cards) // parts : (part + 1) * len(deck.cards) // parts]
    for author in (author for card in cards for author in card.authors):
        author.name = ""
    return Deck(deck.questions, cards)
