"""Walk a list of files as a tree, one level of folders at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from autograder.intake.files import File

Level = Mapping[str, Sequence[File]]
"""The files in and below one folder, by the first part of their path."""


def level_of(files: Iterable[File]) -> Level:
    level = defaultdict(list)
    for file in files:
        level[file.parts[0]].append(file)
    return dict(sorted(level.items()))


def is_folder(entry: Sequence[File]) -> bool:
    """Whether one of a level's entries is a folder, and not a file."""
    return len(entry[0].parts) > 1 or entry[0].is_folder


def below(entry: Iterable[File]) -> list[File]:
    """A folder's files, with their paths from that folder."""
    return [replace(file, parts=file.parts[1:]) for file in entry if len(file.parts) > 1]


def inside(entry: Iterable[File]) -> Level:
    return level_of(below(entry))


def origin_of(entry: Sequence[File]) -> str:
    """Where the entry itself lies, rather than one of its files."""
    return entry[0].origin.rsplit("/", len(entry[0].parts) - 1)[0]
