"""Bring a course from stored format 1, which kept the latest file of each LMS id, to format 2.

Nothing of format 1 is changed, and the ledger arrives in one transaction, so a migration that is
killed starts again. Joining the people is left to the rules that every course follows.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.course import database, markings
from autograder.course.changes import Published
from autograder.course.database import DOCUMENTS, GRADES, NOTEBOOKS, RESULTS, SUBMISSIONS
from autograder.course.directory import Course
from autograder.course.enrolment import Details, Enrolment
from autograder.course.handed_in import Files
from autograder.course.markings import Marking, Markings, Shown, save_shown
from autograder.course.storage import Documents
from autograder.course.submitted import (
    EXCHANGE_SECRET,
    Placed,
    SubmittedTree,
    contents_of,
    signature_of,
)
from autograder.entities import Problem, RosterEntry, Student, System, Upload, Version
from autograder.grading.results import Result
from autograder.names import safe_id, unless_anonymous
from autograder.term.ledger import Channel, Download, Extension, Ledger, Roster
from rlutils.submissions.statuses import Status


def is_needed(course: Course, gradebook: api.Gradebook) -> bool:
    """A course that has lost its `.rlcourse` has no number, but its gradebook shows the format."""

    def has_rows(table: sql.Table) -> bool:
        return bool(gradebook.db.scalar(sql.select(sql.func.count()).select_from(table)))

    return not has_rows(DOCUMENTS) and (course.format == 1 or has_rows(RESULTS))


def fetch_stray_gradebook(course: Course) -> None:
    """Format 1 read the course's path as a URL, and so lost what followed a `?` in it."""
    proper = course.root / "gradebook.db"
    stray = Path(sql.make_url(f"sqlite:///{proper}").database or proper)
    if stray.is_file() and not proper.exists():
        copy = shutil.copy(stray, course.state / "gradebook.db")
        # Another course in that folder has written to it too.
        ids = [student["id"] for student in _log(course).get("students", [])]
        url = str(sql.URL.create("sqlite", database=str(copy)))
        with api.Gradebook(url) as gradebook:
            for student in [each.id for each in gradebook.students if each.id not in ids]:
                gradebook.remove_student(student)
        Path(copy).rename(proper)


def from_format_1(course: Course, gradebook: api.Gradebook) -> None:
    database.back_up(course, gradebook)
    log, documents = _log(course), Documents(gradebook)
    tree = SubmittedTree(course, documents, Files(course.handed_in))
    enrolment = Enrolment(gradebook, documents)
    rows = enrolment.rows()
    students = _students(log, rows, tree.folders())
    downloads = [*_superseded(course, tree, students), *_current(gradebook, log, tree, students)]
    ledger = Ledger([_numbered(number, each) for number, each in enumerate(downloads)])
    if entries := [_roster_entry(entry) for entry in log.get("roster", [])]:
        ledger.rosters.append(Roster(tuple(entries)))
    for key in rows.keys() - students.keys():
        name, email, number = rows[key].name, rows[key].email, rows[key].lms_user_id
        ledger.decisions.enrolled[key] = Student(key, name, number, email, system=System.NBGRADER)

    hand_ins = {
        (upload.student.id, version.notebook): (download.id_of(version), version)
        for download in ledger.downloads
        if download.channel is not Channel.SUPERSEDED
        for upload in download.uploads
        for version in upload.versions
    }
    for (student, name), (hand_in, version) in hand_ins.items():
        signature = signature_of(course.submitted / student / name)
        tree.placed[f"{student}/{name}"] = Placed(
            hand_in, contents_of(version), version.submitted, signature
        )
    documents.write("published", _take_over_marks(gradebook, ledger, hand_ins))
    documents.write("placed", tree.placed)
    enrolment.remember(rows)
    documents.write_ledger(ledger)
    gradebook.db.commit()


def _log(course: Course) -> dict[str, Any]:
    path = course.state / "intake.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _students(
    log: dict[str, Any], rows: dict[str, Details], folders: list[Path]
) -> dict[str, Student]:
    """In the order in which they were first met. An edit in Formgrader overrides the log."""
    students = {each["id"]: _with_system(Student(**each)) for each in log.get("students", [])}
    for folder in folders:
        key = folder.parent.name
        row = rows.get(key, Details())
        known = students.get(key) or _with_system(Student(key, row.name, row.lms_user_id))
        is_nbgraders = not known.system and (folder / EXCHANGE_SECRET).is_file()
        students[key] = replace(known, system=System.NBGRADER) if is_nbgraders else known
    for key in students.keys() & rows.keys():
        student, row = students[key], rows[key]
        name = student.name if row[:2] == Details.of(student)[:2] else row.name or student.name
        students[key] = replace(
            student, name=unless_anonymous(name), email=row.email or student.email
        )
    return students


