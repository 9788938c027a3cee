"""Trials: how an answer is called, and which facts about its behaviour are compared.

Most exercises use `Trial` itself, which calls the answer on the case's arguments and compares
what it returns. Subclasses serve answers that take a function, an environment or a random
generator, and answers that have many right results. Students receive these modules, and the
grader's sandbox imports them all: they hold no solution, and import only NumPy and Gymnasium.
"""

from collections.abc import Callable, Iterable
from typing import Any

Answer = Callable[..., Any]
Arguments = dict[str, Any]
Runs = list[tuple[Arguments, Any]]
"""The arguments of each call that returned, with its raw observations."""


class Rejected(Exception):
    """Raised by a trial when an answer breaks a rule. The message is shown to the student."""


class Trial:
    explanation = ""
    """One or two sentences on how the arguments of a case are used, shown with a failure."""
    returns_tuple = False
    """Whether the answer's result is unpacked, although `measure` gives something else."""

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        """Run beside the student's code, and return raw observations as plain data."""
        return answer(*arguments.values())

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        """Run in the judge, and reduce the observations to facts that all right answers share.

        `observed` may be anything. An exception other than `Rejected` is reported as a result
        of the wrong form.
        """
        return observed

    def notice(self, runs: Runs) -> Iterable[str]:
        """Name the mistakes that a failing answer's observations show, as "name: message".

        This is for answers whose results are random, so that no table can hold them. It runs in
        the judge, and decides no mark. An exception ends the list.
        """
        return ()
