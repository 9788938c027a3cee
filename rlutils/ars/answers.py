"""Take the functions that ARS needs from a saved notebook, or from a running one."""

import ast
import base64
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rlutils.checks.attempts import Kind, Outcome, describe_error
from rlutils.checks.explaining import as_text
from rlutils.checks.judging import judge_here
from rlutils.checks.notebook_file import UnreadableNotebook
from rlutils.checks.recordings import load_recording
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.submissions.companions import files_beside
from rlutils.submissions.examining import Examined, examine
from rlutils.submissions.process import unconfined_child
from rlutils.submissions.program import Program
from rlutils.submissions.self_check import handed_out, saved_cells
from rlutils.submissions.session import Session
from rlutils.submissions.statuses import Status

NAMES = ("ars_update", "update_moments")
REFUSAL = "Training needs answers that pass their checks."


class PassedAnswers(NamedTuple):
    ars_update: Answer
    update_moments: Answer
    digest: str  # of their code, without its comments and layout


def load_answers(notebook: Path) -> PassedAnswers:
    """Run the notebook as `rlcourse check` does, and take each answer as it was when it passed."""
    try:
        program = Program(
            saved_cells(notebook), files_beside(notebook), NAMES, handed_out("03_ars")
        )
    except UnreadableNotebook as error:
        raise CourseError(f"{notebook} cannot be read: {error}.") from None
    session = Session(program, unconfined_child, export=True)
    examined = examine(session)
    for name in NAMES:
        if examined[name].finding.status != Status.CORRECT:
            problem = _problem(name, examined[name], notebook)
            raise CourseError(f"{REFUSAL}\n{problem}")
    # As in Jupyter, an answer may import modules from its notebook's folder while it runs.
    sys.path.append(str(notebook.resolve().parent))
    update, moments = (_unpacked(name, session.exported.get(name)) for name in NAMES)
    code = program.code_of(NAMES, max(each.moment for each in examined.values()).statement)
    return PassedAnswers(update, moments, _digest(code))


def given_answers(ars_update: Answer, update_moments: Answer) -> PassedAnswers:
    """Functions that are at hand. Their digest covers their own code, and not their helpers'."""
    answers = ars_update, update_moments
    for name, answer in zip(NAMES, answers, strict=True):
        if not (verdict := judge_here(load_recording(name), answer)).passed:
            raise CourseError(f"{REFUSAL}\n{as_text(verdict)}")
    return PassedAnswers(*answers, _digest(map(_source, answers)))


def _source(answer: Answer) -> str:
    try:
        return inspect.getsource(answer)
    except (OSError, TypeError):  # Typed at a prompt, or no plain function.
        return ""


def _digest(code: Iterable[str]) -> str:
    return hashlib.sha256("".join(map(_bare, code)).encode()).hexdigest()


def _problem(name: str, examined: Examined, notebook: Path) -> str:
    if examined.shown and examined.finding.status in (Status.WRONG, Status.UNANSWERED):
        return as_text(examined.shown)
    return f"`{name}` in {notebook}: {examined.finding.message}"


def _unpacked(name: str, exported: Outcome | None) -> Answer:
    if exported is None or exported.kind is not Kind.RETURNED:
        problem = exported.value if exported else "Packing it ended the process."
    else:
        try:
            answer: Answer = pickle.loads(base64.b64decode(exported.value))
        except Exception as error:
            problem = describe_error(error)
        else:
            if (verdict := judge_here(load_recording(name), answer)).passed:
                return answer
            problem = as_text(verdict)
    raise CourseError(
        f"`{name}` passes its check, but cannot be taken out of its notebook. It may use an open "
        f"file, or megabytes of data.\n{problem}"
    )


def _bare(code: str) -> str:
    try:
        return ast.unparse(ast.parse(code))
    except SyntaxError:
        return code
