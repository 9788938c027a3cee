"""Read Gradescope's export: a folder for each submission, and one file that says whose each is."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from autograder.entities import Student, System, naive_utc
from autograder.intake import limits
from autograder.intake.files import File, Refused
from autograder.intake.levels import Level
from autograder.intake.lms import Label
from autograder.names import composed, safe_id

METADATA = "submission_metadata.yml"
UNSETTLED = "rlcourse_unsettled"
"""In a result's `extra_data`: the autograder's score is not the student's mark."""
_EXPORT = re.compile(r"assignment_\d+_export")
_SUBMISSION = re.compile(r"submission_\d+|\d+\.pdf")
# Real exports hold YAML's marks for a document's start and end between their entries.
_DOCUMENT_MARK = re.compile(rb"(?m)^(?:---|\.\.\.)[ \t\r]*$")
_NOT_FINAL = "The score on Gradescope is incomplete, and has to be set there by hand."


def is_export(level: Level, folder: str) -> bool:
    is_announced = METADATA in level or bool(_EXPORT.fullmatch(folder))
    return is_announced and any(map(_SUBMISSION.fullmatch, level))


def authors(level: Level) -> dict[str, list[Label]]:
    """By each submission's folder, a label for each member of its group."""
    if METADATA not in level:
        raise Refused(f"this export of Gradescope's lacks {METADATA}, which names the students")
    entries = _read(level[METADATA][0])
    folders = sorted(filter(_SUBMISSION.fullmatch, {*level, *entries}))
    try:
        return {name: _labels(name, entries.get(name) or {}) for name in folders}
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise Refused(f"{METADATA} is not as Gradescope writes it ({error})") from None


def _read(file: File) -> dict[str, Any]:
    import yaml  # Only this layout needs it.

    if file.size > limits.FILE_BYTES:
        raise Refused(f"{METADATA} is larger than {limits.FILE_BYTES // limits.MIB} MiB")
    # This loader makes only text, lists and mappings, so a student number keeps its zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    with suppress(yaml.YAMLError, RecursionError):
        entries = yaml.load(_DOCUMENT_MARK.sub(b"", file.read(file.size)), loader)
        if isinstance(entries, dict):
            return entries
    raise Refused(f"{METADATA} is damaged: export the submissions again")


def _labels(folder: str, entry: dict[str, Any]) -> list[Label]:
    submitted = _time(entry[":created_at"]) if entry.get(":created_at") else None
    notes = [_NOT_FINAL] if _is_unsettled(entry) else []
    students = [_student(folder, each) for each in entry.get(":submitters") or ()]
    if not students:
        students, notes = [_student(folder, {})], [f"{METADATA} names nobody for {folder}."]
    return [Label(student, submitted=submitted, notes=tuple(notes)) for student in students]


def _student(folder: str, submitter: dict[str, str]) -> Student:
    name, email, number = (submitter.get(key, "").strip() for key in (":name", ":email", ":sid"))
    key = email.casefold() or number or f"{name} {folder}".strip()
    return Student(
        safe_id(key), composed(name), email=email, number=number, system=System.GRADESCOPE
    )


def _time(text: str) -> datetime:
    """Ruby writes `2027-01-10 22:30:00.123456000 Z`, or an offset in place of the Z."""
    time = datetime.fromisoformat(re.sub(r" (?=Z$|[+-]\d)", "", text))
    return naive_utc(time, time.tzinfo or UTC).replace(microsecond=0)


def _is_unsettled(entry: dict[str, Any]) -> bool:
    results = entry.get(":results")
    extra = results.get("extra_data") if isinstance(results, dict) else None
    has_failed = entry.get(":status", "processed") != "processed"
    return has_failed or (isinstance(extra, dict) and bool(extra.get(UNSETTLED)))
