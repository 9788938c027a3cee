"""Seccomp decides which system calls a process may make: those that computing needs, no others.

Left out, among the rest, are sockets, new processes, signals, tracing, and changes to the mode,
owner or times of a file, which Landlock does not cover.
"""

import ctypes
import errno
import fcntl
import os
import struct
from typing import Any

from autograder.sandbox.landlock import forbid_new_privileges, libc

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 ftruncate fsync fdatasync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir umask
    brk mmap munmap mremap mprotect madvise mbind membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    poll ppoll select pselect6 pause getrandom uname sysinfo getrlimit
    getpid gettid getuid geteuid getgid getegid exit exit_group
"""
_CLONE_THREAD = 0x10000
_PR_SET_SECCOMP, _MODE_FILTER, _INSTRUCTION_BYTES = 22, 2, 8


class SyscallFilter:
    """Compiled once, and not by each child that loads it."""

    def __init__(self) -> None:
        # Through a pipe, which it fits into. Python from conda has no `os.memfd_create`.
        read_end, write_end = os.pipe()
        with os.fdopen(read_end, "rb") as reader:
            with os.fdopen(write_end, "wb") as writer:
                _rules().export_bpf(writer)
            code = reader.read()
        self._code = ctypes.create_string_buffer(code)
        self._program = struct.pack(
            "HP", len(code) // _INSTRUCTION_BYTES, ctypes.addressof(self._code)
        )

    def load(self) -> None:
        """Restrict the calling thread, and those that it starts, for good."""
        forbid_new_privileges()
        if libc.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), self._program):
            raise OSError(f"seccomp refused its filter ({os.strerror(ctypes.get_errno())})")


def _rules() -> Any:
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError) as error:
        raise OSError(f"libseccomp cannot be loaded ({error})") from None

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: Any) -> None:
        # Each architecture lacks some of these calls, and libseccomp numbers those below zero.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED.split():
        allow(name)
    # Before Linux 6.2, Landlock lets a read-only open truncate a file.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # These answers make the C library and Python fall back on the calls above.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    return rules
