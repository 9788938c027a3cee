"""Warn, in the notebook, of what the grader would stop."""

import sys
import threading
from collections.abc import Iterator
from time import monotonic

from rlutils.checks.attempts import Outcome, attempt
from rlutils.checks.recordings import Recording, trial_named
from rlutils.checks.trials import Answer, Arguments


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
        if sum(seconds) < 0.1 and memory < 2**20 and not threads:
            return  # Far from every limit, so the grader's modules need not even be loaded.
        from rlutils.submissions import watchdog

        stops = "The grader stops an answer"
        if max(seconds) > watchdog.STEP_SECONDS:
            yield f"took {max(seconds):.1f} s on one input. {stops} after {watchdog.STEP_SECONDS} s"
        elif (total := self._recording.draws * sum(seconds)) > watchdog.REQUEST_SECONDS:
            limit = watchdog.REQUEST_SECONDS
            yield f"would take {total:.0f} s on all the grader's inputs. {stops} after {limit} s"
        if memory > watchdog.MEMORY_BYTES:
            limit_in_gb = watchdog.MEMORY_BYTES / 2**30
            yield f"used {memory / 2**30:.1f} GB of memory. {stops} at {limit_in_gb} GB"
        if threads > watchdog.THREADS:
            yield f"left {threads} threads running. {stops} at {watchdog.THREADS}"


def _peak_memory() -> int:
    """In bytes, or 0 on systems that do not tell."""
    try:
        import resource
    except ImportError:
        return 0
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
