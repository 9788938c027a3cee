"""What can be read from a file's name."""

import re
from collections.abc import Iterable
from functools import cache

_COPY = re.compile(r"(?i)[ _-]*(?:\(|-|v|copy ?)(\d{1,4})\)?$|[ -]*(?:copy|checkpoint)$")


def stem(name: str) -> str:
    """Drop the extension, also a double one such as `.ipynb.txt`."""
    return re.sub(r"(?i)(?<=.)(\.ipynb|\.tar)*\.[a-z0-9]{1,5}$", "", name)


def notebook_named(name: str, notebooks: Iterable[str]) -> str | None:
    """Return the notebook whose title is in `name`, with or without its number."""
    words = _words(name)
    return max(
        (each for each in notebooks if _notebook_words(each) in words), key=len, default=None
    )


def copy_number(name: str) -> int:
    """Return 2 for `name (2)`, `name-2`, `name_v2` or `name-Copy2`, and 0 for an original."""
    match = _COPY.search(stem(name))
    return int(match[1] or 0) if match else 0


def title(name: str) -> str:
    """A file's name without its extension, and without what marks it as a copy."""
    return _COPY.sub("", stem(name))


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[^\W\d_]+", name.casefold())) + " "


_notebook_words = cache(_words)
