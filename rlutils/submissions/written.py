"""Find the written answers of a notebook, whatever became of their cells."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from keyword import iskeyword

from rlutils.checks.notebook_file import PLACEHOLDER, Cell
from rlutils.updating.editions import COURSE_ID, is_as_handed_out
from rlutils.updating.wording import POINTS, added_to_question, added_to_text, shared, title

_COURSE_CODE = re.compile(r"""^(?:if ready|check|check_saved)\(["']|# YOUR CODE HERE""", re.M)
_POINTS_ELSEWHERE = re.compile(r"\b(?:see|below|above|end|bottom|next cell|s\. ?[ou])\b", re.I)
_MOST_WORDS_OF_A_POINTER = 15
_MOST_WORDS_OF_A_LABEL = 5
_LEAST_WORDS_TAKEN_UP = 2
_TEXT_CELL = re.compile(r"""%%(?:markdown|latex|html)|r?(?:\"\"\"|''')""")
# Six words in a row, or a dozen letters of a script that has no spaces.
_SENTENCE = re.compile(r"\b(?:[^\W\d_]{1,30}+ ){5}[^\W\d_]++|[\u3040-\u9fff]{12}")
_DEFINES = re.compile(r"^(?:def|class) ", re.M)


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

    @property
    def prose(self) -> str:
        return " ".join(cell.source for cell in self.cells if _is_prose(cell))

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
    answers = [Written(name, text) for name, text in questions_in(handed_out).items()]
    given = {cell.source.strip() for cell in handed_out} - {PLACEHOLDER}
    given_code = (c.source for c in handed_out if c.kind == "code")
    given_lines = {line.strip() for code in given_code for line in code.split("\n")}
    questions, places = _anchors(answers, cells, given)
    edited = _edited_in_another_edition(handed_out, cells, given)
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
            if text in given or is_as_handed_out(cell):
                text = ""
            elif cell.kind == "code":
                if text := _remarks(cell.source, given_lines):
                    cell = replace(cell, kind="raw")
            elif at not in edited or shared(text, original) == 1:
                text = added_to_text(text, original) if original else ""
        if text:
            current.append(replace(cell, source=text))
    strays = [cell for stretch in stretches for cell in _from_first_to_last_prose(stretch)]
    for number, answer in enumerate(answers, 1):
        if answer.is_short or _mentions(strays, answer, number):
            answer.elsewhere += strays
        # One cell may hold two answers, or the one that belongs in the other.
        points_away = answer.is_short and _POINTS_ELSEWHERE.search(answer.prose)
        for other in answers if points_away or not answer.prose else ():
            if other is not answer and (
                points_away or _mentions(other.cells, answer, number) or _is_about(other, answer)
            ):
                answer.elsewhere += other.cells
    return answers


def _edited_in_another_edition(
    handed_out: Sequence[Cell], cells: Sequence[Cell], given: set[str]
) -> set[int]:
    """Text cells whose first wording is gone, so that no part of them may be left out."""
    stamps = {cell.stamp for cell in handed_out}
    texts = {at: c for at, c in enumerate(cells) if c.kind != "code" and _is_course_cell(c)}
    others = {at: c for at, c in texts.items() if c.source.strip() not in given and not c.grade_id}
    changed = {at for at, cell in others.items() if not is_as_handed_out(cell)}
    # Without stamps, a cell can only be called edited in an edition that is known.
    is_known = 2 * len(changed) < len(others)
    return {
        at for at in changed if (stamp := cells[at].stamp) not in stamps and (stamp or is_known)
    }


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
    if text in given:
        return ""
    if cell.kind == "code":
        return "" if cell.grade_id or _is_course_cell(cell) or _COURSE_CODE.search(text) else None
    if cell.grade_id:
        return None  # An exercise or a check, or a copy of one, that was turned into text.
    if text != PLACEHOLDER and is_as_handed_out(cell):
        return ""  # However much it has been rewritten since.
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
    if cell.kind != "code":
        return True
    is_text = _TEXT_CELL.match(cell.source) and len(cell.source.split()) > 1
    return bool(is_text or _remarks(cell.source))


def _remarks(code: str, given_lines: Container[str] = ()) -> str:
    """The comments and sentences that a student added to code, but for those inside functions."""
    lines = [line for line in code.split("\n") if line.strip() not in given_lines]
    if _DEFINES.search(code):
        lines = [line for line in lines if not line[:1].isspace()]
    lines = [line for line in lines if line.lstrip().startswith("#") or _has_sentence(line)]
    text = "\n".join(lines)
    return text if _is_substantial(text) else ""


def _is_substantial(text: str) -> bool:
    """Whether it is more than a label or a bare result."""
    return len(text.split()) > _MOST_WORDS_OF_A_LABEL or _has_sentence(text)


def _has_sentence(text: str) -> bool:
    """Python itself never has two words in a row that are no keywords."""
    runs = (match[0].split() for match in _SENTENCE.finditer(text))
    return any(
        len(words) == 1 or any(not (iskeyword(a) or iskeyword(b)) for a, b in pairwise(words))
        for words in runs
    )


def _mentions(cells: Sequence[Cell], answer: Written, number: int) -> bool:
    """Whether the cells seem to go on with this answer."""
    subject = re.escape(answer.title.rpartition("·")[2].strip())
    which = "other|both|first|second|next"
    label = rf"{subject}|\b(?:Q|Question|Answer|Frage) ?{number}\b|\b(?:{which}) questions?\b"
    return any(re.search(label, cell.source, re.I) for cell in cells)


def _is_about(written: Written, answer: Written) -> bool:
    """Whether its prose takes up long words that only the question of `answer` has."""
    used, own, asked = (
        set(re.findall(r"[a-z]{6,}", text.casefold()))
        for text in (written.prose, written.question, answer.question)
    )
    return len(used & asked - own) >= _LEAST_WORDS_TAKEN_UP