def _with_system(student: Student) -> Student:
    """Format 1 did not record the LMS, but each gives its ids another shape."""
    key = student.lms_user_id
    if not key:
        return student
    if student.id == safe_id(key):
        system = System.BLACKBOARD
    elif student.id.startswith("anon_") or (
        key.isdigit() and re.fullmatch(rf"[^A-Z\s]*[a-z][^A-Z\s]*_{key}", student.id)
    ):
        system = System.CANVAS
    elif not key.isdigit() or (student.id.count("_") > 2 and student.id.endswith(key)):
        system = System.ILIAS
    else:
        system = System.MOODLE
    return replace(student, system=system)


def _roster_entry(entry: dict[str, Any]) -> RosterEntry:
    details = {name: entry[name] for name in ("name", "lms_user_id", "email", "login", "number")}
    student = Student(entry["student_id"], **details)
    is_from_lms = student.lms_user_id and student.id != student.lms_user_id
    student = _with_system(student) if is_from_lms else student
    return RosterEntry(entry["line"], replace(student, name=unless_anonymous(student.name)))


def _current(
    gradebook: api.Gradebook, log: dict[str, Any], tree: SubmittedTree, students: dict[str, Student]
) -> Iterator[Download]:
    """Downloads that would have left what `submitted/` holds, and the problems in the log."""
    versions: dict[str, list[Version]] = defaultdict(list)
    for folder in tree.folders():
        key, (_, version) = folder.parent.name, tree.read(folder)
        notes = tuple(log.get("notes", {}).get(f"{key}/{folder.name}", ()))
        versions[key].append(replace(version, assignment="", notes=notes))
    problems: dict[str, list[Problem]] = defaultdict(list)
    others = []
    for logged in (each for each in log.get("problems", []) if each["student"] in students):
        # A Moodle id belongs to one assignment, which says what its problems stand in for.
        if students[logged["student"]].system is System.MOODLE:
            problems[logged["student"]].append(_problem(logged))
        else:
            others.append(logged)
    uploads = [
        Upload(students[key], tuple(versions[key]), tuple(problems[key])) for key in students
    ]
    due = _due(gradebook, uploads)
    yield from _by_assignment(uploads, due)
    for logged in others:
        upload = Upload(students[logged["student"]], problems=(_problem(logged),))
        yield _download([upload], notebooks=tuple(sorted(due.intersection(logged["lacking"]))))


def _due(gradebook: api.Gradebook, uploads: Sequence[Upload]) -> set[str]:
    """As in format 1: the notebooks in which anybody earned marks."""
    earned = sql.exists().where(GRADES.c.notebook_id == NOTEBOOKS.c.id, GRADES.c.auto_score > 0)
    rows = gradebook.db.execute(database.graded_notebooks().where(earned))
    return {row.notebook for row in rows} or {v.notebook for u in uploads for v in u.versions}


def _by_assignment(uploads: Sequence[Upload], due: set[str]) -> Iterator[Download]:
    others = [upload for upload in uploads if upload.student.system is not System.MOODLE]
    # They were different people, however alike their names.
    yield _download([Upload(upload.student) for upload in others], notebooks=())
    for name in sorted({version.notebook for upload in others for version in upload.versions}):
        parts = (Upload(u.student, (v,)) for u in others for v in u.versions if v.notebook == name)
        yield _download(parts, notebooks=(name,) if name in due else ())
    runs: list[list[Upload]] = []
    moodle = [upload for upload in uploads if upload.student.system is System.MOODLE]
    has_one_name = len({upload.student.name for upload in moodle}) == 1
    for upload in moodle:
        if not runs or _starts_a_download(runs[-1][-1], upload, has_one_name):
            runs.append([])
        runs[-1].append(upload)
    yield from map(_download, runs)


def _starts_a_download(previous: Upload, upload: Upload, has_one_name: bool) -> bool:
    """The log lists each download's new Moodle ids in alphabetical order."""
    before, student = previous.student, upload.student
    if student.id < before.id:
        return True
    if before.name != student.name or not student.name:
        return False
    if before.email and student.email:
        return before.email.casefold() == student.email.casefold()
    first, second = ({v.notebook for v in u.versions if not v.is_blank} for u in (previous, upload))
    return first.isdisjoint(second) or (has_one_name and first != second)


