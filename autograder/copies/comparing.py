"""Decide which of one notebook's answers are worth a look."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

from autograder.assignments import Assignment, Task
from autograder.copies.families import Families, containment, overlap
from autograder.copies.published import FEW_LINES, PublishedAnswer, given_in
from autograder.copies.shapes import Shape

_ALIKE_CODE, _ALIKE_PROSE = 0.6, 0.5
# How many families may have an unusual fragment: a number, plus a share of them all. A text that
# went round the class and was reworded on its way ends up in several.
_UNUSUAL_IN_CODE, _UNUSUAL_IN_PROSE = (1, 0.01), (3, 0.05)
# How many unusual fragments two answers must share. One slip makes up to four.
_TELLING_CODE, _TELLING_WRONG_CODE, _TELLING_PROSE = 20, 8, 14
_RARE_SHARE, _RARE_COUNT, _HANDFUL = 0.1, 5, 3
_LEAST_ATTEMPT = 6
"""Tokens. Anybody may write `return 0`."""


@dataclass(frozen=True)
class Answer:
    student: str
    team: str
    """The same for partners."""
    text: str
    """Code, or a written answer's HTML."""
    is_wrong: bool = False
    is_known_mistake: bool = False


@dataclass(frozen=True)
class Match:
    task: str
    answer: Answer
    other: Answer
    """With no student, it is the course's own."""
    reason: str


Shaped = dict[Shape, list[Answer]]


def compare(assignment: Assignment, answers: Mapping[str, Sequence[Answer]]) -> list[Match]:
    """`answers` are by task. Each is matched with one other at most."""
    given = given_in(assignment.name)
    matches: list[Match] = []
    wrong: dict[str, list[list[Answer]]] = {}
    for task in (task for task in assignment.tasks if answers.get(task.name)):
        published, shape_of = PublishedAnswer(given, task), cache(partial(given.shape_of, task))
        trace_in = cache(published.trace_in)
        shaped: Shaped = defaultdict(list)
        for answer in answers[task.name]:
            shape = shape_of(answer.text)
            if reason := trace_in(answer.text, shape):
                matches.append(Match(task.name, answer, Answer("", "", published.text), reason))
            else:
                shaped[shape].append(answer)
        if task.written:
            matches += _alike_prose(task, shaped)
        else:
            matches += _alike_code(task, shaped, published.shape, _teams(answers[task.name]))
            attempts = (each for s, each in shaped.items() if len(s.tokens) >= _LEAST_ATTEMPT)
            wrong[task.name] = [[a for a in same if a.is_wrong] for same in attempts]
    return matches + list(_repeated_slips(wrong, matches))


def _alike_prose(task: Task, shaped: Shaped) -> Iterator[Match]:
    # The longest first, so that a family's head holds all that the others took from it.
    long = (shape for shape in shaped if len(shape.fragments) >= _TELLING_PROSE)
    ordered = sorted(long, key=lambda shape: -len(shape.fragments))
    families = Families(ordered, containment, _ALIKE_PROSE)
    for family in families.members:
        for shape, answer, its_shape, other in _pairs(family, shaped):
            shared = shape.fragments & its_shape.fragments
            if families.unusual(shared, *_UNUSUAL_IN_PROSE) >= _TELLING_PROSE:
                nearly = "" if shape == its_shape else "nearly "
                yield Match(task.name, answer, other, f"{nearly}the same wording")


def _alike_code(task: Task, shaped: Shaped, solution: Shape, class_size: int) -> Iterator[Match]:
    families = Families(shaped, overlap, _ALIKE_CODE)
    for family in families.members:
        teams = _teams(answer for shape in family for answer in shaped[shape])
        is_rare = teams <= max(_RARE_COUNT, _RARE_SHARE * class_size)
        for shape, answer, its_shape, other in _pairs(family, shaped):
            shared = (shape.fragments & its_shape.fragments) - solution.fragments
            unusual = families.unusual(shared, *_UNUSUAL_IN_CODE)
            is_wrong = answer.is_wrong and other.is_wrong
            lines = min(shape.statements, its_shape.statements)
            if not is_wrong:
                is_telling = is_rare and lines > FEW_LINES and unusual >= _TELLING_CODE
            elif answer.is_known_mistake or other.is_known_mistake:
                needed = _telling_in_a_known_mistake(teams, lines, is_same=shape == its_shape)
                is_telling = is_rare and unusual >= needed
            else:
                is_telling = unusual >= (_TELLING_WRONG_CODE if is_rare else _TELLING_CODE)
            if is_telling:
                nearly = "" if shape == its_shape else "nearly "
                kind = "wrong" if is_wrong else "rare"
                yield Match(task.name, answer, other, f"{nearly}the same {kind} code")


def _telling_in_a_known_mistake(teams: int, lines: int, is_same: bool) -> int:
    """Many make it unaided, so only the way in which it is written can tell."""
    if is_same and teams <= _HANDFUL and lines > _HANDFUL:
        return _TELLING_WRONG_CODE
    return _TELLING_CODE if teams <= _RARE_COUNT else 2 * _TELLING_CODE


def _pairs(
    family: Sequence[Shape], shaped: Shaped
) -> Iterator[tuple[Shape, Answer, Shape, Answer]]:
    """Each answer beside the first of its own shape, or else the first of its family."""
    head = family[0]
    for shape in family:
        for answer in shaped[shape]:
            if first := next((s for s in (shape, head) if shaped[s][0].team != answer.team), None):
                yield shape, answer, first, shaped[first][0]


def _repeated_slips(
    wrong: Mapping[str, Sequence[Sequence[Answer]]], found: Sequence[Match]
) -> Iterator[Match]:
    """One small slip in common is chance. Several, or one beside another match, are not."""
    listed = {(match.task, match.answer.student) for match in found}
    weights = {
        (task, *pair): 1 if _teams(same) <= _HANDFUL else 0.5
        for task, groups in wrong.items()
        for same in groups
        if len(same) <= 2 * _RARE_COUNT
        for pair in combinations(same, 2)
        if pair[0].team != pair[1].team
    }
    evidence: dict[frozenset[str], dict[str, float]] = defaultdict(dict)
    matched = {(match.task, match.other, match.answer): 1 for match in found}
    for (task, other, answer), weight in (weights | matched).items():
        evidence[frozenset((other.student, answer.student))][task] = weight
    for task, other, answer in weights:
        is_repeated = sum(evidence[frozenset((other.student, answer.student))].values()) >= 2
        if is_repeated and (task, answer.student) not in listed:
            listed.add((task, answer.student))
            yield Match(task, answer, other, "the same wrong code, and more in common")


def _teams(answers: Iterable[Answer]) -> int:
    return len({answer.team for answer in answers})
