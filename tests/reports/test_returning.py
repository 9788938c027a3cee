"""A feedback page reaches its own student through the LMS, or nobody."""

import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.entities import Student, System
from autograder.reports.returning import canvas
from autograder.reports.returning.moodle_seats import Groups, Seat
from autograder.sheets.comments import is_summary
from harness.notebooks import rows
from tests.reports import importers
from tests.term.classroom import QUESTIONS, WEEK1, WEEK2, day, work
from tests.term.test_stored_courses import unpack

ADA, BO, CY = (work(essay=f"The essay of {name}.") for name in ("ada", "bo", "cy"))
LATER = work(WEEK2)
GROUPS = {"Ada A_1": "Red Pandas", "Bo B_2": "Red Pandas", "Cy C_3": "Owls"}


def export(room, *options, notebook="04", fails=False):
    out = room.path(".zip")
    said = room.run("export", "--notebook", notebook, "--feedback", out, *options, fails=fails)
    assert out.exists() != fails
    return out, said


def whose(received):
    """Whose words each person can read."""
    return {
        person: " ".join(sorted(set(re.findall(r"The essay of (\w+)", "".join(pages)))))
        for person, pages in received.items()
    }


def left_out(said):
    return " ".join(line for line in said.splitlines() if "Left out" in line)


def test_moodle_gets_this_weeks_numbers_and_only_this_weeks_page(room):
    room.grade(room.moodle({"Ada A_1": ADA, "Bo B_2": BO}))
    week2 = {"Ada A_2": LATER, "Bo B_3": LATER, "Cy C_1": {"a.ipynb": LATER, "b.ipynb": CY}}
    room.grade(room.moodle(week2, day(7)))
    room.mark("Ada A_1", 2)

    out, said = export(room)
    received = importers.moodle(out, {1: "ada", 2: "bo", 3: "cy"})
    assert whose(received) == {"ada": "ada", "bo": "bo"}
    assert "rewards_to_go" not in received["ada"][0]
    assert "Cy C" in left_out(said)
    assert re.search(r"still pending: 1\. Bo B", said)
    assert "No worksheet confirms" in said

    received = importers.moodle(export(room, notebook="05")[0], {2: "Ada", 3: "Bo", 1: "Cy"})
    assert [f"Feedback for {name}" in pages[0] for name, pages in received.items()] == [True] * 3
    assert "one at a time" in export(room, "--notebook", "05", fails=True)[1]

    sheet = room.worksheet(dict.fromkeys(["Ada A_1", "Bo B_2", "Cy C_3"]))
    received = importers.moodle(export(room, "--into", sheet)[0], {1: "ada", 2: "bo", 3: "cy"})
    assert whose(received) == {"ada": "ada", "bo": "bo", "cy": "cy"}
    assert "worksheet of" in export(room, "--into", sheet, notebook="05", fails=True)[1]


def through_both_moodles(out, groups, participants=("ada", "bo", "cy")):
    """Whose words each can read: in a Moodle that knows participants, and one that knows groups."""
    older = importers.moodle(out, dict(enumerate(participants, 1)))
    return whose(older), whose(importers.moodle_by_group(out, groups))


EVERYONE = {"ada": "ada", "bo": "ada", "cy": "cy"}


@pytest.mark.parametrize(
    ("pandas", "owls", "by_participant", "by_group"),
    [
        (8, 9, "ada bo cy", "ada bo cy"),
        (3, 9, "ada bo cy", "ada bo cy"),
        (1, 3, "ada bo cy", "ada bo cy"),
        (3, 1, "bo", "ada bo"),
    ],
)
def test_a_groups_page_reaches_its_members_in_any_moodle(
    room, pandas, owls, by_participant, by_group
):
    download = room.moodle({f"Red Pandas_{pandas}": ADA, f"Owls_{owls}": CY})
    room.grade(download, "--roster", room.worksheet(dict.fromkeys(GROUPS), groups=GROUPS))
    out, said = export(room)
    received = through_both_moodles(out, {pandas: ["ada", "bo"], owls: ["cy"]})
    for found, people in zip(received, (by_participant, by_group), strict=True):
        assert found == {person: EVERYONE[person] for person in people.split()}
    assert ("Cy C" in left_out(said)) == ("cy" not in by_group)
    assert not any("Ada A" in page for page in importers.files_in(out).values())


