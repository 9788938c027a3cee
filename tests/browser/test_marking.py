"""An instructor and an assistant mark by question, with the keyboard."""

import re
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from harness.notebooks import QUESTION, TARGET, encoded, solved
from harness.notebooks import answer as code
from harness.processes import command, free_port, started
from tests.browser.markup import ESSAY, MARKUP, assert_inert
from tests.support import linux_only
from tests.term.classroom import WEEK1, WEEK2, Classroom, day, remembering_engine, work

pytestmark = linux_only
ANN, BO, CY, DI = "Ann Lee_101", "Bo Kim_102", "Cy Roe_103", "Di Fox_104"
ONE, TWO = f"{WEEK1}.ipynb", f"{WEEK2}.ipynb"
SAME, OTHER = "The mean score is zero.", "A constant has no gradient."


@pytest.fixture
def empty_room(tmp_path):
    with remembering_engine():
        yield Classroom(tmp_path)


@pytest.fixture
def room(empty_room):
    essays = {ANN: SAME, BO: OTHER, CY: f"{SAME}\n", DI: ESSAY}
    empty_room.grade(empty_room.moodle({who: work(essay=each) for who, each in essays.items()}))
    empty_room.mark(DI, 0, cell="missing_logarithm")  # So long an essay might answer that too.
    return empty_room


@contextmanager
def marking(room, port=0):
    arguments = [
        "mark",
        "--course",
        room.course,
        "--no-browser",
        "--port",
        port,
        "--name",
        "Lecturer",
    ]
    with started(command("rlcourse", *arguments), stdout=subprocess.PIPE, text=True) as server:
        yield re.search(r"http\S+", server.stdout.readline())[0]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def go_to(page, text):
    expect(page.locator("#place")).to_contain_text(" of ")
    press(page, *"kkk")
    for _ in range(3):
        if text in page.locator("#answer").inner_text():
            return
        press(page, "j")
    raise AssertionError(f"{text} was not shown")


def saved(page, room, *students):
    expect(page.locator("#saved")).to_have_text("Saved")
    room.run("export")
    return [room.item(student, QUESTION) for student in students]


