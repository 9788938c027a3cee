"""What a marker is shown for each written question."""

from collections.abc import Mapping, Sequence

from autograder.assignments import Assignment
from autograder.grading.answer_html import answer_html
from autograder.grading.earlier_questions import earlier_questions
from autograder.grading.results import Mark
from rlutils.checks.notebook_file import Cell
from rlutils.submissions.written import Written, find_written

_ELSEWHERE = "<p>[The answer may be in this text, which stands elsewhere in the notebook.]</p>"


def mark_written(
    assignment: Assignment, cells: Sequence[Cell], files: Mapping[str, bytes]
) -> dict[str, Mark]:
    found = find_written(assignment.cells, cells, earlier_questions(assignment.name))
    return {each.name: _mark(each, files) for each in found}


def _mark(written: Written, files: Mapping[str, bytes]) -> Mark:
    html = answer_html(written.cells, files)
    if written.elsewhere:
        html += _ELSEWHERE + answer_html(written.elsewhere, files)
    if not written.found:
        message = "Neither the question nor its answer was found; see the submitted file."
        return Mark(written.name, "error", None, message, html)
    if not html:
        return Mark(written.name, "unanswered", 0.0, "Not answered.")
    return Mark(written.name, "pending", None, "Not marked yet.", html)
