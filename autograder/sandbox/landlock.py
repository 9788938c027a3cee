"""Landlock decides which files a process may open."""

import contextlib
import ctypes
import os
import struct
from collections.abc import Iterable
from pathlib import Path

# From linux/landlock.h. The system call numbers are the same on x86-64, Arm and RISC-V.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1
_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MOVE, _TRUNCATE = 1 << 13, 1 << 14
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15}
_PR_SET_NO_NEW_PRIVS = 38
_USES_OF_A_RULESET = 100

libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    try:
        return _syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError as error:
        raise OSError(f"this kernel offers no Landlock ({error.strerror})") from None


class Ruleset:
    """Forbids everything but reading `readable`, listing `listable` and using `scratch`."""

    def __init__(self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path) -> None:
        self._known = (1 << _RIGHTS_BY_VERSION[min(version(), 3)]) - 1
        write = _READ_FILE | _WRITE_FILE | _TRUNCATE
        # Files and folders only: without links, wiping the scratch folder cannot reach outside it.
        arrange = _MAKE_FILE | _REMOVE_FILE | _MAKE_DIR | _REMOVE_DIR | _MOVE
        rights = [(path, _READ_FILE | _READ_DIR * path.is_dir()) for path in readable]
        rights += [(path, _READ_DIR) for path in listable]
        rights += [(Path(os.devnull), write), (scratch, write | _READ_DIR | arrange)]
        # On some file systems, such as WSL's /mnt/c, a rule lapses once nothing holds its path
        # open. So these stay open in this process, which outlives its restricted children.
        self._rights = {os.open(path, os.O_PATH): allowed for path, allowed in rights}
        self._descriptor, self._uses = self._create(), 0
        os.register_at_fork(before=self._before_fork)

    def _before_fork(self) -> None:
        """Each child adds a rule that is of no use once it has ended. Shed those now and then."""
        self._uses += 1
        if self._uses % _USES_OF_A_RULESET == 0:
            os.close(self._descriptor)
            self._descriptor = self._create()

    def enforce(self) -> None:
        """Restrict this process, for good."""
        # The list of its own libraries, which threadpoolctl reads. This too must stay open.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            self._allow(self._descriptor, os.open("/proc/self/maps", os.O_PATH), _READ_FILE)
        forbid_new_privileges()
        _syscall(_RESTRICT_SELF, self._descriptor, 0)
        for descriptor in (self._descriptor, *self._rights):
            os.close(descriptor)

    def _create(self) -> int:
        ruleset = _syscall(_CREATE_RULESET, struct.pack("=Q", self._known), 8, 0)
        for descriptor, rights in self._rights.items():
            self._allow(ruleset, descriptor, rights)
        return ruleset

    def _allow(self, ruleset: int, descriptor: int, rights: int) -> None:
        rule = struct.pack("=Qi", rights & self._known, descriptor)
        _syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)


def forbid_new_privileges() -> None:
    """Without this, only root may restrict itself."""
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _syscall(*arguments: int | bytes | None) -> int:
    result = libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
