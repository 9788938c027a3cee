"""Read students from the names that Moodle, Canvas, Blackboard and ILIAS give their files."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from itertools import takewhile

from autograder.entities import Student, System, naive_utc
from autograder.intake.files import File, Refused
from autograder.intake.levels import Level, is_folder
from autograder.intake.names import notebook_named
from autograder.names import composed, safe_id, unless_anonymous

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_CANVAS = re.compile(
    r"(?:(?P<anonymous_late>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>[\w-]*?)_(?P<late>LATE_|late_)?(?P<user>[1-9]\d*))"
    r"_(?:(?P<upload>[1-9]\d*)_(?P<file>.+)|(?P<page>text|link)\.html)"
)
_BLACKBOARD = re.compile(
    # The word before the time is `attempt`, in the language of the course.
    r"(?P<owner>.+?_.+?)_[^\W\d_][^\d_]*_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_RECEIPT = re.compile(r"[^:\n]*:\s*(?P<name>.*?)\s*\((?P<login>[^()\n]+)\)\s*$", re.MULTILINE)
_ILIAS = re.compile(r"(?P<person>[^_]+_.+_.+)_(?P<user>[1-9]\d*)")


@dataclass(frozen=True)
class Label:
    """What the LMS's name for a file or folder says."""

    student: Student
    name: str = ""
    """The student's own name for it."""
    submitted: datetime | None = None
    upload: int = 0
    late: bool = False
    is_receipt: bool = False
    notes: tuple[str, ...] = ()


def moodle(level: Level) -> dict[str, Label]:
    """The id holds the participant number, the only thing that tells namesakes apart."""
    labels, matches = {}, _matches(_MOODLE, level)
    ids = {(match["name"], match["number"]) for match in matches.values()}
    # In blind marking everybody is "Participant", in whatever language.
    is_blind = len(ids) > 2 and len({name for name, _ in ids}) == 1
    for name, match in matches.items():
        student = Student(
            safe_id(f"{match['name']}_{match['number']}"),
            name="" if is_blind else unless_anonymous(match["name"]),
            lms_user_id=match["number"],
            system=System.MOODLE,
        )
        labels[name] = Label(student, match["file"] or "")
    return labels


def canvas(level: Level, notebooks: Collection[str]) -> dict[str, Label]:
    labels = {}
    for name, match in _matches(_CANVAS, level).items():
        if f"{match['upload']}_{match['file']}".startswith(tuple(notebooks)):
            continue  # The number belongs to the notebook's name.
        if match["anonymous"]:
            student = Student(f"anon_{match['anonymous']}", lms_user_id=match["anonymous"])
        else:
            key = safe_id(f"{match['name']}_{match['user']}")
            student = Student(key, match["name"], lms_user_id=match["user"])
        labels[name] = Label(
            replace(student, system=System.CANVAS),
            match["file"] or f"{match['page']}.html",
            upload=int(match["upload"] or 0),
            late=bool(match["late"] or match["anonymous_late"]),
        )
    # Canvas numbers every upload anew, unlike `exam_2026_1_ada` and `exam_2026_1_bob`.
    uploads = [(label.student, label.upload) for label in labels.values() if label.upload]
    return labels if len(set(uploads)) > len(uploads) / 2 else {}


def blackboard(level: Level, timezone: tzinfo | None) -> dict[str, Label]:
    matches = _matches(_BLACKBOARD, level)
    # Both the assignment and the login may hold underscores. The receipt settles it.
    students = {
        owner: Student(safe_id(login), lms_user_id=login, system=System.BLACKBOARD)
        for owner, login in _logins({match["owner"] for match in matches.values()}).items()
    }
    for name, match in matches.items():
        if not match["file"] and (student := _read_receipt(level[name][0], match["owner"])):
            students[match["owner"]] = student
    labels = {}
    for name, match in matches.items():
        with suppress(ValueError, OverflowError):
            local = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
            labels[name] = Label(
                students[match["owner"]],
                match["file"] or name,
                naive_utc(local, timezone),
                is_receipt=not match["file"],
            )
    return labels


def ilias(level: Level, notebooks: Collection[str]) -> dict[str, Label]:
    matches = {
        name: match
        for name, match in _matches(_ILIAS, level).items()
        if is_folder(level[name]) and not notebook_named(name, notebooks)
    }
    # Logins differ, unlike `rl_course_week_1` and `rl_course_week_2`.
    if len({match["person"] for match in matches.values()}) < len(matches):
        return {}
    labels = {}
    for name, match in matches.items():
        words = match["person"].split("_")
        if len(words) == 3:
            last, first, login = words
            student = Student(safe_id(name), f"{first} {last}", lms_user_id=login, login=login)
        else:
            student = Student(safe_id(name), " ".join(words), lms_user_id=match["user"])
        labels[name] = Label(replace(student, system=System.ILIAS))
    return labels


def is_test_student(student: Student) -> bool:
    """Canvas makes this account when a teacher tries the student view."""
    return student.system is System.CANVAS and student.name == "studenttest"


def ilias_late_name(name: str) -> str | None:
    """Return a file's own name, if ILIAS marked it as late."""
    late = r"late|versp|retard|tardi|tard[ií]|ritardo|atras|te laat"
    match = re.fullmatch(rf"(?i)[^-]*?\b(?:{late})[^-]*?[ _]-[ _](.+)", composed(name))
    return match[1] if match else None


def _matches(pattern: re.Pattern[str], level: Level) -> dict[str, re.Match[str]]:
    return {name: match for name in level if (match := pattern.fullmatch(composed(name)))}


def _logins(owners: Collection[str]) -> dict[str, str]:
    """From each `assignment_login`: what follows the words that all share, or else the last."""
    columns = zip(*(owner.split("_")[:-1] for owner in owners), strict=False)
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, columns)))
    return {owner: "_".join(owner.split("_")[shared or -1 :]) for owner in owners}


def _read_receipt(file: File, owner: str) -> Student | None:
    try:
        match = _RECEIPT.match(file.read(512).decode(errors="replace"))
    except Refused:
        return None
    if not match or not owner.endswith(f"_{match['login']}"):
        return None
    login = match["login"]
    return Student(safe_id(login), match["name"], lms_user_id=login, system=System.BLACKBOARD)
