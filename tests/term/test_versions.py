"""Each download counts for its own week, and the right version counts."""

import io
import shutil
import tarfile

import pytest

from autograder.course import taking_in
from autograder.reports import feedback
from autograder.samples.answers import solution_source
from autograder.specification import specifications
from harness.notebooks import hand_in, rows
from tests.support import linux_only
from tests.term.classroom import WEEK1, WEEK2, WEEK3, day, work, worth

pytestmark = linux_only
ANN, BO = "Ann Lee_101", "Bo Kim_102"
ONE, TWO = f"{WEEK1}.ipynb", f"{WEEK2}.ipynb"
PASTED = "\n\n".join(map(solution_source, specifications(WEEK1).values()))


@pytest.fixture
def after_week_1(room):
    room.deadline("04", day(1))
    room.penalise()
    said = room.grade(room.moodle({ANN: work(essay="It is zero."), BO: work(right=1)}))
    assert f"is for {WEEK1}." in said
    room.mark(ANN, 2)
    return room


@pytest.mark.parametrize(
    "files",
    [
        lambda: {ONE: work(essay="It is zero."), TWO: work(WEEK2)},
        lambda: {ONE: work(essay="It is zero."), TWO: work(WEEK2), "notes.py": b"x = 1"},
        lambda: {ONE: work(essay="It is zero.", extra="print(1)"), TWO: work(WEEK2)},
        lambda: {ONE: work(right=0), TWO: work(WEEK2, right=0)},
        lambda: {ONE: work(right=0)},
        lambda: {f".ipynb_checkpoints/{WEEK1}-checkpoint.ipynb": work(right=1), TWO: work(WEEK2)},
        lambda: {TWO: work(WEEK2, extra=PASTED)},
        lambda: {ONE: work()[:5000], TWO: work(WEEK2)},
    ],
    ids=["same", "script", "print", "untouched", "only blank", "checkpoint", "pasted", "damaged"],
)
def test_what_else_lies_in_week_2s_upload_changes_nothing(after_week_1, files):
    room, uploads = after_week_1, {"Ann Lee_201": files(), "Bo Kim_202": work(WEEK2)}
    sheet = room.worksheet(dict.fromkeys(uploads, day(8)))
    said = room.grade(room.moodle(uploads, day(8)), "--roster", sheet)
    assert f"is for {WEEK2}." in said
    assert "changed" not in said.replace("Unchanged", "")
    assert room.marks() == {ANN: worth(WEEK1) + 2, BO: worth(WEEK1, 1)}
    assert room.item(ANN, "constant_bonus") == ("2.0", "marked")
    assert room.totals()[BO]["status"] == "graded"


def test_work_finished_later_inside_the_next_canvas_zip_is_listed_and_can_be_chosen(room):
    room.grade(room.zip({"leeann_11_901_a.ipynb": work(right=1), "kimbo_12_902_a.ipynb": work()}))
    later = {
        f"{who}_{n}_b.ipynb": work(WEEK2) for n, who in enumerate(["leeann_11", "kimbo_12"], 950)
    }
    later |= {"leeann_11_960_a.ipynb": work(), "kimbo_12_961_a.ipynb": work()}
    said = room.grade(second := room.zip(later, day(8)))
    assert "leeann_11_960_a.ipynb" in said
    assert room.marks()["leeann_11"] == worth(WEEK1, 1)

    said = room.run("versions", "leeann_11", "04", "--choose", 2)
    assert f"{worth(WEEK1, 1):g} → {worth(WEEK1):g}, since you chose" in said
    assert "2. COUNTS" in said
    assert "attention" not in room.grade(second)
    assert room.marks()["leeann_11"] == worth(WEEK1)
    room.run("versions", "leeann_11", "04", "--choose", "auto")
    assert room.marks()["leeann_11"] == worth(WEEK1, 1)
    assert [row["after"] for row in rows(room.course / "changes.csv")] == ["16.0", "3.0"]

    room.grade(second, "--notebook", "04", "--notebook", "05")
    room.grade(second)
    assert room.marks()["leeann_11"] == worth(WEEK1)


