"""nbgrader's `timestamp.txt`, which says when the files beside it were handed in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from autograder.intake.files import File, Refused

TIMESTAMP = "timestamp.txt"
_MOST_BYTES = 100


def stamped(files: Sequence[File]) -> list[File]:
    """Date each `<assignment>/...` by its `<assignment>/timestamp.txt`, and leave that out."""
    stamps = {file.parts[0]: _read(file) for file in files if file.parts[1:] == (TIMESTAMP,)}
    dated = []
    for file in (file for file in files if file.parts[1:] != (TIMESTAMP,)):
        assignment = file.parts[0]
        submitted, notes = stamps.get(assignment, (file.submitted, file.notes))
        dated.append(replace(file, submitted=submitted, notes=notes, assignment=assignment))
    return dated


def parse_timestamp(content: bytes) -> datetime:
    """Read nbgrader's `timestamp.txt` as UTC without a time zone."""
    from nbgrader.utils import parse_utc  # Slow to import, and only this layout needs it.

    # nbgrader would read a detached "+0100" as 100 seconds.
    return parse_utc(re.sub(r" (?=[+-]\d)", "", content.decode("utf-8-sig").strip()))


def _read(stamp: File) -> tuple[datetime | None, tuple[str, ...]]:
    """The time, or else a note."""
    try:
        return parse_timestamp(stamp.read(_MOST_BYTES)), ()
    except (Refused, ValueError, OverflowError):
        return None, (f"{stamp.origin} holds no time.",)
