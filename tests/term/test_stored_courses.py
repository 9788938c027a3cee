"""Courses that each earlier release wrote, with generated answers, open whole."""

import re
import shutil
from itertools import count
from pathlib import Path

import pytest
from traitlets import import_item

from harness.notebooks import TARGET, points, rows
from tests.support import linux_only
from tests.term.classroom import WEEK1, WEEK2, WEEK3, Classroom, day, killed, work

pytestmark = linux_only
A, B, NAMESAKE, C, D = (
    "Student A_100",
    "Student B_101",
    "Student B_102",
    "Student C_103",
    "Student D_204",
)


def unpack(room, sample):
    shutil.unpack_archive(Path(__file__).with_name(sample), room.course)
    return room


def state(room):
    pages = [room.page(student) for student in room.totals()]
    return room.totals(), rows(room.course / "scores.csv"), pages


def test_format_1(room):
    assert "changed:" not in unpack(room, "format-1.zip").grade().replace("Unchanged:", "")
    found = room.totals()
    assert (found["ada"]["name"], float(found["ada"]["total"])) == ("Student A", points() + 1.5)
    assert float(found["bo"]["total"]) == pytest.approx(0.9 * (points() - points(TARGET)))
    assert [found[s]["status"].partition(":")[0] for s in ("cy", "di")] == ["unreadable", "missing"]
    assert "Say why." in room.page("ada")
    (room.course / ".rlcourse" / "format").write_text("999")
    assert "newer version" in room.grade(fails=True)


def test_the_plug_ins_that_a_format_1_course_names_are_still_there(room):
    settings = (unpack(room, "format-1.zip").course / "nbgrader_config.py").read_text()
    names = re.findall(r'"(autograder\.[\w.]+)"', settings)
    assert [callable(import_item(name)) for name in names] == [True] * 5


def test_format_1_with_three_moodle_weeks_joins_its_people(room):
    """Format 1 made eight rows of these five people, and gave A's first notebook a second mark."""
    old = rows(unpack(room, "format-1-moodle.zip").course / "grades.csv")
    said = room.grade()
    assert "Marks that changed: 1\n" in said and "3.2 → 17.5, since Student A_200" in said
    assert list(room.totals()) == [A, B, NAMESAKE, C, D]
    for name in (WEEK1, WEEK2, WEEK3):
        before = {float(row[name]) for row in old if row[name]} - {3.2}
        assert set(room.marks(name).values()) - {None} == before
    assert room.item(A, "discount_trap") == ("2.0", "marked")
    assert room.item(B, "constant_bonus") == ("1.0", "recheck")
    assert "Say why." in room.page(A) and "Good." in room.page(A)
    assert room.totals()[D]["status"] == f"unreadable: {WEEK2}; missing: {WEEK1}, {WEEK3}"
    with room.gradebook() as book:
        assert book.find_submission(WEEK2, B).duedate == day(10, hours=12)
        assert len(book.students) == 5

    # The term goes on: an old download again, a choice of what was superseded, a new week.
    before = room.totals()
    room.grade(
        room.moodle({B: work(right=1, essay="B's first.")}, day(-5)),
        "--roster",
        room.worksheet({B: day(0)}, emails={B: "b@example.org"}),
    )
    assert room.marks()[B] == float(before[B][WEEK1])
    room.run("versions", B, "04", "--choose", 1)
    assert room.marks()[B] == 3 + 1


def test_a_migration_that_is_killed_at_any_step_loses_nothing(room):
    unpack(room, "format-1-moodle.zip").grade()
    expected = state(room)
    for step in count(0, 5):
        (room.folder / str(step)).mkdir()
        other = unpack(Classroom(room.folder / str(step)), "format-1-moodle.zip")
        if not killed(step, other.grade):
            break
        other.grade()
        assert state(other) == expected, step
    assert step > 50


def test_a_format_1_gradebook_that_landed_outside_its_course_is_fetched(room):
    room.course = room.folder / "RL 2027?" / "a"
    with unpack(room, "format-1.zip").gradebook() as book:
        book.add_student("of the other course")
    (room.course / "gradebook.db").rename(room.folder / "RL 2027")
    room.grade()
    assert list(room.totals()) == ["ada", "bo", "cy", "di"]
    assert room.marks()["ada"] == points() + 1.5


def test_a_download_from_before_the_upgrade_is_a_question_and_a_newer_one_counts(room):
    unpack(room, "format-1-moodle.zip").grade()
    before = room.marks()[A]
    assert "may be older than what counted" in room.grade(room.moodle({A: work(right=1)}))
    assert (room.marks()[A], room.totals()[A]["status"]) == (before, f"attention: {WEEK1}")
    (newer := room.moodle({A: work(right=2, essay="A's answer.")}, day(1))).touch()
    room.grade(newer)
    assert (room.marks()[A], room.totals()[A]["status"]) == (5 + 1.5, "graded")


def test_format_2(room):
    """With a choice, an extension, pairs, a dropped question, and marks by rubric and by number."""
    old = rows(unpack(room, "format-2.zip").course / "grades.csv")
    assert "Marks that changed" not in room.grade()
    assert list(room.totals().values()) == old
    assert [float(row["total"]) for row in old] == [33.25, 22, 7.2]
    assert "A good start." in room.page(A) and "Say why." in room.page(B)
    room.run("versions", B, "04", "--choose", "auto")
    assert room.item(B, "constant_bonus") == ("1.0", "recheck")
