"""Every file that was handed in, stored once under a digest of its content and never changed."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from rlutils.errors import CourseError


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, name: str, content: bytes) -> str:
        """Return its key. Several processes may keep the same content at once."""
        suffix = ".ipynb" if name.endswith(".ipynb") else ""
        key = hashlib.sha256(content).hexdigest()[:32] + suffix
        if not (path := self.path(key)).is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            own = path.with_name(f".{os.getpid()}.partial")
            own.write_bytes(content)
            with suppress(FileExistsError):  # On Windows, if another process was quicker.
                own.rename(path)
        return key

    def path(self, key: str) -> Path:
        return self._folder.joinpath(key[:2], key)

    def read(self, key: str) -> bytes:
        return self._existing(key).read_bytes()

    def copy(self, key: str, target: Path) -> None:
        """Not a link, through which an edit of `target` would change what was handed in."""
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._existing(key), target)

    def _existing(self, key: str) -> Path:
        if not (path := self.path(key)).is_file():
            raise CourseError(
                f"A handed-in file is lost from {self._folder}. "
                "Put that folder back from a backup, or grade the downloads again."
            )
        return path
