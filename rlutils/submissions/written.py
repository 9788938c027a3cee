"""Find the written answers of a notebook, whatever became of their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rlutils.checks.notebook_file import PLACEHOLDER, Cell
from rlutils.submissions.wording import POINTS, added_to_question, added_to_text, shared, title

# The build numbers the course's cells. Jupyter gives a student's new cells random ids.
COURSE_ID = re.compile(r"cell-(\d{1,4})")
_COURSE_CODE = re.compile(r"""^(?:if ready|check|check_saved)\(["']|# YOUR CODE HERE""", re.M)
_POINTS_ELSEWHERE = re.compile(r"\b(?:see|below|above|end|bottom|next cell|s\. ?[ou])\b", re.I)
_MOST_WORDS_OF_A_POINTER = 15


@dataclass
class Written:
    name: str
    question: str
    found: bool = False
    """Whether the notebook still has the question or its answer cell."""
    cells: list[Cell] = field(default_factory=list)
    """What the student put under the question."""
    elsewhere: list[Cell] = field(default_factory=list)
    """The student's other prose, if the answer may be there."""

    @property
    def title(self) -> str:
        return title(self.question)


def questions_in(handed_out: Sequence[Cell]) -> dict[str, str]:
    pairs = pairwise(handed_out)
    return {c.grade_id: above.source for above, c in pairs if c.grade_id and c.kind != "code"}


def find_written(
    handed_out: Sequence[Cell], cells: Sequence[Cell], earlier: Sequence[str] = ()
) -> list[Written]:
    """`handed_out` is today's notebook. The student's may ask its questions in `earlier` words."""
    answers = [Written(name, text) for name, text in questions_in(handed_out).items()]
    given = {cell.source.strip() for cell in handed_out} - {PLACEHOLDER}
    questions, places = _anchors(answers, cells, given)
    # The student's own cells that stand between the course's, and under no question.
    stretches: list[list[Cell]] = [[]]
    current = stretches[-1]
    for at, cell in enumerate(cells):
        text = cell.source.replace(PLACEHOLDER, "").strip()
        if answer := questions.get(at) or places.get(at):
            answer.found, current = True, answer.cells
            if at in questions:
                asked = _wording_in(cell, answer.question, earlier)
                text = added_to_question(cell.source, asked)
        elif (original := _original(cell, handed_out, given)) is not None:
            stretches.append(current := [])
            text = added_to_text(text, original) if original and cell.kind != "code" else ""
        if text:
            current.append(replace(cell, source=text))
    strays = [cell for stretch in stretches for cell in _from_first_to_last_prose(stretch)]
    for number, answer in enumerate(answers, 1):
        if _may_be_elsewhere(answer):
            others = (other for other in answers if other is not answer)
            mixed_in = [c for o in others if _mentions(o.cells, answer, number) for c in o.cells]
            answer.elsewhere = [*strays, *mixed_in]
    return answers


def _wording_in(cell: Cell, question: str, earlier: Sequence[str]) -> str:
    """The longest of those that the cell holds best."""
    known = [question, *(text for text in earlier if shared(cell.source, text) >= 0.5)]
    return max(known, key=lambda text: (shared(cell.source, text), len(text)))


def _anchors(
    answers: Sequence[Written], cells: Sequence[Cell], given: set[str]
) -> tuple[dict[int, Written], dict[int, Written]]:
    """By position: the cells that hold a question, and those that were given for an answer."""
    by_name = {answer.name: answer for answer in answers}
    places = {at: by_name[c.grade_id] for at, c in enumerate(cells) if c.grade_id in by_name}
    questions = {
        at: answer
        for at, cell in enumerate(cells)
        if cell.kind != "code" and not cell.grade_id
        for answer in answers
        if _asks(cell, answer.question, given)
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


def _asks(cell: Cell, question: str, given: set[str]) -> bool:
    if cell.source.strip() in given:
        return cell.source.strip() == question.strip()
    return title(cell.source) == title(question) or shared(cell.source, question) >= 0.5


def _pairs(cells: Sequence[Cell], questions: dict[int, Written]) -> Iterator[tuple[int, int]]:
    """The positions of what looks like a question, and of its answer cell, or -1 for either."""
    above = -1
    for at, cell in enumerate(cells):
        if (cell.kind != "code" and cell.grade_id) or _follows(cell, cells, above):
            yield above, at
            above = -1
        elif at in questions or _is_course_cell(cell) or _has_points(cell):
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


def _is_course_cell(cell: Cell) -> bool:
    return bool(COURSE_ID.fullmatch(cell.id))


def _has_points(cell: Cell) -> bool:
    heading = cell.source.strip().partition("\n")[0]
    return cell.kind != "code" and heading.startswith("#") and bool(POINTS.search(heading))


def _original(cell: Cell, handed_out: Sequence[Cell], given: set[str]) -> str | None:
    """None for a student's own cell. For one of the course's, its text, if it may have grown."""
    text = cell.source.strip()
    if text in given or cell.grade_id:
        return ""
    if cell.kind == "code":
        return "" if _is_course_cell(cell) or _COURSE_CODE.search(text) else None
    texts = (other.source for other in handed_out if other.kind != "code" and not other.grade_id)
    overlap, original = max(((shared(text, each), each) for each in texts), default=(0.0, ""))
    # A few words in common with a short cell are no sign.
    if overlap >= 0.5 and (_is_course_cell(cell) or len(original.split()) >= 12):
        return original
    return "" if _is_course_cell(cell) else None


def _from_first_to_last_prose(cells: Sequence[Cell]) -> Sequence[Cell]:
    prose = [at for at, cell in enumerate(cells) if _is_prose(cell)]
    return cells[prose[0] : prose[-1] + 1] if prose else []


def _is_prose(cell: Cell) -> bool:
    lines = [line.strip() for line in cell.source.split("\n") if line.strip()]
    only_remarks = all(line.startswith("#") for line in lines) or lines[0][:3] in ('"""', "'''")
    return cell.kind != "code" or (only_remarks and len(cell.source.split()) > 5)


def _may_be_elsewhere(answer: Written) -> bool:
    text = " ".join(cell.source for cell in answer.cells if _is_prose(cell))
    is_short = len(text.split()) <= _MOST_WORDS_OF_A_POINTER
    return not text or (is_short and bool(_POINTS_ELSEWHERE.search(text)))


def _mentions(cells: Sequence[Cell], answer: Written, number: int) -> bool:
    """Whether another question's answer seems to go on with this one."""
    subject = re.escape(answer.title.rpartition("·")[2].strip())
    label = rf"{subject}|\b(?:Q|Question|Answer|Frage) ?{number}\b|\b(?:other|both) questions?\b"
    return any(re.search(label, cell.source, re.I) for cell in cells)
