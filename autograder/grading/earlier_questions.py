"""What the written questions used to say: students may hold a notebook from before a rewording."""

import json
from functools import cache
from pathlib import Path

from autograder.paths import SOLUTIONS
from rlutils.checks.notebook_file import read_cells
from rlutils.files import write_atomically
from rlutils.submissions.written import questions_in


@cache
def earlier_questions(notebook: str) -> list[str]:
    return _stored(_record(notebook))


def remember_questions(built: Path, replacement: bytes) -> None:
    """Call this before a student notebook is overwritten."""
    if not built.is_file():
        return
    old, new = (questions_in(read_cells(each)) for each in (built.read_bytes(), replacement))
    stored = _stored(path := _record(built.stem))
    if retired := [text for text in old.values() if text not in [*new.values(), *stored]]:
        text = json.dumps(stored + retired, indent=1, ensure_ascii=False)
        write_atomically(path, f"{text}\n".encode())


def _record(notebook: str) -> Path:
    return SOLUTIONS / "earlier_questions" / f"{notebook}.json"


def _stored(path: Path) -> list[str]:
    return json.loads(path.read_bytes()) if path.is_file() else []
