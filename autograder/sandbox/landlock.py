"""Landlock decides which files a process may open."""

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

libc = ctypes.CDLL(None, use_errno=True)


class Ruleset:
    """Forbids everything but reading `readable`, listing `listable` and using `scratch`."""

    def __init__(self, readable: Iterable[Path], listable: Iterable[Path], scratch: Path) -> None:
        try:
            version = _syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
        except OSError as error:
            raise OSError(f"this kernel offers no Landlock ({error.strerror})") from None
        self._known = (1 << _RIGHTS_BY_VERSION[min(version, 3)]) - 1
        self._descriptor = _syscall(_CREATE_RULESET, struct.pack("=Q", self._known), 8, 0)
        self._held: list[int] = []
        for path in readable:
            self._allow(path, _READ_FILE | _READ_DIR * path.is_dir())
        for path in listable:
            self._allow(path, _READ_DIR)
        write = _READ_FILE | _WRITE_FILE | _TRUNCATE
        self._allow(Path(os.devnull), write)
        # Files and folders only: without links, wiping the scratch folder cannot reach outside it.
        arrange = _MAKE_FILE | _REMOVE_FILE | _MAKE_DIR | _REMOVE_DIR | _MOVE
        self._allow(scratch, write | _READ_DIR | arrange)

    def enforce(self) -> None:
        """Restrict this process, for good."""
        libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _syscall(_RESTRICT_SELF, self._descriptor, 0)
        for descriptor in (self._descriptor, *self._held):
            os.close(descriptor)

    def _allow(self, path: Path, rights: int) -> None:
        descriptor = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights & self._known, descriptor)
        _syscall(_ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
        # On some file systems, such as WSL's /mnt/c, a rule lapses once nothing holds its path
        # open. The process that made the rules outlives those that enforce them.
        self._held.append(descriptor)


def _syscall(*arguments: int | bytes | None) -> int:
    result = libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
