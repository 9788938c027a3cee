"""The files that student code may read: Python and its libraries, less the solutions among them."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import rlutils
from autograder.paths import PACKAGE, SOLUTIONS

_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/share/fonts /usr/share/zoneinfo /etc/ld.so.cache
    /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""


def import_folders() -> list[Path]:
    """Where libraries are installed. A checkout or the current folder is not among them."""
    return [folder.resolve() for folder in _import_folders_as_named() if folder.is_dir()]


def roots_as_named() -> set[Path]:
    """What may be read, by the paths that programs use, which may lead through links."""
    roots = [*_libraries(), *_import_folders_as_named(), Path(*rlutils.__path__)]
    return {root.absolute() for root in roots}


def readable_paths(private: Iterable[Path]) -> list[Path]:
    libraries, roots = _libraries(), {path.resolve() for path in roots_as_named()}
    # Other installations under these folders may have the course too.
    installed = [path for root in libraries for path in root.glob("python*/*-packages/autograder")]
    installed += [path for folder in import_folders() for path in folder.glob("autograder")]
    holes = {path.resolve() for path in [PACKAGE, SOLUTIONS, *installed, *private]}
    present = [root for root in roots if os.access(root, os.R_OK)]
    return sorted({path for root in present for path in _around(root, holes)})


def secret_paths(private: Iterable[Path], visible: Iterable[Path]) -> list[Path]:
    """What a child must fail to open: these folders, less the ways to what is `visible`."""
    ways = {*visible, *filter(Path.exists, roots_as_named())}
    secrets = (path.resolve() for path in [PACKAGE, SOLUTIONS, *private])
    return [path for secret in secrets for path in _around(secret, ways)]


def _import_folders_as_named() -> list[Path]:
    installed = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    return [Path(sysconfig.get_path("stdlib")), *installed]


def _libraries() -> list[Path]:
    return [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), *map(Path, _SYSTEM.split())]


def _around(path: Path, holes: set[Path]) -> Iterator[Path]:
    """Landlock can only grant, so a tree with a hole in it is granted piece by piece."""
    inside = {hole for hole in holes if hole.is_relative_to(path)}
    if not inside:
        yield path
    elif path not in inside:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _around(entry, inside)
