"""Call an answer on one case, and note what happened. This runs beside the student's code."""

import contextlib
import io
import traceback
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from rlutils.checks.plain import NotPlain, identical, to_plain
from rlutils.checks.trials import Answer, Arguments, Rejected, Trial

MAX_TEXT = 600
PROBE = "<probe>"
"""A key among the arguments. A probe is after the values, so it overlooks how they came about."""
ITERATOR = "<iterator>"
"""The one key of a value that came as an iterator. Only the judge knows whether that will do."""
CHANGED_ARGUMENT = "It changed its argument"


class Kind(StrEnum):
    RETURNED = "returned"
    OPEN = "open"
    RAISED = "raised"
    REJECTED = "rejected"
    STOPPED = "stopped"


class Outcome(NamedTuple):
    kind: Kind
    value: Any = None
    """Plain data if the answer returned, the name of the function that is open, or else a text
    that says what went wrong."""
    line: str = ""
    """The student's line that raised."""
    printed: str = ""


class Interrupted(KeyboardInterrupt):
    """The user stopped an answer. `outcome` says where it was, and what it had printed."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Head(io.StringIO):
    """Keeps the start of what is printed, and drops the rest."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_TEXT - self.tell())])
        return len(text)


class _Unrolled:
    """An answer, with a result that cannot be indexed turned into a list."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self.gave_iterator = False

    def __call__(self, *arguments: Any) -> Any:
        result = self._answer(*arguments)
        if isinstance(result, Iterable) and not hasattr(result, "__getitem__"):
            self.gave_iterator = True
            return list(result)
        return result


def attempt(answer: Answer, trial: Trial, arguments: Arguments) -> Outcome:
    printed = _Head()
    try:
        with (
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            np.errstate(all="ignore"),
        ):
            outcome = _call(answer, trial, arguments)
    except KeyboardInterrupt as interruption:
        line = _own_line(interruption, answer)
        outcome = Outcome(Kind.STOPPED, "It was interrupted.", line, printed.getvalue())
        raise Interrupted(outcome) from None
    return outcome._replace(printed=printed.getvalue())


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:MAX_TEXT].removesuffix(": ")


def _call(answer: Answer, trial: Trial, arguments: Arguments) -> Outcome:
    copies, unrolled = to_plain(arguments), _Unrolled(answer)
    probing = copies.pop(PROBE, False)
    try:
        value = to_plain(trial.call(unrolled, dict(copies)))
    except NotImplementedError as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        return Outcome(Kind.OPEN, frame.f_code.co_name, _own_line(error, answer))
    except Rejected as objection:
        return Outcome(Kind.REJECTED, str(objection))
    except NotPlain as unusable:
        return Outcome(Kind.REJECTED, f"It returned {unusable}, where real numbers were expected.")
    except (Exception, SystemExit) as error:
        return Outcome(Kind.RAISED, describe_error(error), _own_line(error, answer))
    if probing:
        return Outcome(Kind.RETURNED, value)
    for name, original in arguments.items():
        if not identical(original, copies[name]):
            return Outcome(Kind.REJECTED, f"{CHANGED_ARGUMENT} `{name}`. Work on a copy.")
    return Outcome(Kind.RETURNED, {ITERATOR: value} if unrolled.gave_iterator else value)


def _own_line(error: BaseException, answer: Answer) -> str:
    namespace = getattr(answer, "__globals__", None)
    own = [at for at in traceback.walk_tb(error.__traceback__) if at[0].f_globals is namespace]
    # An interruption can land on a loop's jump, which has no line of its own.
    located = [(frame, line or frame.f_code.co_firstlineno) for frame, line in own[-1:]]
    frames = traceback.StackSummary.extract(iter(located))
    return (frames[0].line or "")[:MAX_TEXT] if frames else ""