@settings(max_examples=150)
@given(
    st.dictionaries(st.integers(1, 9), st.integers(1, 9), min_size=1), st.sets(st.integers(1, 9))
)
def test_no_clash_of_numbers_takes_a_page_out_of_its_group(tmp_path_factory, group_of, idle):
    worksheet = [Student("", "", str(n), group=f"G{group}") for n, group in group_of.items()]
    folders = [Seat(f"G{group}", str(group)) for group in set(group_of.values()) - idle]
    groups, out = Groups(worksheet, folders), tmp_path_factory.getbasetemp() / "clashes.zip"
    prefixes = {number: groups.prefix_for(Seat("A", str(number))) for number in group_of}
    sent = [number for number in group_of if prefixes[number]]
    with zipfile.ZipFile(out, "w") as archive:
        for number in sent:
            archive.writestr(f"{prefixes[number]}_f.html", str(number))
    assert importers.moodle(out, {n: n for n in group_of}) == {n: [str(n)] for n in sent}
    by_group = importers.moodle(out, {group: group for group in group_of.values()})
    arrivals = {int(page): group for group, pages in by_group.items() for page in pages}
    assert arrivals == {number: group_of[number] for number in sent}
    assert {n for n, group in group_of.items() if group not in {*idle, *group_of}} <= set(sent)


def test_a_group_that_handed_in_nothing_gets_nobodys_page_whatever_its_number(room):
    sheet = room.worksheet(dict.fromkeys(GROUPS), groups=GROUPS)
    room.grade(room.moodle({"Red Pandas_8": ADA}), "--roster", sheet)
    received = through_both_moodles(export(room)[0], {8: ["ada", "bo"], 1: ["cy"]})
    assert received == ({"ada": "ada", "bo": "ada"},) * 2


def test_a_page_that_is_one_members_own_does_not_go_to_their_moodle_group(room):
    sheet = room.worksheet(dict.fromkeys(GROUPS), groups=GROUPS)
    room.grade(room.moodle({"Red Pandas_8": ADA, "Owls_9": CY}), "--roster", sheet)
    room.grade(room.moodle({"Bo B_2": BO}, day(1)), "--notebook", "04")
    out, said = export(room, "--into", sheet)
    assert through_both_moodles(out, {8: ["ada", "bo"], 9: ["cy"]}) == ({"cy": "cy"},) * 2
    assert "Ada A; Bo B" in re.sub(r" \(.*?\)", "", left_out(said))


@pytest.mark.parametrize("has_own_roster", [False, True])
def test_groups_known_from_last_weeks_worksheet_do_not_get_its_numbers(room, has_own_roster):
    sheet = room.worksheet(dict.fromkeys(GROUPS), groups=GROUPS)
    room.grade(room.moodle({"Red Pandas_3": ADA, "Owls_1": CY}), "--roster", sheet)
    download = room.moodle({"Red Pandas_3": LATER, "Owls_1": LATER}, day(7))
    room.grade(download, *["--roster", sheet] * has_own_roster)
    said = export(room, notebook="05", fails=True)[1]
    assert ("Bo B" if has_own_roster else "Red Pandas") in left_out(said)


def test_a_groups_number_is_never_written_as_a_participants(room):
    room.grade(room.moodle({"Group 1_3": ADA, "Owls_9": CY}))
    said = export(room, fails=True)[1]
    assert "Owls" in said
    assert "--into" in said
    groups = GROUPS | {"Ada A_1": "Group 1", "Bo B_2": "Group 1"}
    out, _ = export(room, "--into", room.worksheet(dict.fromkeys(groups), groups=groups))
    assert through_both_moodles(out, {3: ["ada", "bo"], 9: ["cy"]}) == (EVERYONE, EVERYONE)


