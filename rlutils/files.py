"""Writing files so that an interruption leaves the old one or the new one, never a part."""

import errno
from pathlib import Path

BAD_NAME = frozenset({errno.ENAMETOOLONG, errno.EINVAL, errno.EEXIST, errno.EISDIR, errno.ENOTDIR})
"""Errors of a name that is too long, that this disk forbids, or that is both file and folder."""


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def update(path: Path, content: bytes) -> None:
    """Write only if the file holds something else."""
    if not (path.is_file() and path.read_bytes() == content):
        write_atomically(path, content)
