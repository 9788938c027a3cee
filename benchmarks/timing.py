"""What the benchmarks share: a row of results, and the time and memory of child processes."""

import contextlib
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from rlcourse._processes import scripts_first
from rlutils.errors import CourseError

Row = tuple[str, str, str, str]
"""The work, our figure, the peer's or a detail, and the ratio or target."""


@dataclass
class Usage:
    seconds: float = 0.0
    megabytes: float = 0.0
    """The peak of all child processes together, with shared pages counted once."""


@contextlib.contextmanager
def usage(with_memory: bool = False) -> Iterator[Usage]:
    """Watching memory takes processor time, which the work may miss."""
    used, done = Usage(), threading.Event()
    before = set(psutil.Process().children(recursive=True))

    def watch() -> None:
        while not done.wait(0.5):
            total = 0
            for child in set(psutil.Process().children(recursive=True)) - before:
                with contextlib.suppress(psutil.Error):
                    total += child.memory_full_info().pss
            used.megabytes = max(used.megabytes, total / 1e6)

    if with_memory:
        threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    try:
        yield used
    finally:
        used.seconds = time.perf_counter() - started
        done.set()


def python(*arguments: object, with_memory: bool = False, **options: Any) -> Usage:
    """Run this Python with the arguments, as a user would run a command."""
    command = [sys.executable, *map(str, arguments)]
    variables = scripts_first(Path(sys.executable).parent)
    with usage(with_memory) as used:
        done = subprocess.run(command, capture_output=True, text=True, env=variables, **options)
    if done.returncode:
        raise CourseError(f"{shlex.join(command)} failed.\n{done.stdout}{done.stderr}")
    return used


def peer_output(peer: str, *arguments: object) -> str:
    """What a script prints under the interpreter that RLCOURSE_PEERS_PYTHON names, or this one."""
    interpreter = os.environ.get("RLCOURSE_PEERS_PYTHON", sys.executable)
    done = subprocess.run([interpreter, "-P", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise CourseError(
            f"{peer} failed under {interpreter}. Install benchmarks/requirements.txt there, or set "
            f"RLCOURSE_PEERS_PYTHON to an interpreter that has it.\n{done.stderr}"
        )
    return done.stdout
