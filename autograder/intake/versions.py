"""Recognise a file as a version of one of the course's notebooks."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.entities import Form, Version, digest
from autograder.intake.files import CHECKPOINTS, File
from autograder.intake.names import copy_number, notebook_named, title
from rlutils.checks.notebook_file import (
    PLACEHOLDER,
    Cell,
    UnreadableNotebook,
    answered,
    read_cells,
    recognise,
)

Exercises = Mapping[str, Collection[str]]

_OURS = re.compile(r"""\brlutils\b|\bcheck\(["']""")


@dataclass(frozen=True)
class Found:
    """A version that still lacks the files beside it."""

    version: Version
    file: File
    content: bytes
    code: str = ""
    is_fragment: bool = False
    """Too little of the notebook to count, unless the student handed in nothing better."""


def notebook_versions(file: File, content: bytes, exercises: Exercises) -> list[Found]:
    """Return the file once for each notebook that it is. Raise if it is unreadable and none."""
    try:
        cells = read_cells(content)
    except UnreadableNotebook as error:
        text = content.decode(errors="replace").replace("\\n", "\n")
        hints = [*recognise(text, exercises), notebook_named(file.name, exercises), *file.parts]
        notebook = next((hint for hint in hints if hint and hint in exercises), None)
        if notebook is None or CHECKPOINTS in file.parts:
            raise
        work = digest(text)
        version = replace(_version(notebook, file, work), answers=work, damage=str(error))
        return [Found(version, file, content)]
    form = Form.CHECKPOINT if CHECKPOINTS in file.parts else Form.NOTEBOOK
    return _found(file, content, cells, form, exercises)


def script_versions(file: File, content: bytes, exercises: Exercises) -> list[Found]:
    """Treat a `.py` export as the notebook that it came from."""
    notebook = _as_notebook(content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
    return _found(file, notebook, read_cells(notebook), Form.SCRIPT, exercises)


def _found(
    file: File, content: bytes, cells: Sequence[Cell], form: Form, exercises: Exercises
) -> list[Found]:
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    named = notebook_named(file.name, exercises)
    topics = _topics(code, file, named, exercises)
    if not topics:
        return []
    filled = [cell for cell in cells if cell.source.strip()]
    work = digest([(cell.kind, cell.source, cell.attachments) for cell in filled])
    prose = [cell.source.strip() for cell in cells if cell.kind != "code" and cell.grade_id]
    found = []
    main = next(iter(topics))
    for notebook, mentions in topics.items():
        names = exercises[notebook]
        is_borrowed = form is Form.NOTEBOOK and notebook != main
        version = replace(
            _version(notebook, file, work),
            answers=_answers(filled, names),
            form=Form.BORROWED if is_borrowed else form,
            answered=len(answered(cells, names)),
            unwritten=sum(cell.source.strip() == PLACEHOLDER for cell in cells),
            written=not is_borrowed and any(text not in ("", PLACEHOLDER) for text in prose),
        )
        is_little = not _is_whole(mentions, names) if form is Form.SCRIPT else mentions == 1
        is_fragment = is_little and notebook != named and len(names) > 2
        if mentions or form is not Form.SCRIPT:
            found.append(Found(version, file, content, code, is_fragment))
    return found


def _version(notebook: str, file: File, work: str) -> Version:
    return Version(
        notebook,
        file.origin,
        work,
        files={},
        has_own_name=title(file.name).casefold() == notebook,
        submitted=file.submitted,
        is_flagged_late=file.is_late,
        upload_number=file.upload,
        modified=file.modified,
        copy_number=copy_number(file.name),
        notes=file.notes,
    )


def _answers(cells: Sequence[Cell], names: Collection[str]) -> str:
    """Leave out scratch code: a cell that neither defines nor imports anything."""
    defines = re.compile(rf"\b(?:def|class|import|lambda)\b|\b(?:{'|'.join(names)}) *=")
    kept = (cell for cell in cells if cell.kind != "code" or defines.search(cell.source))
    return digest([(cell.source.strip(), cell.attachments) for cell in kept])


def _topics(code: str, file: File, named: str | None, exercises: Exercises) -> dict[str, int]:
    """The notebooks that `code` is, the main one first, each with how many exercises appear."""
    # Each exercise as a notebook of its own, to learn which of them appear.
    present = set(
        recognise(code, {name: (name,) for names in exercises.values() for name in names})
    )
    counts = {notebook: len(present.intersection(names)) for notebook, names in exercises.items()}
    mentions = {notebook: count for notebook, count in Counter(counts).most_common() if count}
    if not _OURS.search(code):
        # Other courses have a `reinforce.ipynb`, and a `softmax`, too.
        mentions = {
            notebook: count
            for notebook, count in mentions.items()
            if 2 * count > len(exercises[notebook]) or notebook in file.name.casefold()
        }
    elif not mentions and named:
        return {named: 0}
    if not mentions:
        return {}
    # Earlier notebooks' functions get pasted into later ones, whose checks stay.
    checked = recognise("\n".join(re.findall(r"\bcheck\(.*", code)), exercises)
    main = max(mentions, key=lambda n: (n in checked, n == named and n in checked, mentions[n]))
    others = [n for n in mentions if n == named or _is_whole(mentions[n], exercises[n])]
    return {notebook: mentions[notebook] for notebook in [main, *others]}


def _is_whole(mentions: int, names: Collection[str]) -> bool:
    return mentions > max(1, 2 * len(names) / 3)


def _as_notebook(script: str) -> bytes:
    """Cut at the exporters' cell marks, so that a broken line costs only its own cell."""
    cells: list[dict[str, object]] = [
        {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {},
            "outputs": [],
            "source": source.strip("\n"),
        }
        for source in re.split(r"(?m)^# ?(?:%%|In\[).*$", script)
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode()
