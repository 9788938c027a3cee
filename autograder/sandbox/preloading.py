"""The slow libraries that a student's code seems to use. A zygote imports each once, for all."""

import re
from enum import Enum, auto

from rlutils.libraries import imports_torch

_THE_COURSES = r"rlutils(?:\.| import )(?:experiments|exact|plots|ars|rollouts)"
_PARTS_OF_SCIPY = re.compile(
    r"\b(?:integrate|linalg|optimize|signal|sparse|spatial|special|stats)\b"
)
_OTHERS = {
    "matplotlib.pyplot": re.compile(rf"matplotlib|pylab|{_THE_COURSES}"),
    "numba": re.compile(rf"numba|{_THE_COURSES}"),
    "scipy.optimize": re.compile(_THE_COURSES),
    "rlutils.submissions.shell": re.compile("get_ipython|IPython"),
}


class Family(Enum):
    """Each has a zygote of its own, since every library that one holds slows all its forks."""

    PLAIN = auto()
    SCIPY = auto()
    MIXED = auto()
    TORCH = auto()


def libraries_in(code: str) -> tuple[Family, list[str]]:
    """The names come from this module, and never from the code."""
    parts = set(_PARTS_OF_SCIPY.findall(code)) if "scipy" in code else set()
    of_scipy = [f"scipy.{part}" for part in sorted(parts)]
    others = [library for library, sign in _OTHERS.items() if sign.search(code)]
    if imports_torch(code):
        return Family.TORCH, [*of_scipy, *others]
    if others:
        return Family.MIXED, [*of_scipy, *others]
    return (Family.SCIPY if of_scipy else Family.PLAIN), of_scipy
