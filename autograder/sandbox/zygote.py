"""A warm process that forks one confined child at a time.

It starts from a fresh interpreter and an empty environment, so it has never held a solution, an
expected value or the course's secret, and it never reads what a child is sent.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import pkgutil
import resource
import signal
import socket
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from autograder.sandbox import jail, landlock, seccomp
from autograder.sandbox.scratch import wipe
from rlutils.checks import limits, trials
from rlutils.checks.attempts import Kind, Outcome
from rlutils.submissions import child, watchdog

_PR_SET_PDEATHSIG = 1
_MOST_BYTES_IN_A_REQUEST = 4096
_LIMITS = {
    resource.RLIMIT_DATA: limits.MEMORY_BYTES,
    resource.RLIMIT_FSIZE: watchdog.SCRATCH_BYTES // 4,
    resource.RLIMIT_NOFILE: 32,
    resource.RLIMIT_CORE: 0,
}


def main(control_descriptor: int) -> None:
    control, scratch = socket.socket(fileno=control_descriptor), Path.cwd()
    settings = json.load(sys.stdin)
    child.silence_standard_streams()
    # MuJoCo's viewer. There is no screen, and importing it would start a program.
    sys.modules["glfw"] = types.ModuleType("glfw")
    limits = dict(_LIMITS)
    # Opened first, since the jail has no /proc.
    with Path("/proc/self/statm").open("rb") as memory:
        # Before the imports, so that a library sees the files that its children will.
        confine = _prepare(settings, scratch, limits)
        _preload(_for_every_trial())
        if settings["torch"]:
            child.warm_up_torch()
            limits[resource.RLIMIT_DATA] += _reserved_and_unused(memory.read())
    with contextlib.suppress(ConnectionError):
        while True:
            libraries, pipes, *_ = socket.recv_fds(control, _MOST_BYTES_IN_A_REQUEST, 2)
            if not pipes:
                break
            _preload(json.loads(libraries))
            wipe(Path())  # Not by its path, which a change of root could lead elsewhere.
            # Otherwise the child's first collection would copy every page that holds an object.
            gc.freeze()
            pid = os.fork()
            if pid == 0:
                control.close()
                _become_child(confine, *pipes)
            _wait_and_clear_up(control, pid, pipes)
            control.send(b".")
    scratch.rmdir()


def _for_every_trial() -> list[str]:
    modules = pkgutil.iter_modules(trials.__path__, prefix=f"{trials.__name__}.")
    return [*(module.name for module in modules), "gymnasium.envs.classic_control"]


def _preload(libraries: list[str]) -> None:
    for name in libraries:
        # The child that needs it will meet the same error, and can report it.
        with contextlib.suppress(Exception):
            importlib.import_module(name)


def _reserved_and_unused(statm: bytes) -> int:
    """Bytes of address space, of which a CUDA build takes much. The watchdog limits real use."""
    _, resident, shared, _, _, data, _ = map(int, statm.split())
    return max(0, data - (resident - shared)) * resource.getpagesize()


def _prepare(
    settings: dict[str, Any], scratch: Path, limits: dict[int, int]
) -> Callable[[], None] | str:
    """Return a function that confines its caller, or the reason why there can be none."""
    # The rules keep a descriptor for each path.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    try:
        calls, files = seccomp.SyscallFilter(), _file_rules(settings, scratch)
    except OSError as error:
        return str(error)

    def confine() -> None:
        files.enforce()
        # Only now, since a change of user clears it.
        landlock.libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        for kind, limit in limits.items():
            ceiling = resource.getrlimit(kind)[1]
            limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (limit, limit))
        calls.load()

    return confine


def _file_rules(settings: dict[str, Any], scratch: Path) -> landlock.Ruleset | jail.Jail:
    if "jail" in settings:
        return jail.Jail(Path(settings["jail"]), map(Path, settings["secrets"]), scratch)
    readable, listable = (map(Path, settings[key]) for key in ("readable", "listable"))
    return landlock.Ruleset(readable, listable, scratch)


def _become_child(confine: Callable[[], None] | str, requests: int, replies: int) -> NoReturn:
    try:
        gc.enable()
        reader, writer = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        try:
            if isinstance(confine, str):
                raise OSError(confine)
            confine()
        except OSError as error:
            child.send(writer, Outcome(Kind.STOPPED, str(error)))
        else:
            child.serve(reader, writer)
    finally:
        os._exit(0)


def _wait_and_clear_up(control: socket.socket, pid: int, pipes: list[int]) -> None:
    for pipe in pipes:
        os.close(pipe)
    try:
        control.recv(1)  # Returns when the grader is done with the child, or has died.
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        wipe(Path())