def test_a_first_download_needs_no_worksheet_and_gets_its_own_numbers_back(room):
    room.grade(room.moodle({"Red Pandas_3": ADA, "Snowy Owls_1": CY}))
    out, said = export(room)
    assert whose(importers.moodle_by_group(out, {3: ["ada", "bo"], 1: ["cy"]})) == EVERYONE
    assert "No worksheet confirms" in said


def test_a_name_of_one_word_shows_a_download_to_be_of_groups(room):
    class_list = room.table(["Name"], ["Ada A"], ["Cy C"])
    room.grade(room.moodle({"Ada A_3": ADA, "Owls_1": CY}), "--roster", class_list)
    assert "--into" in export(room, fails=True)[1]


def test_names_that_the_class_does_not_have_are_taken_for_groups(room):
    room.grade(room.moodle({"Ada A_11": LATER, "Bo B_12": LATER, "Cy C_13": LATER}))
    room.grade(room.moodle({"Red Pandas_3": ADA, "Snowy Owls_1": CY}, day(7)))
    assert "Red Pandas" in export(room, fails=True)[1]


def test_a_group_that_is_called_after_its_member_has_the_worksheets_number(room):
    groups = {"Ada A_1": "Ada A", "Cy C_2": "Cy C"}
    sheet = room.worksheet(dict.fromkeys(groups), groups=groups)
    room.grade(room.moodle({"Ada A_2": ADA, "Cy C_9": CY}), "--roster", sheet)
    received = through_both_moodles(export(room)[0], {2: ["ada"], 9: ["cy"]}, ("ada", "cy"))
    assert received == ({"ada": "ada", "cy": "cy"},) * 2


def test_last_weeks_worksheet_as_a_class_list_gives_no_numbers(room):
    sheet = room.worksheet(dict.fromkeys(["Ada A_2", "Bo B_3", "Cy C_1"]))
    room.grade(room.moodle({"Ada A_1": ADA, "Bo B_2": BO}), "--roster", sheet)
    received = importers.moodle(export(room)[0], {1: "ada", 2: "bo", 3: "cy"})
    assert whose(received) == {"ada": "ada", "bo": "bo"}


def test_a_partner_is_addressed_by_their_own_number(room):
    sheet = room.worksheet(dict.fromkeys(["Ada A_1", "Bo B_2", "Cy C_3"]))
    pairs = room.table(["Ada A", "Bo B"])
    room.grade(room.moodle({"Ada A_1": ADA, "Cy C_3": CY}), "--roster", sheet, "--pairs", pairs)
    out, said = export(room)
    received = importers.moodle(out, {1: "ada", 2: "bo", 3: "cy"})
    assert whose(received) == {"ada": "ada", "bo": "ada", "cy": "cy"}
    assert [len(pages) for pages in received.values()] == [1, 1, 1]
    assert "Ada" not in received["bo"][0]
    assert "No worksheet confirms" not in said


def test_a_resit_does_not_lend_its_numbers_but_a_tutorial_group_does(room):
    room.grade(room.moodle({"Ada A_1": ADA, "Bo B_2": BO}))
    room.grade(room.moodle({"Cy C_3": CY}, day(1)), "--notebook", "04")
    resit = {"Bo B_1": work(essay="The essay of bo. Again."), "Di D_2": work(right=1)}
    room.grade(room.moodle(resit, day(30)), "--notebook", "04")
    out, said = export(room)
    received = importers.moodle(out, {1: "ada", 2: "bo", 3: "cy"})
    assert whose(received) == {"ada": "ada", "bo": "bo", "cy": "cy"}
    assert "Di D" in left_out(said)


