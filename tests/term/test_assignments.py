"""Worksheets, groups and pairs belong to one assignment, and say nothing of another."""

import shutil

import pytest

from tests.support import linux_only
from tests.term.classroom import QUESTIONS, WEEK1, WEEK2, day, work, worth

pytestmark = linux_only
ANN, BO, CY, DI = FIRST = ["Ann Lee_101", "Bo Kim_102", "Cy Roe_103", "Di Fox_104"]
SECOND = ["Ann Lee_201", "Bo Kim_202", "Cy Roe_203", "Di Fox_204"]
ONE, TWO, QUESTION, FULL = f"{WEEK1}.ipynb", f"{WEEK2}.ipynb", QUESTIONS[WEEK1], worth(WEEK1)


def lateness_costs(room):
    room.deadline("04", day(1))
    room.deadline("05", day(8))
    room.penalise()


def grouped(room, people, letters):
    groups = {who: f"Pair {letter}" for who, letter in zip(people, letters, strict=True)}
    return room.worksheet(dict.fromkeys(people), groups=groups)


def pairs(room):
    return room.table(["ann@example.org", "bo@example.org"])


def week_1_groups():
    return {"Pair A_55": work(), "Pair B_56": work(right=1)}


def week_2_groups():
    return {"Pair A_57": work(WEEK2), "Pair B_58": work(WEEK2, right=1)}


def test_last_weeks_groups_do_not_fill_this_weeks_sheet(room):
    room.grade(room.moodle(week_1_groups()), "--roster", grouped(room, FIRST, "AABB"))
    room.grade(room.moodle(week_2_groups(), day(8)))
    grades, _ = room.filled(grouped(room, SECOND, "ABAB"), "--notebook", "05")
    assert grades["202"] in ("1.00", "") and grades["203"] in ("16.00", "")


def test_next_weeks_groups_do_not_take_last_weeks_work(room):
    room.grade(room.moodle(week_1_groups()))
    room.grade(room.moodle(week_2_groups(), day(8)), "--roster", grouped(room, SECOND, "ABAB"))
    grades, _ = room.filled(grouped(room, FIRST, "AABB"), "--notebook", "04")
    assert grades["102"] in ("16.00", "") and grades["103"] in ("3.00", "")


def test_week_1s_worksheet_alone_does_not_regroup_week_2(room):
    first = grouped(room, FIRST, "AABB")
    room.grade(room.moodle(week_1_groups()), "--roster", first)
    room.grade(room.moodle(week_2_groups(), day(8)), "--roster", grouped(room, SECOND, "ABAB"))
    before = room.marks(WEEK2)
    room.grade("--roster", first)
    assert room.marks(WEEK2) == before


def test_group_names_that_differ_in_punctuation_are_two_groups(room):
    download = room.moodle({"Pair 1.11_55": work(), "Pair 11.1_56": work(right=1)})
    room.grade(download, "--roster", grouped(room, FIRST, ["1.11", "1.11", "11.1", "11.1"]))
    assert room.marks() == {ANN: 16, BO: 16, CY: 3, DI: 3}


@pytest.mark.parametrize("case", ["wrong file", "untouched week 2", "late wrong file"])
def test_an_upload_to_week_2s_assignment_leaves_week_1_alone(room, case):
    lateness_costs(room)
    sheet = room.worksheet({ANN: day(0), BO: day(0)})
    room.grade(room.moodle({ANN: work(), BO: work()}), "--roster", sheet)
    sheet, rerun = room.worksheet(dict.fromkeys(SECOND[:2], day(7))), work(extra="print(1)")
    downloads = {
        "wrong file": [{SECOND[0]: rerun, SECOND[1]: work(WEEK2)}],
        "untouched week 2": [{SECOND[0]: {ONE: rerun, TWO: work(WEEK2, right=0)}}],
        "late wrong file": [{SECOND[1]: work(WEEK2)}, {SECOND[0]: work(right=1)}],
    }
    for number, uploads in enumerate(downloads[case], 8):
        room.grade(room.moodle(uploads, day(number)), "--roster", sheet)
    assert room.marks()[ANN] == FULL


def test_a_worksheet_alone_dates_every_download_of_its_assignment(room):
    lateness_costs(room)
    room.grade(room.moodle({ANN: work(), BO: work()}, day(3)))
    room.grade(room.moodle({CY: work()}, day(5)))
    room.grade("--roster", room.worksheet({ANN: day(0), BO: day(3), CY: day(5)}))
    assert room.marks() == {ANN: 16, BO: 12.8, CY: 9.6}


def test_a_worksheet_alone_dates_a_lone_file(room):
    lateness_costs(room)
    room.grade(room.moodle({ANN: work(), BO: work()}))
    (file := room.folder / f"{CY}_assignsubmission_file_w.ipynb").write_bytes(work())
    room.grade(file)
    room.grade("--roster", room.worksheet({ANN: day(0), BO: day(0), CY: day(5)}))
    assert room.marks()[CY] == 9.6


def test_a_fresh_worksheet_does_not_make_punctual_work_late(room):
    lateness_costs(room)
    room.grade(room.moodle({ANN: work()}), "--roster", room.worksheet({ANN: day(0)}))
    room.grade("--roster", room.worksheet({ANN: day(5)}))
    assert room.marks()[ANN] == FULL


