"""Manual marks and comments. Each belongs to the answer that was read, and is never deleted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from autograder.course import database
from autograder.course.database import CELLS, COMMENTS, GRADES, MARKINGS, RESULTS, SHOWN
from autograder.course.storage import decode, encode
from autograder.entities import digest
from autograder.grading.results import Mark, Result
from autograder.term.term import Member, Term
from rlutils.submissions.statuses import Status


@dataclass
class Marking:
    student: str
    hand_in: str
    notebook: str
    task: str
    answer: str
    """`answer_key` of what the marker had before them."""
    points: float = 0.0
    """What the task was worth then."""
    score: float | None = None
    extra: float | None = None
    comment: str | None = None
    """If there is one, even an empty one, this marking says nothing of the score."""
    items: tuple[str, ...] = ()
    """Of the rubric. Where there are any, the score follows from them."""
    reason: str = ""
    """For an override. The student reads it."""
    marker: str = ""
    number: int = 0
    """Later markings have higher ones."""

    @property
    def gives_marks(self) -> bool:
        return self.score is not None or self.extra is not None or bool(self.items)


class Entry(NamedTuple):
    """What nbgrader's rows hold of an instructor's word on one task."""

    score: float | None = None
    extra: float | None = None
    comment: str = ""


@dataclass
class Shown:
    """A row that differs from this has been edited in Formgrader."""

    hand_in: str
    work: str
    entries: dict[str, Entry] = field(default_factory=dict)
    extension_seconds: float | None = None
    remarks: str = ""
    """A digest of those in Formgrader's notebook."""
    is_provisional: bool = False


def answer_key(mark: Mark) -> str:
    # The same code may earn another score beside another helper file.
    return digest(mark.answer, mark.score)


class Markings:
    def __init__(self, gradebook: api.Gradebook) -> None:
        self._db = gradebook.db
        self._by_hand_in: dict[str, list[Marking]] = defaultdict(list)
        self._by_student: dict[tuple[str, str], list[Marking]] = defaultdict(list)
        self._newest = 0
        self._read_new()

    def add(self, markings: Iterable[Marking]) -> None:
        if rows := [{"body": encode(marking)} for marking in markings]:
            self._db.execute(MARKINGS.insert(), rows)
            self._read_new()

    def on(self, member: Member, notebook: str, term: Term) -> dict[str, list[Marking]]:
        """By task, all that concern a member's versions. Their own outrank their partners'."""
        ids = {hand_in.id for hand_in in member.hand_ins.get(notebook, ())}
        own = member.person.ids | {member.student.id}
        found = [
            m
            for key in ids
            for m in self._by_hand_in.get(key, ())
            if not _is_anothers(m, own, term)
        ]
        # The download of the answer that was read may have been withdrawn.
        theirs = (m for key in own for m in self._by_student.get((key, notebook), ()))
        found += [marking for marking in theirs if marking.hand_in not in term.hand_in_ids]
        by_task = defaultdict(list)
        for marking in sorted(found, key=lambda each: (each.student in own, each.number)):
            by_task[marking.task].append(marking)
        return by_task

    def gather(self, notebooks: Collection[str] | None = None) -> None:
        """Record what has been entered through nbgrader, in all submitted notebooks or in these."""
        query = database.graded_notebooks(SHOWN.c.body).where(SHOWN.c.body.is_not(None))
        if notebooks is not None:
            query = query.where(SHOWN.c.id.in_(notebooks))
        entered = entries(self._db, notebooks)
        for row in self._db.execute(query).all():
            shown = decode(row.body, Shown)
            if (now := entered.get(row.id, {})) != shown.entries:
                self.add(self.edits(row, shown, now))
                save_shown(self._db, row.id, replace(shown, entries=now))

    def edits(self, row: Any, shown: Shown, now: dict[str, Entry]) -> Iterator[Marking]:
        result = Result.loads(self._db.scalar(sql.select(RESULTS.c.result).filter_by(id=row.id)))
        points = dict(tasks_by_cell(self._db, row.id).values())
        for mark in (mark for mark in result.marks if mark.task in points):
            before, after = shown.entries.get(mark.task, Entry()), now.get(mark.task, Entry())
            about = row.student, shown.hand_in, row.notebook, mark.task, answer_key(mark)
            if (before.score, before.extra) != (after.score, after.extra):
                yield Marking(*about, points[mark.task], after.score, after.extra)
            if before.comment != after.comment:
                yield Marking(*about, comment=after.comment)

    def carry_over(self, markings: Iterable[Marking], old: Result, new: Result) -> None:
        """The same file was graded again, by another engine or master. Its answers are the same."""
        before, after = ({mark.task: mark for mark in result.marks} for result in (old, new))
        arrivals = [mark for mark in new.marks if mark.task not in before]
        moves = {}
        for mark in old.marks:
            now = after.get(mark.task)
            if now is None:  # A renamed question is recognised by its answer.
                now = next((each for each in arrivals if each.answer == mark.answer), None)
                arrivals = [each for each in arrivals if each is not now]
            if now and not _shows_more(now, mark):
                moves[mark.task, answer_key(mark)] = now
        for marking in markings:
            now = moves.get((marking.task, marking.answer))
            if now and (marking.task, marking.answer) != (now.task, answer_key(now)):
                marking.task, marking.answer = now.task, answer_key(now)
                this_one = MARKINGS.update().filter_by(number=marking.number)
                self._db.execute(this_one, {"body": encode(marking)})

    def _read_new(self) -> None:
        newer = MARKINGS.select().where(MARKINGS.c.number > self._newest).order_by("number")
        for number, body in self._db.execute(newer):
            self._newest = number
            marking = replace(decode(body, Marking), number=number)
            self._by_hand_in[marking.hand_in].append(marking)
            self._by_student[marking.student, marking.notebook].append(marking)


