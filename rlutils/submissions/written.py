"""Find the written answers of a notebook, whatever became of their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from rlutils.checks.notebook_file import PLACEHOLDER, Cell
from rlutils.submissions.prose import is_prose, may_answer, remarks
from rlutils.updating.editions import COURSE_ID, is_as_handed_out
from rlutils.updating.wording import POINTS, added_to_question, added_to_text, shared, title

_COURSE_CODE = re.compile(r"""^(?:if ready|check|check_saved)\(["']|# YOUR CODE HERE""", re.M)
_POINTS_ELSEWHERE = re.compile(r"\b(?:see|below|above|end|bottom|next cell|s\. ?[ou])\b", re.I)
_MOST_WORDS_OF_A_POINTER = 15
_LEAST_WORDS_TO_RECOGNISE = 12
_LEAST_SHARED = 0.5
"""A cell that holds this share of a text's wording is taken for a revision of it."""


@dataclass
class Written:
    name: str
    question: str
    found: bool = False
    """Whether the notebook still has the question or its answer cell."""
    cells: list[Cell] = field(default_factory=list)
    """What the student put under the question."""
    elsewhere: list[Cell] = field(default_factory=list)
    """The student's other prose, if the answer may be there. Then a person must look."""

    @property
    def title(self) -> str:
        return title(self.question)

    @property
    def prose(self) -> str:
        return "\n".join(cell.source for cell in self.cells if is_prose(cell))

    @property
    def is_short(self) -> bool:
        """Then it may only say, in whatever language, where the answer is."""
        return len(self.prose.split()) <= _MOST_WORDS_OF_A_POINTER


def questions_in(handed_out: Sequence[Cell]) -> dict[str, str]:
    pairs = pairwise(handed_out)
    return {c.grade_id: above.source for above, c in pairs if c.grade_id and c.kind != "code"}


def find_written(
    handed_out: Sequence[Cell], cells: Sequence[Cell], earlier: Sequence[str] = ()
) -> list[Written]:
    """`handed_out` is today's notebook. The student's may ask its questions in `earlier` words."""
    edition = _edition_of(tuple(handed_out))
    answers = [Written(name, text) for name, text in edition.questions.items()]
    strays = _sort_cells(cells, answers, edition, earlier)
    for number, answer in enumerate(answers, 1):
        if answer.is_short or _mentions(strays, answer, number):
            answer.elsewhere += strays
        for other in answers:
            if other is not answer and _may_hold(other, answer, number):
                answer.elsewhere += other.cells
    return answers


class _Edition:
    """What today's notebook holds as it is handed out."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.questions = questions_in(cells)
        self.sources = {cell.source.strip() for cell in cells} - {PLACEHOLDER}
        self.stamps = {cell.stamp for cell in cells}
        self.texts = [cell.source for cell in cells if cell.kind != "code" and not cell.grade_id]
        code = "\n".join(cell.source for cell in cells if cell.kind == "code")
        self.code_lines = {line.strip() for line in code.split("\n")}

    def has(self, cell: Cell) -> bool:
        return cell.source.strip() in self.sources


_edition_of = lru_cache(maxsize=32)(_Edition)


def _sort_cells(
    cells: Sequence[Cell], answers: Sequence[Written], edition: _Edition, earlier: Sequence[str]
) -> list[Cell]:
    """Give each answer what the student put under its question. Return their other prose."""
    questions, places = _anchors(answers, cells, edition)
    untouched = {at for at, c in enumerate(cells) if edition.has(c) or is_as_handed_out(c)}
    edited = _edited_in_another_edition(cells, untouched, edition)
    # The student's own cells that stand between the course's, and under no question.
    stretches: list[list[Cell]] = [[]]
    current = stretches[-1]
    for at, cell in enumerate(cells):
        text = cell.source.replace(PLACEHOLDER, "").strip()
        if answer := questions.get(at) or places.get(at):
            answer.found, current = True, answer.cells
            if at in questions:
                text = _typed_into_question(cell, answer.question, earlier)
        elif (original := _original(cell, at in untouched, edition)) is not None:
            stretches.append(current := [])
            if at in untouched or text in edition.sources:
                text = ""
            elif cell.kind == "code":
                if text := remarks(cell.source, edition.code_lines):
                    cell = replace(cell, kind="raw")
            elif at not in edited or shared(text, original) == 1:
                text = added_to_text(text, original) if original else ""
        if text:
            current.append(replace(cell, source=text))
    return [cell for stretch in stretches if stretch for cell in _from_first_to_last_prose(stretch)]


def _may_hold(other: Written, answer: Written, number: int) -> bool:
    """Whether `answer` may stand under the other question, beside that one's or in its place."""
    if answer.prose:
        return answer.is_short and bool(_POINTS_ELSEWHERE.search(answer.prose))
    return _mentions(other.cells, answer, number) or may_answer(
        other.prose, answer.question, stands_under=other.question
    )


def _edited_in_another_edition(
    cells: Sequence[Cell], untouched: set[int], edition: _Edition
) -> set[int]:
    """Text cells whose first wording is gone, so that no part of them may be left out."""
    differing = {
        at
        for at, cell in enumerate(cells)
        if cell.kind != "code" and not (cell.grade_id or edition.has(cell)) and _is_numbered(cell)
    }
    changed = differing - untouched
    # Without stamps, a cell can only be called edited in an edition that is known.
    is_known = 2 * len(changed) < len(differing)
    stamps = {at: cells[at].stamp for at in changed}
    return {
        at for at, stamp in stamps.items() if stamp not in edition.stamps and (stamp or is_known)
    }


def _typed_into_question(cell: Cell, question: str, earlier: Sequence[str]) -> str:
    if cell.source == question:
        return ""
    known = [question, *(text for text in earlier if shared(cell.source, text) >= _LEAST_SHARED)]
    # The longest of the wordings that the cell holds best.
    asked = max(known, key=lambda text: (shared(cell.source, text), len(text)))
    return added_to_question(cell.source, asked)


def _anchors(
    answers: Sequence[Written], cells: Sequence[Cell], edition: _Edition
) -> tuple[dict[int, Written], dict[int, Written]]:
    """By position: the cells that hold a question, and those that were given for an answer."""
    by_name = {answer.name: answer for answer in answers}
    places = {at: by_name[c.grade_id] for at, c in enumerate(cells) if c.grade_id in by_name}
    questions = {
        at: answer
        for at, cell in enumerate(cells)
        if cell.kind != "code" and not cell.grade_id
        for answer in answers
        if _asks(cell, answer.question, edition)
    }
    # What was renamed or reworded is known by its partner, and failing that by its order.
    pairs = {
        (question, place): places.get(place) or questions.get(question)
        for question, place in _pairs(cells, questions)
    }
    unknown = [pair for pair, answer in pairs.items() if answer is None]
    placed = {answer.name for answer in [*questions.values(), *places.values()]}
    missing = [answer for answer in answers if answer.name not in placed]
    if len(missing) == len(unknown):
        pairs.update(zip(unknown, missing, strict=True))
    for (question, place), answer in pairs.items():
        if answer:
            questions[question] = places[place] = answer
    return questions, places


def _asks(cell: Cell, question: str, edition: _Edition) -> bool:
    if edition.has(cell):
        return cell.source.strip() == question.strip()
    return title(cell.source) == title(question) or shared(cell.source, question) >= _LEAST_SHARED


def _pairs(cells: Sequence[Cell], questions: dict[int, Written]) -> Iterator[tuple[int, int]]:
    """The positions of what looks like a question, and of its answer cell, or -1 for either."""
    above = -1
    for at, cell in enumerate(cells):
        if (cell.kind != "code" and cell.grade_id) or _follows(cell, cells, above):
            yield above, at
            above = -1
        elif at in questions or _is_numbered(cell) or _has_points(cell):
            if above >= 0 and "question" in title(cells[above].source).casefold():
                yield above, -1
            above = at if at in questions or _has_points(cell) else -1
    if above >= 0 and "question" in title(cells[above].source).casefold():
        yield above, -1


def _follows(cell: Cell, cells: Sequence[Cell], above: int) -> bool:
    """Whether it is the text cell that the build put right below the one at `above`."""
    if above < 0 or cell.kind == "code":
        return False
    first, second = (COURSE_ID.fullmatch(each.id) for each in (cells[above], cell))
    return bool(first and second and int(first[1]) + 1 == int(second[1]))


def _is_numbered(cell: Cell) -> bool:
    return bool(COURSE_ID.fullmatch(cell.id))


def _has_points(cell: Cell) -> bool:
    heading = cell.source.lstrip().partition("\n")[0]
    return cell.kind != "code" and heading.startswith("#") and bool(POINTS.search(heading))


def _original(cell: Cell, is_untouched: bool, edition: _Edition) -> str | None:
    """None for a student's own cell. For one of the course's, its text, if it may have grown."""
    if edition.has(cell):
        return ""
    text = cell.source.strip()
    if cell.kind == "code":
        return "" if cell.grade_id or _is_numbered(cell) or _COURSE_CODE.search(text) else None
    if cell.grade_id:
        return None  # An exercise or a check, or a copy of one, that was turned into text.
    if is_untouched and text != PLACEHOLDER:
        return ""  # However much it has been rewritten since.
    overlap, original = max(((shared(text, each), each) for each in edition.texts), default=(0, ""))
    # A few words in common with a short cell are no sign.
    is_long = len(original.split()) >= _LEAST_WORDS_TO_RECOGNISE
    if overlap >= _LEAST_SHARED and (is_long or _is_numbered(cell)):
        return original
    return "" if _is_numbered(cell) else None


def _from_first_to_last_prose(cells: Sequence[Cell]) -> Sequence[Cell]:
    prose = [at for at, cell in enumerate(cells) if is_prose(cell)]
    return cells[prose[0] : prose[-1] + 1] if prose else []


def _mentions(cells: Sequence[Cell], answer: Written, number: int) -> bool:
    """Whether the cells seem to go on with this answer."""
    subject = re.escape(answer.title.rpartition("·")[2].strip())
    which = "other|both|first|second|next"
    label = rf"{subject}|\b(?:Q|Question|Answer|Frage) ?{number}\b|\b(?:{which}) questions?\b"
    return any(re.search(label, cell.source, re.I) for cell in cells)