def test_canvas_gets_the_ids_of_the_latest_file(room):
    first = {"aada_1_501_w.ipynb": work(right=1), "bbo_LATE_2_502_9_9.ipynb": BO}
    room.grade(room.zip(first | {"ddi_4_504_answers.pdf": b"%PDF"}))
    room.grade(room.zip({"aada_1_601_w.ipynb": ADA, "bbo_LATE_2_502_9_9.ipynb": BO}, day(1)))
    out, said = export(room)
    held = {"1": ("ada", [601]), "2": ("bo", [502]), "4": ("di", [504])}
    received = importers.canvas(out, held)
    assert whose(received) == {"ada": "ada", "bo": "bo", "di": ""}
    assert "answers.pdf" in received["di"][0]
    assert ".html" in said


def test_canvas_takes_anonymous_ids(room):
    room.grade(room.zip({"anon_12345_501_w.ipynb": ADA, "LATE_anon_xY9zz_502_w.ipynb": BO}))
    held = {"12345": ("ada", [501]), "xY9zz": ("bo", [502])}
    assert whose(importers.canvas(export(room)[0], held)) == {"ada": "ada", "bo": "bo"}


def test_a_canvas_group_gets_a_page_only_while_it_is_everyones(room):
    files = {"aada_1_501_w.ipynb": ADA, "bbo_2_501_w.ipynb": ADA, "ccy_3_503_w.ipynb": CY}
    room.grade(room.zip(files))
    held = {"1": ("ada", [501]), "2": ("bo", []), "3": ("cy", [503])}
    received = importers.canvas(export(room)[0], held, [["ada", "bo"]])
    assert whose(received) == {"ada": "ada", "bo": "ada", "cy": "cy"}
    assert "aada" not in received["bo"][0]

    room.mark("aada_1", 1, comment="For Ada alone.")
    out, said = export(room)
    assert whose(importers.canvas(out, held, [["ada", "bo"]])) == {"cy": "cy"}
    assert "aada" in left_out(said)
    assert "bbo" in left_out(said)


def test_a_canvas_groups_page_shows_nothing_of_the_member_whose_id_it_bears(room):
    header = ["Student", "ID", "SIS Login ID", "Section", "Week 1 (7)"]
    roster = room.table(header, ["Lee, Ada", 1, "ada", "A", ""], ["Kim, Cy", 3, "cy", "A", ""])
    room.grade(room.zip({"owls_1_501_w.ipynb": ADA, "kimcy_3_503_w.ipynb": CY}), "--roster", roster)
    held = {"1": ("ada", [501]), "3": ("cy", [503])}
    received = importers.canvas(export(room)[0], held, [["ada", "bo"]])
    assert "Lee" not in received["bo"][0]
    assert "Kim" in received["cy"][0]

    room.deadline("04", day(0))
    room.deadline("04", day(3), "--student", "owls_1")
    assert whose(importers.canvas(export(room)[0], held, [["ada", "bo"]])) == {"cy": "cy"}


def test_ilias_gets_user_ids_and_a_team_one_nameless_page(room):
    files = {
        "Sheet/Submissions/Team 7/Lee_Ada_a_1_11/w.ipynb": ADA,
        "Sheet/Submissions/Team 7/Kim_Bo_bo_12/notes.txt": b"",
        "Sheet/Submissions/Team 8/Roe_Cy_4711_13/w.ipynb": CY,
    }
    room.grade(room.zip(files))
    members = {11: "ada", 12: "bo", 13: "cy", 4711: "di", 7: "ed"}
    received = importers.ilias(export(room)[0], members, [["ada", "bo"]])
    assert whose(received) == {"ada": "ada", "bo": "ada", "cy": "cy"}
    assert not re.search("Lee|Kim", received["bo"][0])


def test_an_unreadable_upload_does_not_show_whose_folder_it_lay_in(room):
    files = {
        "Sheet/Submissions/Team 7/Lee_Ada_ada_11/answers.pdf": b"%PDF",
        "Sheet/Submissions/Team 7/Kim_Bo_bo_12/more.pdf": b"%PDF",
        "Sheet/Submissions/Team 8/Roe_Cy_cy_13/w.ipynb": CY,
    }
    room.grade(room.zip(files))
    ada, bo = room.page("Lee_Ada_ada_11"), room.page("Kim_Bo_bo_12")
    assert ".pdf" in ada
    assert "Kim" not in ada
    assert "Lee" not in bo


