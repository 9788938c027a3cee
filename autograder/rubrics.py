"""A written question's rubric, read from the cell below its model answer in the master."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from autograder.paths import master_path
from rlutils.errors import CourseError

NOTHING = "nothing"
"""The item that every rubric has, so that an answer can be given 0 on purpose."""

_BODY = r"[^\n]*\n((?:(?!# %%).*\n?)*)"
_RUBRIC = rf"^# %% \[markdown\] rubric\b{_BODY}"
_QUESTION = re.compile(rf'^# %% \[markdown\] answer="(\w+)"{_BODY}(?:{_RUBRIC})?', re.M)
_ITEM = re.compile(r"`(\w+)` \(([-+−]?\d+(?:\.\d+)?)\): ((?s:.+?))\n\s*> ((?s:.+))")


@dataclass(frozen=True)
class RubricItem:
    id: str
    points: float
    label: str
    """What the marker looks for."""
    comment: str
    """What the student reads."""
    is_retired: bool = False


Rubric = Sequence[RubricItem]


def rubric_for(notebook: str, task: str, points: float, edits: Rubric = ()) -> list[RubricItem]:
    """The master's items, scaled to the question's `points`, with a course's own `edits`."""
    items = master_rubrics(notebook).get(task, [])
    # Without an item that gives points, deductions stay as they are.
    full = sum(max(item.points, 0) for item in items) or points or 1
    scaled = (replace(item, points=round(item.points * points / full, 4)) for item in items)
    nothing = RubricItem(NOTHING, 0, "Earns no marks", "")
    return list({item.id: item for item in (nothing, *scaled, *edits)}.values())


def carried(rubric: Rubric, ids: Iterable[str]) -> list[RubricItem]:
    return [item for item in rubric if item.id in ids and not item.is_retired]


def score_of(items: Rubric, points: float) -> float:
    return min(max(round(sum(item.points for item in items), 2), 0.0), points)


def without_rubrics(master: str) -> str:
    return re.sub(_RUBRIC, "", master, flags=re.M)


@cache
def master_rubrics(notebook: str) -> dict[str, list[RubricItem]]:
    rubrics = {}
    for question, (_, text) in _questions(notebook).items():
        where = f"solutions/{notebook}.py, the rubric of {question}"
        items = [_item(entry.strip(), where) for entry in re.split(r"(?m)^- ", text)[1:]]
        if len({item.id for item in items} - {NOTHING}) < len(items):
            raise CourseError(f"{where}: each item needs a name of its own.")
        rubrics[question] = items
    return rubrics


def model_answer(notebook: str, question: str) -> str:
    return _questions(notebook)[question][0]


@cache
def _questions(notebook: str) -> dict[str, list[str]]:
    """The texts of each question's model answer and rubric."""
    found = _QUESTION.findall(master_path(notebook).read_text(encoding="utf-8"))
    return {
        name: [re.sub(r"(?m)^# ?", "", text).strip() for text in texts] for name, *texts in found
    }


def _item(entry: str, where: str) -> RubricItem:
    if not (match := _ITEM.fullmatch(entry)):
        form = "- `name` (+1): what to look for, and on the next line: > what the student reads"
        raise CourseError(f"{where}: write {entry[:40]!r} like {form}")
    label, comment = (
        " ".join(re.sub(r"(?m)^\s*> ", "", each).split()) for each in match.groups()[2:]
    )
    return RubricItem(match[1], float(match[2].replace("−", "-")), label, comment)