def test_a_folder_of_downloads_keeps_each_worksheet(room):
    lateness_costs(room)
    (folder := room.folder / "downloads").mkdir()
    shutil.copy(room.moodle({ANN: work(), BO: work()}, day(3)), folder / "w1.zip")
    shutil.copy(room.moodle(dict.fromkeys(SECOND[:2], work(WEEK2)), day(8)), folder / "w2.zip")
    room.grade(folder, "--roster", room.worksheet({ANN: day(0), BO: day(3)}))
    room.grade(folder, "--roster", room.worksheet(dict.fromkeys(SECOND[:2], day(7))))
    assert room.marks()[BO] == 12.8


def test_a_correction_of_the_reading_moves_the_pairs_too(room):
    uploads = {SECOND[0]: {ONE: work(), TWO: work(WEEK2)}}
    uploads[SECOND[2]] = {ONE: work(right=1), TWO: work(WEEK2)}
    download, sheet = room.moodle(uploads, day(8)), room.worksheet(dict.fromkeys(SECOND[:3]))
    room.grade(download, "--roster", sheet, "--pairs", pairs(room))
    room.grade(room.moodle({ANN: work(), CY: work(right=1)}))
    room.grade(download, "--notebook", "05")
    assert room.marks()[SECOND[1]] is None


def test_a_partner_of_an_unreadable_upload_gets_no_number(room):
    room.grade(room.moodle({ANN: work(), BO: work()}))
    download = room.moodle({SECOND[0]: {"w.rar": b"Rar!"}, SECOND[2]: work(WEEK2)}, day(8))
    sheet = room.worksheet(dict.fromkeys(SECOND[:3]), 40)
    room.grade(download, "--roster", sheet, "--pairs", pairs(room))
    assert room.filled(sheet, "--notebook", "04", "--notebook", "05")[0]["202"] == ""


def test_partners_who_still_differ_stay_in_question(room):
    sheet = room.worksheet({ANN: None, BO: None})
    download = room.moodle({ANN: work(), BO: work(right=1)})
    room.grade(download, "--roster", sheet, "--pairs", pairs(room))
    room.grade(room.moodle({ANN: work(), BO: work(right=2)}, day(1)))
    assert room.filled(sheet)[0] == {"101": "", "102": ""}


def test_shuffled_participant_numbers_are_the_same_people(room):
    room.grade(room.moodle(dict.fromkeys([ANN, BO, CY], work())))
    shuffled = ["Ann Lee_102", "Bo Kim_103", "Cy Roe_101"]
    room.grade(room.moodle(dict.fromkeys(shuffled, work(WEEK2)), day(8)))
    assert list(room.totals()) == [ANN, BO, CY]


def test_reused_numbers_do_not_turn_week_2_into_week_1(room):
    def week_2(number, right):
        ann = {ONE: work(right=1), TWO: work(WEEK2)}
        return room.moodle({ANN: ann, BO: {ONE: work(), TWO: work(WEEK2, right)}}, day(number))

    room.grade(room.moodle({ANN: work(right=1), BO: work()}, day(3)))
    room.grade(week_2(10, 2))
    room.grade(room.moodle({ANN: work(), BO: work()}, day(12)))
    room.grade(week_2(14, None))
    assert (room.marks()[ANN], room.marks(WEEK2)[BO]) == (16, 16)


@pytest.mark.parametrize("name, content", [("w.pdf", b"%PDF"), ("w.zip", b"PK\x03\x04cut")])
def test_a_later_blackboard_attempt_that_is_unusable_is_a_question(room, name, content):
    files = {"S 1_alee_attempt_2026-10-01-10-00-00_w.ipynb": work(right=1)}
    room.grade(room.zip(files | {f"S 1_alee_attempt_2026-10-02-10-00-00_{name}": content}))
    assert "attention" in room.totals()["alee"]["status"]


def test_a_lone_blackboard_file_goes_to_its_own_login(room):
    def attempt(login, date, content):
        stem = f"Sheet 1_{login}_attempt_2026-10-0{date}-10-00-00"
        return {f"{stem}_w.ipynb": content, f"{stem}.txt": f"Name: X {login} ({login})\n".encode()}

    room.grade(room.zip(attempt("a_lee", 1, work(right=1)) | attempt("lee", 1, work(right=2))))
    for name, content in (files := attempt("a_lee", 2, work())).items():
        (room.folder / name).write_bytes(content)
    room.grade(room.folder / next(iter(files)))
    assert room.marks() == {"a_lee": 16, "lee": 5}


def test_a_mark_outlives_the_withdrawal_of_one_copy_of_its_answer(room):
    room.grade(first := room.moodle({ANN: work(essay="Z."), "Wrong Person_9": work()}))
    room.mark(ANN, 2, comment="Nice.")
    room.grade(room.moodle({ANN: work(essay="Z."), BO: work()}, day(1)))
    room.grade(first, "--withdraw")
    assert room.item(ANN, QUESTION) == ("2.0", "marked")


def test_a_good_upload_after_a_damaged_one_ends_the_question(room):
    for number, content in enumerate([work(), work()[:5000], work()]):
        room.grade(room.moodle({ANN: {ONE: content}}, day(number)))
    assert room.totals()[ANN]["status"] == "graded"


def test_one_weeks_groups_do_not_share_out_two_weeks_of_work(room):
    room.grade(room.moodle(week_1_groups()))
    room.grade(room.moodle(week_2_groups(), day(8)))
    sheet = grouped(room, SECOND, "ABAB")
    assert "No graded student" in room.run("export", "--into", sheet, fails=True)
    assert room.filled(sheet, "--notebook", "05")[0]["202"] == "1.00"
