"""Grade the one submission in Gradescope's folders, with the course's own intake and engine."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import psutil

from autograder.assignments import exercises_by_notebook
from autograder.entities import Student, Upload, Version
from autograder.gradescope.results import Json, Outcome, finished, unfinished
from autograder.grading.engine import grade
from autograder.grading.results import Job, Mark, notebook_version
from autograder.intake.files import list_folder
from autograder.intake.piles import Pile
from autograder.intake.search import search
from autograder.term.counting import Decision
from autograder.term.ledger import Download, Ledger
from autograder.term.term import Term
from rlutils.checks.limits import MEMORY_BYTES
from rlutils.errors import CourseError
from rlutils.files import write_atomically
from rlutils.submissions.statuses import Status

_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_GRADERS_OWN_BYTES = 2**30
_SHORT_OF_MEMORY = "This machine has less memory than an answer is allowed, which may be the cause."


def run(root: Path) -> None:
    """`root` is /autograder."""
    settings = json.loads((root / "source/settings.json").read_bytes())
    try:
        results = _results(root, settings["notebooks"], settings["secret"])
    except (CourseError, OSError) as error:
        results = unfinished(str(error))
    print(ascii(results["output"]))  # Gradescope shows this to instructors alone.
    write_atomically(root / "results/results.json", json.dumps(results, indent=1).encode())


def _results(root: Path, notebooks: Sequence[str], secret: int) -> Json:
    upload, stored = _read(root / "submission")
    decisions = _decide(upload, notebooks)
    problems = [f"{each.origin}: {each.cause}." for each in upload.problems]
    outcomes = []
    for name in notebooks:
        decision = decisions.get(name, Decision())
        outcome = Outcome(name, doubts=list(decision.doubts), notes=list(decision.notes))
        if decision.counts:
            version = decision.counts.version
            outcome.marks = _marks(version, stored, secret, root)
            outcome.notes.insert(0, f"Graded {version.origin}.")
        else:
            # If something else came, it may have been meant, or be another week's by mistake.
            may_be_meant = problems or not any(each.counts for each in decisions.values())
            (outcome.doubts if may_be_meant else outcome.notes).append("It was not handed in.")
        outcomes.append(outcome)
    return finished(outcomes, problems)


def _read(folder: Path) -> tuple[Upload, dict[str, bytes]]:
    stored = {}

    def keep(name: str, content: bytes) -> str:
        stored[key := sha256(content).hexdigest()] = content
        return key

    # The files bear the time at which Gradescope fetched them, which says nothing.
    files = [replace(file, modified=0) for file in list_folder(folder)]
    pile = Pile(Student("student"), "Your submission", files)
    return search(pile, exercises_by_notebook(), keep), stored


def _decide(upload: Upload, notebooks: Sequence[str]) -> Mapping[str, Decision]:
    download = Download("", "", (upload,), tuple(notebooks))
    member = Term(Ledger([download]), notebooks).known_as(upload.student.id)
    return member.decisions if member else {}


def _marks(
    version: Version, stored: Mapping[str, bytes], secret: int, root: Path
) -> dict[str, Mark]:
    name, files = version.notebook, {path: stored[key] for path, key in version.files.items()}
    job = Job(name, files.pop(f"{name}.ipynb"), files, secret, notebook_version(name))
    marks = grade(job, private=[root]).marks
    if _memory() < MEMORY_BYTES + _GRADERS_OWN_BYTES:
        marks = [_unless_stopped(mark) for mark in marks]
    return {mark.task: mark for mark in marks}


def _unless_stopped(mark: Mark) -> Mark:
    """The kernel ends a process that passes the container's limit, and does not say why."""
    if mark.status != Status.STOPPED:
        return mark
    return replace(
        mark, status=Status.ERROR, score=None, message=f"{mark.message} {_SHORT_OF_MEMORY}"
    )


def _memory() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # Without a limit, it is absent or says "max".
            limits.append(int(Path(path).read_text()))
    return min(limits)
