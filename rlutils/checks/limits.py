"""What the grader allows an answer, and the warning of it that `check` gives in the notebook."""

import sys
import threading
from collections.abc import Iterator
from time import monotonic

from rlutils.checks.attempts import Outcome, attempt
from rlutils.checks.recordings import Recording, trial_named
from rlutils.checks.trials import Answer, Arguments

STEP_SECONDS = 5
"""For one input to an answer, or one statement of the notebook."""
REQUEST_SECONDS = 60
"""For all the inputs of one exercise."""
MEMORY_BYTES = 1536 * 2**20
THREADS = 64


class Meter:
    """Runs an answer for `judge_and_probe`, and notes what it uses."""

    def __init__(self, recording: Recording, answer: Answer) -> None:
        self._recording, self._answer = recording, answer
        self._seconds: list[float] = []
        self._memory, self._threads = _peak_memory(), threading.active_count()

    def __call__(self, inputs: list[Arguments]) -> list[Outcome]:
        trial, outcomes = trial_named(self._recording.trial), []
        for arguments in inputs:
            start = monotonic()
            outcomes.append(attempt(self._answer, trial, arguments))
            self._seconds.append(monotonic() - start)
        return outcomes

    def warnings(self) -> list[str]:
        name = self._recording.name
        return [f"! `{name}` {excess}, and it then earns no marks." for excess in self._excesses()]

    def _excesses(self) -> Iterator[str]:
        seconds = self._seconds[: len(self._recording.cases)]
        memory, threads = _peak_memory() - self._memory, threading.active_count() - self._threads
        stops = "The grader stops an answer"
        if max(seconds) > STEP_SECONDS:
            yield f"took {max(seconds):.1f} s on one input. {stops} after {STEP_SECONDS} s"
        elif (total := self._recording.draws * sum(seconds)) > REQUEST_SECONDS:
            limit = REQUEST_SECONDS
            yield f"would take {total:.0f} s on all the grader's inputs. {stops} after {limit} s"
        if memory > MEMORY_BYTES:
            yield f"used {memory / 2**30:.1f} GB of memory. {stops} at {MEMORY_BYTES / 2**30} GB"
        if threads > THREADS:
            yield f"left {threads} threads running. {stops} at {THREADS}"


def _peak_memory() -> int:
    """In bytes, or 0 on systems that do not tell."""
    try:
        import resource
    except ImportError:
        return 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