def test_work_on_another_notebook_is_added_as_of_its_own_time_and_makes_nothing_due(after_week_1):
    room = after_week_1
    uploads = {
        "Ann Lee_201": {TWO: work(WEEK2), "next.ipynb": work(WEEK3)},
        "Bo Kim_202": work(WEEK2),
    }
    uploads["Cy Roe_203"] = {ONE: work(), TWO: work(WEEK2)}
    download = room.moodle(uploads, day(8))
    assert "It came with a later assignment, but its time is unknown" in room.grade(download)
    room.grade("--roster", room.worksheet(dict.fromkeys(uploads, day(8))))
    found = room.totals()
    assert float(found["Cy Roe_203"][WEEK1]) == pytest.approx(0.3 * worth(WEEK1))
    assert (found[BO]["status"], found[ANN]["status"]) == ("graded", f"not due: {WEEK3}")
    assert {row["max_total"] for row in found.values()} == {"40.0"}
    assert WEEK3 not in room.page(BO)


@pytest.mark.parametrize("evidence", ["dates in the zip", "worksheet", "attachment", "folder"])
def test_an_older_download_graded_after_a_newer_one(room, evidence):
    def download(content, when):
        if evidence == "attachment":
            return [room.zip({f"leeann_11_{900 + when}_a.ipynb": content})]
        if evidence == "worksheet":
            return [room.moodle({ANN: content}), "--roster", room.worksheet({ANN: day(when)})]
        if evidence == "folder":
            return [hand_in(room.folder / str(when), "ann", content).parents[1]]
        return [room.moodle({ANN: content}, day(when))]

    older, newer = download(work(), 1), download(work(right=2), 2)
    room.grade(*newer)
    assert "Older than what the course holds: 1" in room.grade(*older)
    assert list(room.marks().values()) == [worth(WEEK1, 2)]


def test_week_1_graded_after_week_2_which_held_copies_of_it(room):
    first = room.moodle({ANN: work(right=1)})
    room.grade(room.moodle({"Ann Lee_201": {ONE: work(), TWO: work(WEEK2)}}, day(8)))
    room.grade(first)
    assert list(room.marks().values()) == [worth(WEEK1, 1)]


def test_a_download_repeated_does_not_undo_a_file_sent_since(room):
    room.grade(room.moodle({ANN: work(right=1), BO: work()}))
    room.grade(hand_in(room.folder, f"{ANN}_assignsubmission_file", work()))
    again = room.moodle({ANN: work(right=1), BO: work(right=2)}, day(3))
    again.touch()
    room.grade(again)
    assert room.marks() == {ANN: worth(WEEK1), BO: worth(WEEK1, 2)}


def test_handing_in_again_is_at_least_as_late(room):
    room.deadline("04", day(0))
    room.penalise(5)
    room.grade(room.moodle({ANN: work(right=1)}), "--roster", room.worksheet({ANN: day(14)}))
    said = room.grade(room.moodle({ANN: work()}, day(15)))
    assert room.marks()[ANN] == pytest.approx(0.3 * worth(WEEK1))
    assert "at or after 2026-10-15 00:00 UTC" in said


@pytest.mark.parametrize("upload", [{ONE: work()[:9000]}, {"work.rar": b"Rar!"}, {"x.ipynb": b""}])
def test_after_a_damaged_second_upload_the_graded_one_is_offered(room, upload):
    room.grade(room.moodle({ANN: work(), BO: work()}))
    said = room.grade(room.moodle({ANN: upload, BO: work()}, day(1)))
    assert "For now" in said and "work.ipynb in file1.zip (5 answered) counts" in said
    assert (room.marks()[ANN], room.totals()[ANN]["status"]) == (
        worth(WEEK1),
        f"attention: {WEEK1}",
    )
    sheet = room.worksheet({ANN: None, BO: None})
    assert room.filled(sheet)[0] == {"101": "", "102": "16.00"}
    room.run("versions", "Ann Lee", "--choose", 1)
    assert room.filled(sheet)[0] == {"101": "16.00", "102": "16.00"}


