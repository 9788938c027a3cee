"""Bug hunts: practice without points, which starts from faulty code in the master's statement."""

import re

from autograder.paths import master_path

HEADING = re.compile(r"^#+ .*\(practice\b", re.M)
_FENCED_FUNCTION = re.compile(r"^```python\n(def (\w+)\(.*?)\n```$\n*", re.M | re.S)
_TEXT_CELL = re.compile(r"^# %% \[markdown\].*\n((?:(?!# %%)#.*\n)+)", re.M)


def faulty_function(statement: str, name: str) -> str | None:
    sources = (source for source, found in _FENCED_FUNCTION.findall(statement) if found == name)
    return next(sources, None)


def without_function(statement: str, name: str) -> str:
    """For students, who find it in their answer cell."""
    return _FENCED_FUNCTION.sub(lambda m: "" if m[2] == name else m[0], statement).rstrip()


def faulty_function_in_master(notebook: str, name: str) -> str | None:
    """None if the exercise is no bug hunt."""
    cells = _TEXT_CELL.findall(master_path(notebook).read_text(encoding="utf-8"))
    statements = (re.sub(r"^# ?", "", cell, flags=re.M) for cell in cells if "(practice" in cell)
    found = (faulty_function(each, name) for each in statements if HEADING.search(each))
    return next(filter(None, found), None)
