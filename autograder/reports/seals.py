"""Tell that a feedback page is up to date without rendering it, which takes far longer."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec

from autograder.course.storage import Documents
from autograder.entities import digest
from rlutils.cluster import source_digest
from rlutils.files import update

_DOCUMENT = "pages"


class Seals:
    """For each page, a digest of its content, of its facts, and of the code that rendered it."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._before = set(documents.read(_DOCUMENT, list[str]))
        self._now: list[str] = []

    def update(self, path: Path, facts: object, render: Callable[[], bytes]) -> None:
        """`facts` are all that `render` reads."""
        try:
            inputs = hashlib.sha256(_release() + msgspec.msgpack.encode(facts)).digest()
        except UnicodeEncodeError:  # A student's error message may hold half a surrogate pair.
            update(path, render())
            return
        seal = _seal(inputs, path.read_bytes()) if path.is_file() else ""
        if seal not in self._before:
            update(path, page := render())
            seal = _seal(inputs, page)
        self._now.append(seal)

    def remember(self) -> None:
        self._documents.write(_DOCUMENT, self._now)


def _seal(inputs: bytes, page: bytes) -> str:
    return hashlib.sha256(inputs + page).hexdigest()[:32]


@cache
def _release() -> bytes:
    templates = sorted(Path(__file__).with_name("templates").glob("*.html"))
    texts = [path.read_bytes() for path in templates]
    return digest(source_digest("autograder"), source_digest("rlutils"), texts).encode()