@pytest.mark.parametrize("name", ["{}/w.ipynb", "Week_{}_attempt_2026-10-01-12-00-00_w.ipynb"])
def test_blackboard_and_plain_folders_get_a_folder_each(room, name):
    room.grade(room.zip({name.format("ada"): ADA, name.format("bob"): BO}))
    out, said = export(room)
    received = {path: [page] for path, page in importers.files_in(out).items()}
    assert whose(received) == {"ada/feedback-04.html": "ada", "bob/feedback-04.html": "bo"}
    assert "never the whole zip" in said


def test_ids_from_before_the_ledger_are_no_addresses(room):
    unpack(room, "format-1-moodle.zip").grade()
    out, said = export(room, notebook="05")
    assert importers.files_in(out)
    assert importers.moodle(out, dict.fromkeys(range(1000), "somebody")) == {}
    assert "never the whole zip" in said


def test_the_download_is_not_overwritten_but_earlier_feedback_is(room):
    room.grade(download := room.moodle({"Ada A_1": ADA, "Bo B_2": BO}))
    assert "other than feedback" in room.run("export", "--feedback", download, fails=True)
    assert len(zipfile.ZipFile(download).namelist()) == 2
    assert "names the zip" in room.run("export", "--feedback", room.path(".csv"), fails=True)
    assert "Pages: 2" in room.run("export", "--feedback", export(room)[0])


@settings(max_examples=150)
@given(st.lists(st.text() | st.sampled_from(["_2_", "anon", "7", "/", "..", "_LATE_"])))
def test_no_name_can_redirect_a_page(tmp_path_factory, pieces):
    name, out = "".join(pieces), tmp_path_factory.getbasetemp() / "names.zip"
    account = Student("id", name, "1", system=System.CANVAS)
    paths = f"{Seat(name, '1').prefix}/f.html", f"{canvas._prefix(account)}_501_f.html"
    with zipfile.ZipFile(out, "w") as archive:
        for path in paths:
            archive.writestr(path, "page")
    assert [path.count("/") for path in paths] == [1, 0]
    assert importers.moodle(out, {1: "ada", 2: "bo", 7: "cy"}) == {"ada": ["page"]}
    held = {"1": ("ada", [501]), "2": ("bo", [1]), "7": ("cy", [1])}
    assert importers.canvas(out, held) == {"ada": ["page"]}


def test_the_worksheet_gets_a_summary_but_keeps_the_instructors_comments(room):
    people = {"Ada A_1": work(right=4), "Bo B_2": work(right=4), "Cy C_3": CY}
    room.grade(room.moodle(people))
    lines = rows(room.worksheet(dict.fromkeys(people)))
    lines[1]["Feedback comments"] = own = "<p>See me, Bo.</p>"

    def comments(lines):
        sheet, out = room.table(list(lines[0]), *map(dict.values, lines)), room.path(".csv")
        said = room.run("export", "--into", sheet, "--out", out)
        return rows(out), [row["Feedback comments"] for row in rows(out)], said

    lines, (ada, bo, cy), said = comments(lines)
    assert re.fullmatch(r"Your marks in brief\. Notebook 04: \d+ of 20\. Lost: [^<>&]+", ada)
    assert "full_return_gradient (" in ada
    assert (bo, cy) == (own, "")
    assert "Your own comments stay, in place of a summary: Bo B" in said

    room.mark("Ada A_1", 2)
    lines[0]["Feedback comments"] = f"<p>{ada}</p>"
    lines[1]["Feedback comments"] = f"{ada} Well done."
    _, (newer, bo, _), _ = comments(lines)
    assert QUESTIONS[WEEK1] in ada
    assert QUESTIONS[WEEK1] not in newer
    assert is_summary(newer)
    assert bo == f"{ada} Well done."