def _is_anothers(marking: Marking, own: set[str], term: Term) -> bool:
    """Whether it is a partner's alone: the marking page's are, and Formgrader's pass to all."""
    if not marking.marker or marking.student in own:
        return False
    author = term.known_as(marking.student)
    theirs = author.hand_ins.get(marking.notebook, ()) if author else ()
    return any(each.id == marking.hand_in for each in theirs)


def save_shown(db: Any, notebook: str, shown: Shown) -> None:
    db.execute(SHOWN.delete().filter_by(id=notebook))
    db.execute(SHOWN.insert(), {"id": notebook, "body": encode(shown)})


def entries(db: Any, notebooks: Collection[str] | None = None) -> dict[str, dict[str, Entry]]:
    """By submitted notebook and task, those that hold anything."""
    found: dict[str, dict[str, Entry]] = defaultdict(dict)

    def rows(table: sql.Table, *filled: Any) -> Any:
        query = sql.select(table, CELLS.c.name).join(CELLS, CELLS.c.id == table.c.cell_id)
        query = query.where(sql.or_(*(column.is_not(None) for column in filled)))
        return db.execute(
            query if notebooks is None else query.where(table.c.notebook_id.in_(notebooks))
        )

    tasks = tasks_by_cell(db)
    for row in rows(GRADES, GRADES.c.manual_score, GRADES.c.extra_credit):
        if task := tasks.get(row.cell_id):
            found[row.notebook_id][task.name] = Entry(row.manual_score, row.extra_credit)
    for row in rows(COMMENTS, COMMENTS.c.manual_comment):
        if row.manual_comment:
            entry = found[row.notebook_id].get(row.name, Entry())
            found[row.notebook_id][row.name] = entry._replace(comment=row.manual_comment)
    return found


class _Task(NamedTuple):
    name: str
    points: float


def tasks_by_cell(db: Any, notebook: str | None = None) -> dict[str, _Task]:
    """Of the whole course, or of one submitted notebook."""
    cell = api.GradeCell
    query = sql.select(cell.id, cell.name, cell.cell_type, cell.max_score)
    if notebook:
        query = query.join(GRADES, GRADES.c.cell_id == cell.id).where(
            GRADES.c.notebook_id == notebook
        )
    return {
        key: _Task(name.removeprefix("check_") if kind == "code" else name, points)
        for key, name, kind, points in db.execute(query)
    }


def _shows_more(new: Mark, old: Mark) -> bool:
    """Whether a written answer is now found where the marker was shown none."""
    return new.status == Status.PENDING and bool(new.answer) and not old.answer
