"""Tell the course's cells from a student's: each is handed out with a stamp of its content."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from rlutils.checks.notebook_file import Cell, member, parse_cell

Json = dict[str, Any]
COURSE_ID = re.compile(r"cell-(\d{1,4})")
"""The build numbers the course's cells. Jupyter gives a student's new cells random ids."""


def stamp(notebook: Json) -> None:
    """Mark each cell as the course's, and the notebook as this edition of them."""
    for cell in notebook["cells"]:
        cell["metadata"]["rlcourse"] = {"given": digest(cell)}
    notebook["metadata"]["rlcourse"]["edition"] = _hashed(notebook["cells"])


def edition(notebook: Json) -> str | None:
    return member(notebook, "metadata", "rlcourse", "edition")


def digest(cell: Json) -> str:
    return _digest_of(parse_cell(cell))


def is_as_handed_out(cell: Cell) -> bool:
    """Whether it holds just what some edition of the course put there."""
    found = _digest_of(cell)
    return found == cell.stamp or found in _unstamped_digests()


def _digest_of(cell: Cell) -> str:
    return _hashed([cell.source.strip(), cell.attachments])


def given_digests(notebook: Json, original: Json) -> list[str | None]:
    """What each cell held when it was handed out. None for a cell that the student made."""
    stamps = [member(cell, "metadata", "rlcourse", "given") for cell in notebook["cells"]]
    if any(stamps):
        return [each if isinstance(each, str) else None for each in stamps]
    editions = _unstamped().get(original["metadata"]["rlcourse"]["notebook"], {})
    listed = editions.get(str(member(notebook, "metadata", "rlcourse", "master")), [])
    by_id = {f"cell-{number}": given for number, given in enumerate(listed, 1)}
    # These also serve a notebook that has lost its metadata or its ids.
    known = set(map(digest, original["cells"])).union(*editions.values())
    return [
        digest(cell) if digest(cell) in known else by_id.get(parse_cell(cell).id)
        for cell in notebook["cells"]
    ]


@cache
def _unstamped() -> dict[str, dict[str, list[str]]]:
    """The cells of the editions from before there were stamps, by notebook and master."""
    return json.loads(Path(__file__).with_name("unstamped.json").read_bytes())


@cache
def _unstamped_digests() -> set[str]:
    editions = (cells for by_master in _unstamped().values() for cells in by_master.values())
    return set().union(*editions)


def _hashed(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
