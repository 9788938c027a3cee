"""Empty the scratch folder, whatever a child has left in it."""

import itertools
from pathlib import Path

_numbers = itertools.count()


def wipe(scratch: Path) -> None:
    """Folders may be locked, or nested deeper than a path can say, so each is moved to the top."""
    while entries := list(scratch.iterdir()):
        for entry in entries:
            if not entry.is_dir():
                entry.unlink()
                continue
            entry.chmod(0o700)
            for inner in entry.iterdir():
                if inner.is_dir():
                    inner.chmod(0o700)
                    inner.rename(_unused_name(scratch))
                else:
                    inner.unlink()
            entry.rmdir()


def _unused_name(scratch: Path) -> Path:
    return next(path for number in _numbers if not (path := scratch / str(number)).exists())
