"""Look after the rest of a cell in which an experiment runs a student's functions."""

import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, TextIO

from rlutils.checks.attempts import describe_error
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError

MAX_LINES = 10
MAX_CHARACTERS = 2000


class _Rationed:
    """A stream that passes on only the start of what the answers print."""

    def __init__(self, stream: TextIO, answers: Mapping[str, Answer]) -> None:
        self.stream = stream
        self.silenced: set[str] = set()
        self._names = {getattr(answer, "__code__", None): name for name, answer in answers.items()}
        self._lines = self._characters = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code not in self._names:
            frame = frame.f_back
        if frame is None:
            return self.stream.write(text)
        if self._lines < MAX_LINES and self._characters < MAX_CHARACTERS:
            self.stream.write(text[:MAX_CHARACTERS])
            self._lines += text.count("\n")
            self._characters += len(text)
        else:
            self.silenced.add(self._names[frame.f_code])
        return len(text)


class ExperimentCell:
    """Until the cell ends: ration the answers' printing, and let a failure stop this cell only."""

    def __init__(
        self, shell: Any, answers: Mapping[str, Answer], wrong: bool, say: Callable[[str], None]
    ) -> None:
        self._shell, self._say = shell, say
        self._streams = _Rationed(sys.stdout, answers), _Rationed(sys.stderr, answers)
        self._handling = shell.custom_exceptions, shell.CustomTB
        self._failed = False
        sys.stdout, sys.stderr = self._streams
        # With answers that pass their checks, another exception is news: it keeps its traceback.
        shell.set_custom_exc((Exception if wrong else CourseError,), self._report)
        shell.events.register("post_run_cell", self._finish)

    @staticmethod
    def is_open() -> bool:
        return isinstance(sys.stdout, _Rationed)

    def _report(self, _shell: Any, _kind: type, error: Exception, *_: Any, **__: Any) -> None:
        self._failed = True
        reason = str(error) if isinstance(error, CourseError) else describe_error(error)
        self._say(f"✗ The experiment stopped. {reason}")

    def _finish(self, result: Any) -> None:
        self._shell.events.unregister("post_run_cell", self._finish)
        self._shell.custom_exceptions, self._shell.CustomTB = self._handling
        sys.stdout, sys.stderr = (each.stream for each in self._streams)
        if self._failed and result is not None:
            result.error_in_exec = None  # So that "Run All" goes on to the later checks.
        if names := sorted(set().union(*(each.silenced for each in self._streams))):
            self._say(
                f"! The experiment calls {' and '.join(f'`{name}`' for name in names)} many times, "
                "so only the first lines that it printed are shown. Take the `print` out when you "
                "no longer need it."
            )
