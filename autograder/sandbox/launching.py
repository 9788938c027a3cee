"""Start confined children, through a zygote that this thread keeps warm."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path

from autograder.paths import PACKAGE
from autograder.sandbox.mirror import SCRATCH, mirror_of
from autograder.sandbox.preloading import Family, libraries_in
from autograder.sandbox.readable import import_folders, readable_paths, secret_paths
from rlutils.errors import CourseError
from rlutils.submissions.differences import no_room
from rlutils.submissions.process import Child, Launcher, NotStarted, child_environment

_START = """
import gc, sys
gc.disable()  # It only imports, which makes little garbage. Its children collect theirs.
sys.path = [sys.argv[1], *sys.path, *sys.argv[3:]]
from autograder.sandbox.zygote import main
del sys.path[0]
main(int(sys.argv[2]))
"""
# Where the interpreter finds its libraries. Nothing else of the environment is passed on.
_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME")


class CannotConfine(CourseError):
    def __init__(self, reason: object) -> None:
        super().__init__(
            f"Student code cannot be confined here: {reason}. Confinement needs Linux 5.13 or "
            "later with Landlock, or root on any Linux; and libseccomp. On other systems, grade "
            "in a container, as docs/container.md describes. To run the code with your own rights, "
            "if you trust every submission, add --trust-submissions."
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """From a worker, it arrives with its message as it stands."""
        return CourseError, (str(self),)


def confined_launcher(private: Sequence[Path] = ()) -> Launcher:
    """`private` folders stay unreadable wherever they lie."""
    _require_linux()

    def zygote(family: Family) -> _Zygote:
        return _zygote(os.getpid(), threading.get_ident(), tuple(private), family)

    def launch(code: str) -> AbstractContextManager[Child]:
        family, libraries = libraries_in(code)
        return zygote(family).child(libraries)

    zygote(Family.PLAIN)
    return launch


def require_confinement(private: Sequence[Path] = ()) -> None:
    """Raise if there can be none. Build the jail, if one is needed, before workers ask for it."""
    _require_linux()
    if lack := _lack_of_landlock():
        _jail(readable_paths(private), lack)


def _require_linux() -> None:
    if sys.platform != "linux":
        raise CannotConfine(f"this system is {sys.platform}")


def _lack_of_landlock() -> str:
    """Why there is none, or nothing if there is."""
    from autograder.sandbox import landlock  # Only Linux can import it.

    try:
        landlock.version()
    except OSError as lack:
        return str(lack)
    return ""


def _jail(readable: Sequence[Path], lack_of_landlock: str) -> Path:
    from autograder.sandbox import jail  # Only Linux can import it.

    try:
        jail.require_rights()
        return mirror_of(readable)
    except OSError as error:
        raise CannotConfine(f"{lack_of_landlock}, and {error}") from None


class _Zygote:
    def __init__(self, private: Sequence[Path], family: Family) -> None:
        self._private, self._family = private, family
        self._start()

    def _start(self) -> None:
        readable = readable_paths(self._private)
        paths: dict[str, object] = {"readable": readable, "listable": import_folders()}
        jail = None
        if lack := _lack_of_landlock():
            jail = _jail(readable, lack)
            paths = {"jail": jail, "secrets": secret_paths(self._private, [*readable, jail])}
        try:
            self._scratch = Path(tempfile.mkdtemp(prefix="rlcourse-", dir=jail and jail / SCRATCH))
        except OSError as error:
            raise no_room(error.strerror or str(error)) from None
        self._control, theirs = socket.socketpair()
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= dict.fromkeys(("HOME", "TMPDIR", "MPLCONFIGDIR"), str(self._scratch))
        # Numba insists on a cache that it can write to.
        environment |= {"NUMBA_CACHE_DIR": str(self._scratch / ".numba")}
        environment |= child_environment(self._scratch)
        arguments = [PACKAGE.parent, theirs.fileno(), *import_folders()]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *map(str, arguments)],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                cwd=self._scratch,
                env=environment,
                start_new_session=True,
            )
        weakref.finalize(self, self._control.close)
        assert self._process.stdin
        with self._process.stdin as settings:
            with_torch = self._family is Family.TORCH
            settings.write(json.dumps({**paths, "torch": with_torch}, default=str).encode())

    @contextmanager
    def child(self, libraries: Sequence[str]) -> Iterator[Child]:
        if self._process.poll() is not None:
            self._start()
        (their_reader, our_writer), (our_reader, their_writer) = os.pipe(), os.pipe()
        socket.send_fds(
            self._control, [json.dumps(libraries).encode()], [their_reader, their_writer]
        )
        os.close(their_reader)
        os.close(their_writer)
        requests, replies = os.fdopen(our_writer, "wb"), os.fdopen(our_reader, "rb")
        try:
            yield Child(requests, replies, self._scratch)
        except NotStarted as error:
            raise CannotConfine(error) from None
        finally:
            # A zygote that has died takes its child along. That is the machine's fault, so it
            # ends the run instead of costing a student marks.
            try:
                self._control.send(b"-")
                alive = self._control.recv(1)
            except ConnectionError:
                alive = b""
            replies.close()
            with suppress(BrokenPipeError):
                requests.close()
            if not alive:
                raise CourseError("The process that starts student code has died. Run this again.")


@cache
def _zygote(process: int, thread: int, private: tuple[Path, ...], family: Family) -> _Zygote:
    return _Zygote(private, family)
