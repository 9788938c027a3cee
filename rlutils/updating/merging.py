"""The current edition of a notebook, with a student's work in it."""

import copy
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from rlutils.checks.notebook_file import answered, member
from rlutils.updating.editions import Json, digest, given_digests
from rlutils.updating.matching import Entry, match

_RESULTS = ("outputs", "execution_count")


def merged(notebook: Json, original: Json) -> Json:
    """Only a cell that is exactly as the course gave it is ever replaced or left out."""
    notebook, original = copy.deepcopy((notebook, original))
    old = list(map(Entry, notebook["cells"], given_digests(notebook, original)))
    new = [Entry(cell, digest(cell)) for cell in original["cells"]]
    match(old, new)
    placed = {entry.place: entry for entry in old if entry.place is not None}
    kept = _kept_below(old, new)
    # A stub would override an answer that the student has in a cell of their own.
    elsewhere = answered((entry.cell for entry in old), _exercises(new))
    numbers = count(len(new) + 2)
    cells = [_own(entry, numbers) for entry in kept[-1]]
    for at, entry in enumerate(new):
        if at in placed:
            cells.append(_joined(placed[at], entry))
        elif not _is_answered_elsewhere(entry, elsewhere, old):
            cells.append(entry.json)
        cells += (_own(each, numbers) for each in kept[at])
    _make_ids_unique(cells)
    metadata = original["metadata"] | _dictionary(notebook.get("metadata"))
    metadata["rlcourse"] = original["metadata"]["rlcourse"]
    return original | {"cells": cells, "metadata": metadata}


def _exercises(new: Sequence[Entry]) -> set[str]:
    return {str(e.cell.grade_id) for e in new if e.is_answer and e.cell.kind == "code"}


def _is_answered_elsewhere(stub: Entry, answered_names: set[str], old: Sequence[Entry]) -> bool:
    """Code from a file may define anything, so then the student must have had the exercise."""
    name = stub.cell.grade_id
    return name in answered_names and any(
        name in entry.names or f'check("{name}")' in entry.cell.source for entry in old
    )


def _stands_for(entry: Entry, successor: Entry) -> bool:
    """An answer does, and so does an edited cell that the course has left as it was."""
    return not entry.is_untouched and (successor.is_answer or entry.given == successor.given)


def _kept_below(old: Sequence[Entry], new: Sequence[Entry]) -> dict[int, list[Entry]]:
    """The student's cells that stand beside the course's, by the new cell that they follow."""
    kept, last, exercises = defaultdict(list), -1, _exercises(new)
    places: dict[Entry, int] = {}
    for entry in old:
        last = last if entry.place is None else entry.place
        if not entry.is_untouched and (entry.place is None or not _stands_for(entry, new[last])):
            places[entry] = last
    # The course may have moved an exercise up. The helpers that it uses must stay above it.
    users: list[tuple[int, set[str]]] = []
    for entry in reversed(old):
        if entry in places and not entry.names & exercises:
            limits = [limit for limit, words in users if words & entry.names]
            places[entry] = min([places[entry], *limits])
        if entry.cell.kind == "code" and not entry.is_untouched:
            limit = places[entry] if entry in places else (entry.place or 0) - 1
            if entry in places or entry.is_answer:
                users.append((limit, set(re.findall(r"\w+", entry.cell.source))))
    for entry, place in places.items():
        kept[place].append(entry)
    return kept


def _joined(entry: Entry, successor: Entry) -> Json:
    metadata = _dictionary(entry.json.get("metadata")) | successor.json["metadata"]
    if _stands_for(entry, successor):
        return entry.json | {"id": successor.json["id"], "metadata": metadata}
    if entry.given == successor.given and entry.cell.kind == successor.cell.kind:
        results = {key: entry.json[key] for key in _RESULTS if key in entry.json}
        return successor.json | results | {"metadata": metadata}
    return successor.json


def _own(entry: Entry, numbers: Iterator[int]) -> Json:
    """An edited cell of the course's keeps a number, so the grader takes it for no answer."""
    metadata = _dictionary(entry.json.get("metadata"))
    if member(metadata, "nbgrader"):
        for key in ("nbgrader", "deletable", "editable"):
            metadata.pop(key, None)
    is_edited = entry.given and not entry.is_answer
    if is_edited:
        metadata["rlcourse"] = {"given": entry.given}
        identity = f"cell-{next(numbers)}"
    else:
        metadata.pop("rlcourse", None)
        identity = "" if entry.is_numbered else entry.cell.id
    return entry.json | {"id": identity, "metadata": metadata}


def _make_ids_unique(cells: Sequence[Json]) -> None:
    seen = set()
    for cell in cells:
        if cell["id"] in seen or not re.fullmatch(r"[\w-]{1,64}", cell["id"], re.A):
            cell["id"] = uuid.uuid4().hex[:8]
        seen.add(cell["id"])
        if "id" in cell["metadata"]:  # Colab's.
            cell["metadata"]["id"] = cell["id"]


def _dictionary(value: object) -> Json:
    return value if isinstance(value, dict) else {}