def test_marking_a_question_with_the_keyboard(page, screenshot, room):
    with marking(room) as address:
        for url in (
            address.partition("?")[0],
            f"{address}x",
            address.replace("/?", "/api/headings?") + "x",
        ):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.urlopen(url, data=b"{}" if "api" in url else None)
        page.goto(address)
        expect(page.locator("#left")).to_have_text("4 left, 3 different")
        expect(page.locator("#context")).to_contain_text("Model answer.")
        go_to(page, SAME)
        expect(page.locator("#total")).to_have_text("– / 2")
        assert not re.search("Ann|Cy Roe", page.locator("body").inner_text())
        press(page, "1", "2", "3", "3", "c")
        page.keyboard.type("And the remedy?")
        press(page, "Enter", "h")
        expect(page.locator("#authors")).to_contain_text("Cy Roe")
        expect(page.locator("#left")).to_have_text("2 left")
        screenshot("marking")
        assert saved(page, room, ANN, CY, BO) == [("1.5", "marked")] * 2 + [("", "pending")]
        with room.gradebook() as book:
            assert book.find_grade(QUESTION, WEEK1, WEEK1, CY).manual_score == 1.5
            assert book.find_comment(QUESTION, WEEK1, WEEK1, CY).manual_comment == "And the remedy?"

        press(page, "Enter", "=", "Enter", "0")
        expect(page.locator("#left")).to_have_text("0 left")
        press(page, "u")
        expect(page.locator("#left")).to_have_text("1 left")
        press(page, "u")
        expect(page.locator("#left")).to_have_text("2 left")
        assert saved(page, room, BO, DI) == [("", "pending")] * 2

        go_to(page, OTHER)
        press(page, "s", "2", "0", "Enter")
        expect(page.locator("#total")).to_have_text("– / 2")
        press(page, "Escape", "r")
        for text in ("0.25", "A start.", "That is about J."):
            page.keyboard.type(text)
            press(page, "Tab")
        page.get_by_label("Points").first.fill("0.5")
        screenshot("marking-rubric")
        press(page, "Enter", "7")
        assert saved(page, room, ANN, BO) == [("1.0", "marked"), ("0.25", "marked")]

        go_to(page, "mean zero")
        press(page, "v")
        expect(page.locator("dialog")).to_contain_text("def softmax_score")
        assert_inert(page)
        press(page, "Escape")
        expect(page.locator("#answer")).to_contain_text("<script>window.ran=1</script>")
        page.reload()
        expect(page.locator("#left")).to_have_text("1 left")
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 390, "height": 800})
        screenshot("marking-phone", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.denied == []


def test_nobody_is_overwritten_and_a_failed_save_loses_nothing(page, screenshot, room):
    port = free_port()
    page.on("dialog", lambda dialog: dialog.accept())
    with marking(room, port) as address:
        page.goto(address)
        go_to(page, OTHER)
        room.mark(BO, 0.5)
        press(page, "1")
        expect(page.locator("#alerts")).to_contain_text(
            "Somebody in Formgrader has given this answer 0.5 of 2"
        )
        screenshot("marking-conflict")
        room.run("export")
        assert room.item(BO, QUESTION) == ("0.5", "marked")
        page.get_by_text("Use mine").click()
        assert saved(page, room, BO) == [("1.0", "marked")]

        room.grade(room.moodle({BO: work(essay="Something else.")}, day(1)))
        press(page, "2")
        expect(page.locator("#alerts")).to_contain_text("The answer has changed")
        page.get_by_text("Dismiss").click()
        expect(page.locator("#finding")).to_contain_text("awaits a second look")
        assert saved(page, room, BO) == [("1.0", "recheck")]
        go_to(page, SAME)
    press(page, "1", "2", "3")
    expect(page.locator("#alerts")).to_contain_text("Changes not saved: 1.")
    with marking(room, port) as address:
        page.goto(address)
        assert saved(page, room, ANN, CY) == [("2.0", "marked")] * 2


def test_attention_and_a_regrade_request(page, screenshot, room):
    broken = encoded(solved(**{TARGET: code(f"return (1  # {MARKUP}")}))
    room.grade(room.moodle({ANN: broken, BO: {f"{WEEK1}.ipynb": work()[:9000]}}, day(1)))
    with marking(room) as address:
        page.goto(address)
        expect(page.locator("#place")).to_be_visible()
        page.locator("#decks").select_option("attention")
        expect(page.locator("#finding")).to_contain_text(re.compile("syntax ?error", re.I))
        expect(page.locator("#answer")).to_contain_text(MARKUP)
        press(page, "s", "1", "Enter")
        expect(page.locator("#reason")).to_be_focused()
        page.keyboard.type("Only a bracket is missing.")
        press(page, "Enter")
        page.get_by_text("Which version counts?").click()
        screenshot("marking-attention")
        page.get_by_text("Keep this one").click()
        expect(page.locator("#left")).to_have_text("0 left")
        assert_inert(page)

        press(page, "/")
        page.keyboard.type("di fox\n")
        expect(page.locator("#place")).to_contain_text("gaussian_score · 1 of 7")
        press(page, "s", "2", "Enter")
        page.keyboard.type("Copied from the slides.\n")
        saved(page, room)
    assert [room.item(ANN, TARGET), room.item(DI, "gaussian_score")] == [
        ("1.0", "marked"),
        ("2.0", "marked"),
    ]
    assert "attention" not in room.totals()[BO]["status"]


def test_an_assistant_takes_a_share_and_sends_it_back(page, screenshot, room):
    said = room.run("mark", "--share", room.folder / "share.html", "--parts", 2)
    assert sum(map(int, re.findall(r"Answers: (\d+)", said))) == 4
    page.on("dialog", lambda dialog: dialog.accept())
    returned = []
    for share in sorted(room.folder.glob("share-*.html")):
        assert not re.search("Ann Lee|Bo Kim|Cy Roe|Di Fox|_10[1-4]", share.read_text("utf-8"))
        page.goto(share.as_uri())
        while page.locator("#left").inner_text() != "0 left":
            press(page, "1", "Enter")
        page.reload()
        expect(page.locator("#left")).to_have_text("0 left")
        screenshot("marking-share")
        press(page, "d")
        with page.expect_download() as download:
            page.keyboard.type("Assistant\n")
        download.value.save_as(path := share.with_suffix(".json"))
        returned += ["--merge", path]
        assert_inert(page)
    assert page.denied == []

    room.mark(BO, 0.5)
    for _ in range(2):
        said = room.run("mark", *returned, fails=True)
        assert "Bo Kim_102): Somebody in Formgrader has given this answer 0.5" in said
        assert "Changes not taken: 1." in said
    room.run("export")
    assert [room.item(who, QUESTION)[0] for who in (ANN, BO, CY, DI)] == [
        "1.0",
        "0.5",
        "1.0",
        "1.0",
    ]
    with marking(room) as address:
        page.goto(address)
        expect(page.locator("#place")).to_be_visible()
        for path in returned[1::2]:
            page.locator("#file").set_input_files(path)
            page.get_by_text("Close").click()
        page.get_by_text("Use mine").click()
        assert saved(page, room, BO) == [("1.0", "marked")]

    assert "not a file that" in room.run("mark", "--merge", share, fails=True)
    other = Classroom(room.folder)
    other.course = room.folder / "other"
    other.deadline("04", day(0))
    assert "another course" in other.run("mark", "--merge", path, fails=True)


@pytest.fixture
def marker(page, empty_room):
    """The page, at Ann's answer to week 1's question. Week 2's question follows."""
    room = empty_room
    room.grade(room.moodle({ANN: {ONE: work(essay="One."), TWO: work(WEEK2, essay="Two.")}}))
    with marking(room) as address:
        page.goto(address)
        expect(page.locator("#answer")).to_contain_text("One.")
        yield page


def settled(page, room, student=ANN):
    expect(page.locator("body")).not_to_have_attribute("inert", "")
    expect(page.locator("#saved")).not_to_have_text("Saving…")
    room.run("export")
    return room.item(student, QUESTION)


def next_question(page):
    press(page, "]")
    expect(page.locator("#answer")).to_contain_text("Two.")


def test_a_key_after_the_bracket_does_not_mark_the_question_before(marker, empty_room):
    room = empty_room
    press(marker, "1", "2", "]", "0")
    assert settled(marker, room) == ("1.5", "marked")


def test_undo_does_not_mark_an_answer_that_nobody_read(marker, empty_room):
    room = empty_room
    press(marker, "1", "2")
    next_question(marker)
    room.grade(room.moodle({ANN: {ONE: work(essay="No."), TWO: work(WEEK2, essay="Two.")}}, day(1)))
    press(marker, "u")
    assert settled(marker, room)[1] != "marked"


def test_undo_does_not_erase_a_colleagues_mark(marker, empty_room):
    room = empty_room
    press(marker, "1")
    next_question(marker)
    room.mark(ANN, 2, comment="From a colleague.")
    press(marker, "u")
    assert settled(marker, room) == ("2.0", "marked")


def test_undo_does_not_unmark_another_student(marker, empty_room):
    room = empty_room
    press(marker, "1")
    settled(marker, room)
    room.grade(room.moodle({BO: {ONE: work(essay="One."), TWO: work(WEEK2, essay="Two.")}}, day(1)))
    marker.reload()
    expect(marker.locator("#answer")).to_contain_text("One.")
    press(marker, "1")  # Bo's card.
    next_question(marker)
    press(marker, "u")
    assert settled(marker, room) == ("1.0", "marked")


def test_a_share_in_two_tabs_downloads_all_its_marks_and_may_be_revised(page, empty_room):
    room = empty_room
    room.grade(room.moodle({ANN: {ONE: work(essay="One."), TWO: work(WEEK2, essay="Two.")}}))
    room.run("mark", "--share", share := room.folder / "share.html")
    context = page.context.browser.new_context()
    first, second = context.new_page(), context.new_page()
    for tab in (first, second):
        tab.goto(share.as_uri())
        expect(tab.locator("#answer")).to_contain_text("One.")
    press(first, "1")
    next_question(second)
    press(second, "1")
    press(first, "d")
    first.keyboard.type("Sam")
    with first.expect_download() as download:
        press(first, "Enter")
    download.value.save_as(marks := room.folder / "marks.json")
    assert "2 of 2" in room.run("mark", "--merge", marks)

    press(first, "2")
    with first.expect_download() as download:
        press(first, "d")
    download.value.save_as(revised := room.folder / "revised.json")
    assert "2 of 2" in room.run("mark", "--merge", revised)
    assert "Sam has given this answer 1.5" in room.run("mark", "--merge", marks, fails=True)


def test_one_member_of_a_pair_is_marked_alone(page, room):
    room.grade(
        room.moodle({ANN: work(WEEK2, essay="Ours.")}, day(8)), "--pairs", room.table([ANN, BO])
    )
    room.mark(ANN, 2, WEEK2)
    with marking(room) as address:
        page.goto(address)
        expect(page.locator("#place")).to_be_visible()
        press(page, "/")
        page.keyboard.type("Ann Lee\n")
        expect(page.locator("#place")).to_contain_text("1 of 15")
        while "Ours." not in page.locator("#answer").inner_text():
            press(page, "j")
        press(page, "1", "c")
        page.keyboard.type("For her alone.\n")
        saved(page, room)
    assert [room.item(who, "discount_trap")[0] for who in (ANN, BO)] == ["1.0", "2.0"]
    assert "For her alone." in room.page(ANN) and "For her alone." not in room.page(BO)
