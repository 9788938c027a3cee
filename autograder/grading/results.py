"""What the engine is given, and what it finds."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import rlutils
from autograder.assignments import master_digest
from autograder.paths import PACKAGE, topic


@dataclass(frozen=True)
class Job:
    notebook: str
    content: bytes | None
    """None if the student's folder for this notebook holds no version of it."""
    files: Mapping[str, bytes]
    """What lay beside the notebook, by POSIX path from its folder."""
    secret: int
    version: str
    """Of the notebook's master, its specification and the engine."""

    @property
    def fingerprint(self) -> str:
        """Changes exactly when the marks might."""
        heading = repr((self.version, self.secret, sorted(self.files.items())))
        return hashlib.sha256(heading.encode() + (self.content or b"")).hexdigest()


@dataclass(frozen=True)
class Mark:
    task: str
    status: str
    score: float | None
    """None where only a person can tell."""
    message: str
    answer: str = ""
    """The student's code as text, or a written answer as HTML that is safe to show."""
    mistake: str = ""
    evidence: str = ""
    """HTML that shows a failing visible case."""
    provisional: bool = False
    """This machine lacked something, such as a library, so grading again may give a mark."""


@dataclass(frozen=True)
class Result:
    notebook: str
    fingerprint: str
    marks: list[Mark]

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "Result":
        fields = json.loads(text)
        return cls(**fields | {"marks": [Mark(**mark) for mark in fields["marks"]]})


@cache
def notebook_version(notebook: str) -> str:
    students = Path(*rlutils.__path__)
    folders = [students / "checks", students / "submissions", PACKAGE / "grading"]
    files = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    files += [
        PACKAGE / f"{name}.py" for name in ("credit", "recording", f"exercises/{topic(notebook)}")
    ]
    sources = [master_digest(notebook), *(path.read_text(encoding="utf-8") for path in files)]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]
