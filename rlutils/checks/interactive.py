"""`check` and `ready`, as the notebooks call them."""

import os
import sys
from typing import Any

from rlutils.checks import explaining
from rlutils.checks.attempts import Interrupted, Kind, Outcome, attempt
from rlutils.checks.experiment_cell import ExperimentCell
from rlutils.checks.judging import Verdict, judge, judge_and_probe
from rlutils.checks.limits import Meter
from rlutils.checks.prerequisites import missing_cell
from rlutils.checks.recordings import load_recording, trial_named
from rlutils.errors import CourseError


def check(name: str) -> None:
    """Test the notebook's function called `name`, and show what is wrong with it, if anything."""
    recording, namespace = load_recording(name), sys._getframe(1).f_globals
    passed = False
    if name in namespace:
        meter = Meter(recording, namespace[name])
        try:
            verdict = judge_and_probe(recording, meter)
        except Interrupted as interruption:
            raise _interrupted(name, interruption.outcome) from None
        _show(explaining.as_text(verdict), explaining.as_html(verdict))
        for warning in meter.warnings():
            _warn(warning)
        passed = verdict.passed
    else:
        say(f"○ `{name}` is not defined yet: run the cell that defines it.", explaining.GREY)
    # nbgrader's Validate button takes a cell that does not raise for a test that has passed.
    if os.environ.get("NBGRADER_EXECUTION") and not (passed or recording.bug):
        raise CourseError(f"The check of `{name}` does not pass.")


def ready(*names: str) -> bool:
    """Whether an experiment can run on these exercises. If not, say what it waits for.

    A wrong answer that runs is let through with a warning: what it does is worth seeing.
    """
    caller = sys._getframe(1)
    waiting, wrong, unrepaired = [], [], []
    for name in names:
        verdict = _unprobed_verdict(name, caller.f_globals)
        if verdict is None or not _runs(verdict):
            waiting.append(f"`{name}`")
        elif verdict.unrepaired:
            unrepaired.append(f"`{name}`")
        elif not verdict.passed:
            wrong.append(f"`{name}`")
    if waiting:
        say(f"○ This experiment waits for {' and '.join(waiting)}.", explaining.GREY)
        return False
    if advice := missing_cell(caller, names):
        say(advice, explaining.GREY)
        return False
    if unrepaired:
        say(f"○ What follows shows the bug in {' and '.join(unrepaired)}.", explaining.GREY)
    if wrong:
        _warn(f"✗ The check of {' and '.join(wrong)} fails, so what follows may be wrong too.")
    if (shell := _shell()) and not ExperimentCell.is_open():
        answers = {name: caller.f_globals[name] for name in names}
        ExperimentCell(shell, answers, bool(wrong or unrepaired), _warn)
    return True


def _runs(verdict: Verdict) -> bool:
    ordinary = [outcome for case, outcome in verdict.failures if not case.edge]
    return all(outcome.kind is Kind.RETURNED and outcome.value is not None for outcome in ordinary)


def _unprobed_verdict(name: str, namespace: dict[str, Any]) -> Verdict | None:
    recording = load_recording(name)
    if name not in namespace:
        return None
    trial = trial_named(recording.trial)
    try:
        outcomes = [attempt(namespace[name], trial, case.arguments) for case in recording.cases]
    except Interrupted as interruption:
        raise _interrupted(name, interruption.outcome) from None
    return judge(recording, outcomes)


def _interrupted(name: str, outcome: Outcome) -> CourseError:
    """Show where the answer was. The error that is returned stops the cells that are queued."""
    title = f"✗ `{name}` was interrupted. Is there an endless loop?"
    _show(explaining.notes_text(title, outcome), explaining.notes_html(title, outcome))
    return CourseError("Interrupted.")


def _warn(text: str) -> None:
    say(text, explaining.ORANGE)


def say(text: str, colour: str) -> None:
    _show(text, explaining.box(explaining.sentence_html(text), colour))


def _shell() -> Any:
    """IPython's shell, if this is a notebook. Elsewhere, IPython need not be installed."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _show(text: str, html: str) -> None:
    if _shell() is None:
        print(text)
    else:
        from IPython.display import display

        display({"text/plain": text, "text/html": html}, raw=True)
