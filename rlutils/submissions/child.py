"""The process that runs a student's code. It is sent code and inputs, and sends back plain data."""

import base64
import os
import pickle
import random
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO

import numpy as np

from rlutils.checks import plain
from rlutils.checks.attempts import Kind, Outcome, attempt, describe_error
from rlutils.checks.recordings import trial_named
from rlutils.checks.trials import Arguments
from rlutils.files import BAD_NAME
from rlutils.submissions.kernel import Kernel

MAX_REPLY_BYTES = 2**22
HEADER_BYTES = 4
_SECONDS_BETWEEN_REPLIES = 0.02


def send(replies: BinaryIO, data: Any) -> None:
    replies.write(_framed(data))
    replies.flush()


def _framed(data: Any) -> bytes:
    encoded = plain.dumps(data)
    if len(encoded) > MAX_REPLY_BYTES:
        encoded = plain.dumps(Outcome(Kind.REJECTED, "Its result is far too large."))
    return len(encoded).to_bytes(HEADER_BYTES) + encoded


class _Server:
    """The requests that the supervisor can make. Each yields one outcome per step."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._folder, self._process = Path.cwd(), os.getpid()
        self._may_pause = False

    def serve(self) -> None:
        """Answer requests until one says to resume, and exit when the supervisor hangs up."""
        while True:
            try:
                method, *arguments = pickle.load(self._requests)
            except EOFError:
                os._exit(0)
            if method == "resume":
                return
            flushed = monotonic()
            for outcome in getattr(self, method)(*arguments):
                self._replies.write(_framed(outcome))
                # Waking the supervisor costs more than most answers do.
                if monotonic() - flushed > _SECONDS_BETWEEN_REPLIES:
                    self._replies.flush()
                    flushed = monotonic()
            self._replies.flush()

    def start(self, files: Mapping[str, bytes], cells: list[str]) -> Iterator[Outcome]:
        for name, content in files.items():
            try:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
            except OSError as error:
                # A file that cannot have its name here stays behind. All else is the machine's.
                if error.errno not in BAD_NAME:
                    yield Outcome(Kind.RAISED, describe_error(error))
                    return
        # An answer that draws from a global generator must get the same mark at every regrade.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        self._kernel = Kernel(cells, self._check)
        self._namespace = self._kernel.namespace
        yield Outcome(Kind.RETURNED)

    def run(self, code: str, cell: int, ends_cell: bool) -> Iterator[Outcome]:
        self._may_pause = True
        outcome = self._kernel.run(code, cell, ends_cell)
        self._may_pause = False
        yield outcome

    def call(self, name: str, trial: str, cases: list[Arguments]) -> Iterator[Outcome]:
        for arguments in cases:
            if name in self._namespace:
                yield attempt(self._namespace[name], trial_named(trial), arguments)
            else:
                yield Outcome(Kind.RAISED, undefined(name))

    def export(self, name: str) -> Iterator[Outcome]:
        from rlutils.submissions.exporting import pickled

        try:
            content = pickled(self._namespace[name], self._folder)
        except Exception as error:
            yield Outcome(Kind.RAISED, describe_error(error))
        else:
            yield Outcome(Kind.RETURNED, base64.b64encode(content).decode())

    def _check(self, name: str) -> None:
        """The notebook's `check`: pause in mid-statement, so that the supervisor can judge."""
        in_charge = (
            threading.current_thread() is threading.main_thread() and os.getpid() == self._process
        )
        if self._may_pause and in_charge:
            self._may_pause, self._namespace = False, sys._getframe(1).f_globals
            send(self._replies, Outcome(Kind.OPEN, str(name)))
            self.serve()
            self._may_pause, self._namespace = True, self._kernel.namespace


def undefined(name: str) -> str:
    return f"NameError: name '{name}' is not defined"


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """The working folder is scratch space."""
    send(replies, Outcome(Kind.RETURNED, os.getpid()))
    _Server(requests, replies).serve()


def silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null, descriptor)
    os.close(null)


def warm_up_torch() -> None:
    # The answer that needs it will meet the same error, and can report it.
    with suppress(Exception):
        from rlutils.submissions.rehearsal import rehearse

        rehearse()


def main(with_torch: bool = False) -> None:
    channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence_standard_streams()
    if hasattr(os, "register_at_fork"):
        # The supervisor waits until nobody holds its pipe, so a student's workers must not.
        replies = channel[1].fileno()
        os.register_at_fork(after_in_child=lambda: os.dup2(1, replies))
    if with_torch:
        warm_up_torch()
    serve(*channel)