def _superseded(
    course: Course, tree: SubmittedTree, students: dict[str, Student]
) -> Iterator[Download]:
    by_number: dict[int, dict[str, list[Version]]] = defaultdict(lambda: defaultdict(list))
    notebooks = {folder.name for folder in tree.folders()}
    for folder in sorted(course.superseded.glob("*/*/*/")):
        student, notebook = folder.parents[1].name, folder.parent.name
        if student in students and notebook in notebooks and folder.name.isdigit():
            version = tree.read(folder, notebook)[1]
            origin = f"superseded/{student}/{notebook}/{folder.name}"
            by_number[int(folder.name)][student].append(replace(version, origin=origin))
    for _, versions in sorted(by_number.items()):
        # One download each: being in the same one would show two ids to be different people.
        for student, own in versions.items():
            uploads = (Upload(students[student], tuple(own)),)
            yield _download(uploads, notebooks=(), channel=Channel.SUPERSEDED)


def _problem(logged: dict[str, Any]) -> Problem:
    return Problem(logged["origin"], logged["cause"])


def _download(
    uploads: Iterable[Upload],
    notebooks: tuple[str, ...] | None = None,
    channel: Channel = Channel.MIGRATED,
) -> Download:
    """It gets its id from `_numbered`."""
    return Download("", "an earlier download", tuple(uploads), notebooks, channel)


def _numbered(number: int, download: Download) -> Download:
    """Order the downloads as they stand here, and before every file that is on a disk."""
    uploads = tuple(replace(upload, saved=number) for upload in download.uploads)
    return replace(download, id=f"format 1, {number}", uploads=uploads)


def _take_over_marks(
    gradebook: api.Gradebook, ledger: Ledger, hand_ins: dict[tuple[str, str], tuple[str, Version]]
) -> list[Published]:
    db, manual, published = gradebook.db, Markings(gradebook), []
    entered = markings.entries(db)
    columns = RESULTS.c.result, SUBMISSIONS.c.extension, api.Assignment.duedate
    query = database.graded_notebooks(*columns, NOTEBOOKS.c.late_submission_penalty)
    rows = {(row.student, row.notebook): row for row in db.execute(query).all()}
    flagged = GRADES.c.needs_manual_grade & GRADES.c.manual_score.is_not(None)
    # Where a person has a notebook under two ids, the first id's mark has the last word.
    for key in (key for key in reversed(hand_ins) if key in rows):
        row, (hand_in, version) = rows[key], hand_ins[key]
        shown, entries = Shown(hand_in, version.work), entered.get(row.id, {})
        cells = db.scalars(
            sql.select(GRADES.c.cell_id).filter_by(notebook_id=row.id).where(flagged)
        )
        to_recheck = {markings.tasks_by_cell(db)[cell][0] for cell in cells.all()}
        manual.add(
            _unless_rechecked(each, to_recheck) for each in manual.edits(row, shown, entries)
        )
        if row.extension and row.duedate:
            ledger.decisions.extensions.append(Extension(*key, row.duedate + row.extension))
            shown.extension_seconds = row.extension.total_seconds()
        save_shown(db, row.id, replace(shown, entries=entries))
        published.append(_as_published(row, version, entries, to_recheck))
    ledger.decisions.extensions.sort(key=lambda extension: str(extension.until))
    return published


def _unless_rechecked(marking: Marking, to_recheck: set[str]) -> Marking:
    """Such a mark was given to an answer that format 1 did not keep."""
    return replace(marking, answer="") if marking.task in to_recheck else marking


def _as_published(
    row: Any, version: Version, entries: dict[str, markings.Entry], to_recheck: set[str]
) -> Published:
    marks = Result.loads(row.result).marks
    raw = 0.0
    for mark in marks:
        entry = entries.get(mark.task, markings.Entry())
        score = mark.score if entry.score is None else entry.score
        raw += 0.0 if score is None else score + (entry.extra or 0.0)
    return Published(
        row.student,
        row.notebook,
        version.work,
        {mark.task: mark.score for mark in marks},
        None if version.damage else round(raw, 6),
        row.late_submission_penalty or 0.0,
        dict.fromkeys(to_recheck, Status.RECHECK),
    )
