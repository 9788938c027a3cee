"""Read who is in the class from a list, a Moodle worksheet or a Canvas gradebook."""

import re
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from autograder.entities import RosterEntry, Student, System
from autograder.names import safe_id, unless_anonymous, words
from autograder.sheets.dates import read_times
from autograder.sheets.lms_sheets import PARTICIPANT, is_canvas_gradebook, moodle_worksheet
from autograder.sheets.table import Row, Table, read_table
from rlutils.errors import CourseError


def read_roster(path: Path, timezone: tzinfo | None = None) -> list[RosterEntry]:
    """`timezone` is that of times which state none; by default, this machine's."""
    table = read_table(path)
    worksheet = moodle_worksheet(table)
    column = worksheet.submitted if worksheet else table.column("submitted")
    entries = roster_entries(table)
    if column is None:
        return entries
    lines = {entry.line for entry in entries}
    students = replace(table, rows=[row for row in table.rows if row.line in lines])
    times = read_times(students, column, timezone)
    return [replace(entry, submitted=time) for entry, time in zip(entries, times, strict=True)]


def roster_entries(table: Table) -> list[RosterEntry]:
    worksheet, canvas = moodle_worksheet(table), is_canvas_gradebook(table)
    name, first, last = (table.column(role) for role in ("name", "first", "last"))
    lms_id, login, number = (table.column(role) for role in ("id", "login", "number"))
    email = table.column("email")
    if worksheet:
        name, lms_id = worksheet.name, worksheet.identifier
        email = _column_of_addresses(table) if email is None else email
    elif lms_id is None:
        lms_id = table.column("identifier")
    if first is not None and last is None:
        last = name  # "Name" beside "First name" is the family name.
    name_columns = [name] if first is None and name is not None else [first, last]
    if all(column is None for column in (*name_columns, lms_id, login, number, email)):
        raise CourseError(
            f"{table.path} has no column of students. Head one Name, Email, Login or ID; "
            f"the headings found are: {', '.join(table.header)[:200]}"
        )

    system = System.MOODLE if worksheet else System.CANVAS if canvas else System.NONE
    entries: dict[str, RosterEntry] = {}
    for row in table.rows:
        full_name = " ".join(filter(None, map(row.text, name_columns)))
        student = Student(
            id="",
            name=re.sub(r"^'(?=[-=+@])", "", full_name),
            lms_user_id=_key(table, row, lms_id),
            email=row.text(email),
            login=_key(table, row, login),
            number=_key(table, row, number),
            group=row.text(table.column("group")),
            system=system,
        )
        if worksheet:
            student = _participant(table, row, student)
        if (system and not student.lms_user_id) or _is_test_student(student):
            continue
        key = (
            student.lms_user_id or student.login or student.number or student.email or student.name
        )
        if worksheet:
            key = f"{student.name or 'Participant'}_{key}"
        elif canvas:
            sortable = re.sub(r"\W", "", "".join(map(row.text, reversed(name_columns)))).lower()
            key = f"{sortable}_{key}"
        if key in entries and key == student.name:
            key = f"{key}_{row.line}"
        if key in entries:
            raise table.error(row, f"{key} is on line {entries[key].line} too. Delete one row.")
        if key:
            entries[key] = RosterEntry(row.line, replace(student, id=safe_id(key)))
    if not entries:
        raise CourseError(f"{table.path} lists no students.")
    return list(entries.values())


def _participant(table: Table, row: Row, student: Student) -> Student:
    participant = PARTICIPANT.fullmatch(student.lms_user_id)
    if not participant and student.lms_user_id and (student.name or student.email):
        raise table.error(row, f"{student.lms_user_id!r} is not like 'Participant 123'.")
    name = "" if student.name == student.lms_user_id else unless_anonymous(student.name)
    return replace(student, name=name, lms_user_id=participant[1] if participant else "")


def _is_test_student(student: Student) -> bool:
    """Canvas gives its student view a made-up login, and a name in the course's language."""
    is_named_so = sorted(words(student.name)) == ["student", "test"]
    has_made_up_login = bool(re.fullmatch(r"[0-9a-f]{40}", student.login))
    is_unenrolled = student.system is System.CANVAS and not student.number
    return is_unenrolled and (is_named_so or has_made_up_login)


def _key(table: Table, row: Row, column: int | None) -> str:
    key = row.key(column)
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", key):
        raise table.error(row, f"a spreadsheet has rounded an id to {key}. Use the original file.")
    return key


def _column_of_addresses(table: Table) -> int | None:
    columns = range(len(table.header))
    return next((i for i in columns if all("@" in row.cells[i] for row in table.rows)), None)