def test_a_choice_stands_and_a_later_upload_is_a_question(room):
    room.grade(room.moodle({ANN: work(right=1)}))
    room.grade(room.moodle({ANN: work(right=2)}, day(1)))
    room.run("versions", ANN, "04", "--choose", 1)
    assert "came after you chose" in room.grade(room.moodle({ANN: work()}, day(2)))
    assert room.marks()[ANN] == worth(WEEK1, 1)
    room.run("versions", ANN, "04", "--choose", "none")
    assert room.totals()[ANN]["status"] == "missing"
    assert "Choose from: 1, 2, 3, none" in room.run(
        "versions", ANN, "04", "--choose", 4, fails=True
    )


@pytest.mark.parametrize(
    ("draft_day", "name", "needs_attention"),
    [(0, ONE, False), (1, ONE, True), (2, ONE, True), (0, "final.ipynb", True)],
)
def test_an_old_draft_with_more_answers_beside_the_real_file(
    room, draft_day, name, needs_attention
):
    draft, real = work(right=0, wrong=True), work(right=4)
    room.grade(
        room.moodle({ANN: {"old_draft.ipynb": (draft, day(draft_day)), name: (real, day(1))}})
    )
    row = room.totals()[ANN]
    assert row["status"].startswith("attention") == needs_attention
    assert needs_attention or float(row[WEEK1]) == worth(WEEK1, 4)


def test_one_file_out_of_a_download_is_the_same_student_and_the_same_week(room):
    uses_helper = work(WEEK2, right=0, extra="from lib.mine import *")
    source = "import numpy as np\n" + solution_source(specifications(WEEK2)["discounted_return"])
    room.grade(room.moodle({ANN: work(right=1), BO: work()}))
    upload = {ONE: work(), "b.ipynb": uses_helper, "lib/mine.py": source.encode()}
    download = room.moodle({"Ann Lee_201": upload, "Bo Kim_202": work(WEEK2)}, day(8))
    room.grade(download)
    before = room.totals()
    assert float(before[ANN][WEEK2]) == worth(WEEK2, 1)
    shutil.unpack_archive(download, room.folder / "unpacked")
    for name in (ONE, "b.ipynb"):
        room.grade(room.folder / "unpacked" / "Ann Lee_201_assignsubmission_file" / name)
        assert room.totals() == before


def test_another_courses_notebook_is_not_graded(room):
    theirs = (
        b'{"cells": [{"cell_type": "code", "source": "import gym\\ndef softmax(x): return x"}]}'
    )
    said = room.grade(
        room.moodle(
            {ANN: {"reinforce.ipynb": theirs}, BO: {"a.ipynb": work(), "reinforce.ipynb": theirs}}
        )
    )
    assert "none of the course's exercises is in reinforce.ipynb" in said
    assert {row["notebook"] for row in rows(room.course / "scores.csv")} == {WEEK1}
    assert room.totals()[ANN]["status"] == f"unreadable: {WEEK1}"


def test_a_download_graded_by_mistake_is_withdrawn(room):
    room.grade(room.moodle({ANN: work(right=1)}))
    before, wrong = room.totals(), room.moodle({ANN: work(), "Zed Other_7": work(WEEK2)}, day(1))
    room.grade(wrong, "--notebook", "04,05")
    assert room.totals() != before
    room.grade(wrong, "--withdraw")
    assert room.totals() == before
    assert not (room.course / "feedback" / "Zed Other_7").exists()


def test_a_file_mended_in_submitted_counts_until_a_newer_upload(room):
    damaged = room.moodle({ANN: {ONE: work()[:9000]}})
    room.grade(damaged)
    hand_in(room.course / "submitted" / ANN, WEEK1, work(right=2))
    room.grade()
    room.grade(damaged)
    assert room.marks()[ANN] == worth(WEEK1, 2)
    (newer := room.moodle({ANN: work()}, day(2))).touch()
    room.grade(newer)
    assert room.marks()[ANN] == worth(WEEK1)
    assert (room.course / "superseded" / ANN / WEEK1 / "1" / ONE).read_bytes() == work(right=2)


