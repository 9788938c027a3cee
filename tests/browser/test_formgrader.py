"""An instructor marks in Formgrader, and opens the feedback and the report."""

import re

import pytest
from nbgrader.api import Gradebook
from playwright.sync_api import expect

from harness.lab import TOKEN, lab
from harness.notebooks import NOTEBOOK, QUESTION, TARGET, WRONG, answer, hand_in, scores, solved
from harness.processes import rlcourse, wait_until
from tests.browser.markup import ESSAY, MARKUP, assert_inert
from tests.support import linux_only
from tests.term.classroom import Classroom, day, remembering_engine, work

pytestmark = linux_only


@pytest.fixture
def course(tmp_path):
    code = answer(f"print({MARKUP!r})", f"return {WRONG}  # {MARKUP}")
    raising = f"def softmax_score(*_):\n    raise ImportError({MARKUP!r})"
    notebook = solved(
        missing_logarithm="Later.", **{QUESTION: ESSAY, TARGET: code, "softmax_score": raising}
    )
    hand_in(
        tmp_path / "in", "Ada <img src=x onerror=window.ran=1>_7_assignsubmission_file", notebook
    )
    rlcourse("grade", tmp_path / "in", "--course", tmp_path / "course")
    return tmp_path / "course"


def test_marking_in_formgrader_reaches_the_feedback(page, screenshot, course, tmp_path):
    def stored(read):
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
            return read(book, (NOTEBOOK, NOTEBOOK, book.students[0].id))

    def is_marked(book, where):
        grade, comment = book.find_grade(QUESTION, *where), book.find_comment(QUESTION, *where)
        return grade.manual_score and comment.manual_comment

    student = stored(lambda _, where: where[2])
    with lab(course, tmp_path / "home") as address:
        submission = stored(lambda book, where: book.find_submission_notebook(*where).id)
        page.goto(f"{address}/lab?token={TOKEN}")
        expect(page.locator(".lm-MenuBar-itemLabel", has_text="Nbgrader")).to_be_visible()
        page.goto(f"{address}/formgrader/submissions/{submission}/")
        expect(page.locator(f"#check_{TARGET}")).to_have_attribute("placeholder", re.compile(r"\d"))
        expect(page.get_by_text("The score has mean zero")).to_be_visible()
        page.locator(f"#{QUESTION}").fill("1.5")
        page.locator(f"#{QUESTION}-comment").fill("Now the **variance**.")
        page.keyboard.press("Tab")
        wait_until(lambda: stored(is_marked), page=page)
        expect(page.locator(".MathJax").first).to_be_visible()
        screenshot("formgrader", full_page=True)
        assert_inert(page)

        page.goto(f"{address}/formgrader/manage_submissions/{NOTEBOOK}")
        page.locator("td.autograde a").click()
        expect(page.locator("#success-modal")).to_contain_text("Successfully autograded")
        assert_inert(page)

    rlcourse("grade", "--course", course)
    assert scores(course, student)[QUESTION]["score"] == "1.5"
    page.goto((course / "report.html").as_uri())
    assert_inert(page)
    page.get_by_role("link", name="Ada").first.click()
    expect(page.locator(".comment strong")).to_have_text("variance")
    expect(page.locator(".answer math").first).to_be_visible()
    expect(page.locator(".answer").last).to_contain_text("<script>window.ran=1</script>")
    assert_inert(page)
    assert page.denied == []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        screenshot(f"feedback-{scheme}", full_page=True)


def test_formgrader_does_no_harm(page, screenshot, tmp_path):
    def press_button(kind):
        page.locator("tr", has_text=NOTEBOOK).locator(f"td.{kind} a").click()
        expect(page.locator("#success-modal")).to_be_visible()
        page.reload()

    ann, bo, room = "Ann Lee_101", "Bo Kim_102", Classroom(tmp_path)
    room.deadline("04", day(0))
    room.deadline("04", day(2), "--student", "bo@example.org")
    room.penalise()
    with remembering_engine(), lab(room.course, tmp_path / "home") as address:
        sheet = room.worksheet({ann: day(0, hours=46), bo: day(2)})
        room.grade(room.moodle({ann: work(essay="Zero."), bo: work()}), "--roster", sheet)
        room.mark(ann, 2)
        with room.gradebook() as book:
            submission = book.find_submission_notebook(NOTEBOOK, NOTEBOOK, ann).id
        page.goto(f"{address}/formgrader/manage_students?token={TOKEN}")
        expect(page.locator("tr", has_text=ann).locator(".score")).to_have_text("14.4 / 20")
        for path in (
            f"manage_submissions/{NOTEBOOK}",
            f"gradebook/{NOTEBOOK}/{NOTEBOOK}",
            f"manage_students/{ann}",
        ):
            page.goto(f"{address}/formgrader/{path}")
            expect(page.locator("td.score", has_text="14.4 / 20")).to_be_visible()

        # The answer is deleted while a tab still shows it, and then paged past in a fresh one.
        page.goto(f"{address}/formgrader/submissions/{submission}/")
        expect(page.locator(f"#{QUESTION}")).to_have_value("2")
        room.grade(room.moodle({ann: work()}, day(1)))
        for status in (404, 200):
            page.locator(f"#{QUESTION}").focus()
            with page.expect_response(re.compile("/api/grade/")) as response:
                page.keyboard.press("Control+.")
            assert response.value.status == status
            assert room.filled(sheet)[0]["101"] == ""
            page.goto(f"{address}/formgrader/submissions/{submission}/")
            expect(page.locator(f"#{QUESTION}")).to_have_class(re.compile("needs_manual_grade"))
        expect(page.get_by_text("2 days late")).to_be_visible()
        screenshot("formgrader-recheck", full_page=True)

        released = room.course / "release" / NOTEBOOK / f"{NOTEBOOK}.ipynb"
        before = released.read_bytes()
        page.goto(f"{address}/formgrader/manage_assignments")
        press_button("assign")
        assert released.read_bytes() == before
        press_button("generate-feedback")
        generated = room.course / "feedback" / bo / NOTEBOOK / f"{NOTEBOOK}.html"
        assert generated.read_text("utf-8") == room.page(bo)
        expect(page.locator("td.release-feedback a").first).to_be_hidden()
        screenshot("formgrader-assignments")

        page.locator("tr", has_text=NOTEBOOK).locator("td.edit a").click()
        page.locator("input.modal-duedate").fill("2026-09-25T00:00")
        with page.expect_response(re.compile(f"/api/assignment/{NOTEBOOK}")):
            page.locator("button.save").click()
        with room.gradebook() as book:
            assert book.find_assignment(NOTEBOOK).duedate < day(-5)
            assert book.find_submission(NOTEBOOK, bo).duedate == day(2)
    assert page.denied == []