def test_a_folder_of_several_downloads(room):
    inbox = room.folder / "inbox"
    inbox.mkdir()
    room.moodle({ANN: work(right=1), BO: work()}).rename(inbox / "b.zip")
    second = {
        "Ann Lee_201": {ONE: work(), TWO: work(WEEK2)},
        "Bo Kim_202": {ONE: work(), TWO: work(WEEK2)},
    }
    room.moodle(second, day(8)).rename(inbox / "a.zip")
    said = room.grade(inbox)
    assert f"inbox/a.zip is for {WEEK2}." in said and f"inbox/b.zip is for {WEEK1}." in said
    assert sorted(room.marks().values()) == [worth(WEEK1, 1), worth(WEEK1)]


def test_a_zip_is_read_once_unless_what_it_held_is_gone(room, monkeypatch):
    download = room.zip({f"ada/{WEEK1}.ipynb": work(WEEK1, 2)})
    room.grade(download)
    readings, read = [], taking_in.collect
    monkeypatch.setattr(taking_in, "collect", lambda *a, **k: readings.append(1) or read(*a, **k))

    def is_read_again(*options):
        readings.clear()
        assert "Students: 1." in room.run("grade", download, *options)
        return bool(readings)

    assert not is_read_again("--timezone", "UTC")
    assert is_read_again("--timezone", "Asia/Tokyo")
    assert is_read_again("--timezone", "UTC")
    assert is_read_again("--timezone", "UTC", "--force")
    shutil.rmtree(room.course / ".rlcourse" / "files")
    assert is_read_again("--timezone", "UTC")
    room.grade(download, "--withdraw")
    assert is_read_again("--timezone", "UTC")
    download.write_bytes(room.zip({f"ada/{WEEK1}.ipynb": work(WEEK1, 3)}).read_bytes())
    assert is_read_again("--timezone", "UTC")


def test_the_log_of_changes_goes_on_after_a_spreadsheet_has_saved_it(room):
    room.grade(room.moodle({ANN: work(right=1)}))
    saved = "when;student;notebook;before;after;why\r\n01.10.2026;Zoë;04;1;2;a, b\r\n"
    (room.course / "changes.csv").write_bytes(saved.encode("windows-1252"))
    room.grade(room.moodle({ANN: work()}, day(1)))
    logged = rows(room.course / "changes.csv")
    assert [(row["student"], row["after"]) for row in logged] == [("Zoë", "2"), (ANN, "16.0")]


def test_names_and_dates_that_a_course_cannot_hold_stop_nobodys_grading(room):
    names = ["图" * 90 + ".png", f"{ONE}/notes.txt", "timestamp.txt/notes.txt", "data.csv"]
    packed, member = io.BytesIO(), tarfile.TarInfo("a.ipynb")
    member.size, member.pax_headers = len(work(right=1)), {"mtime": "nan"}
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(member, io.BytesIO(work(right=1)))
    ann = {"a.ipynb": work(right=1)} | dict.fromkeys(names, b"1")
    room.grade(room.moodle({ANN: ann, BO: {"a.tar": packed.getvalue()}}))
    assert room.marks() == {ANN: worth(WEEK1, 1), BO: worth(WEEK1, 1)}
    laid_out = (room.course / "submitted" / ANN / WEEK1).iterdir()
    assert {path.name for path in laid_out} == {ONE, "data.csv"}


def test_a_page_is_rendered_again_only_if_it_or_its_facts_changed(room, monkeypatch):
    room.grade(room.moodle({ANN: work(essay="It is zero."), BO: work(right=1)}))
    rendered, render, before = [], feedback.feedback_page, room.page(BO)
    monkeypatch.setattr(
        feedback, "feedback_page", lambda who, works: rendered.append(who.id) or render(who, works)
    )
    room.grade()
    assert rendered == []
    room.mark(ANN, 1, comment="Why is it zero?")
    (room.course / "feedback" / BO / "feedback.html").write_text("overwritten")
    room.grade()
    assert rendered == [ANN, BO]
    assert "Why is it zero?" in room.page(ANN)
    assert room.page(BO) == before
