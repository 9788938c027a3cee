"""A reader reads the site from disk, or serves it and solves its exercises."""

import json
import re
import threading
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from autograder.assignments import load_assignment
from autograder.building.site import building, fetching
from autograder.building.site.pages import needs_torch
from autograder.building.site.serving import SiteServer
from autograder.paths import notebook_names
from autograder.samples.answers import catalogued_source, solution_source
from autograder.samples.sample_class import filled_notebook
from autograder.specification import specifications
from harness import notebooks
from harness.notebooks import NOTEBOOK, QUESTION, RIGHT, TARGET, WRONG, answer
from harness.processes import free_port, rlcourse
from harness.site import TYPESET, box_of, check, served
from rlutils.checks.judging import judge_here
from rlutils.checks.recordings import load_recording
from rlutils.files import write_atomically
from rlutils.updating.editions import digest
from rlutils.updating.merging import merged
from tests.browser.markup import ESSAY, MARKUP, assert_inert
from tests.support import linux_only

MATHJAX = "**/MathJax.js*"
PHONE = {"width": 390, "height": 800}
AUDIT = Path(__file__).with_name("page_audit.js").read_text(encoding="utf-8")
JUDGE_ALL = """async (requests) => {
  const { judge } = await import("./_static/solving/judge.js");
  const options = { seconds: 100, signal: new AbortController().signal, onStatus() {} };
  const text = (html) => new DOMParser().parseFromString(html, "text/html").body.textContent;
  const replies = await Promise.all(requests.map((request) => judge(request, options)));
  return replies.map((reply) => [reply.state, reply.text ?? text(reply.html)]);
}"""


@pytest.fixture
def small_site(tmp_path, monkeypatch):
    """Builds and serves a site of some notebooks. Returns its address, and what the build said."""
    with SiteServer(tmp_path / "site", port=0) as server:
        threading.Thread(target=server.serve_forever).start()

        def build(*names):
            monkeypatch.setattr(building, "notebook_names", lambda: names)
            said = []
            building.build_site(tmp_path / "site", said.append)
            return server.address, "\n".join(said)

        yield build
        server.shutdown()


@pytest.fixture(scope="module")
def whole_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "site"
    with served(folder) as (address, printed):
        assert "WARNING" not in printed
        assert "no Check buttons" not in printed
        yield folder, address


def skip_formulas(page):
    page.route(MATHJAX, lambda route: route.abort())


def allow(page, seconds):
    page.evaluate(f"document.querySelector('meta[name=rlcourse]').dataset.seconds = {seconds}")


@linux_only
def test_from_the_page_to_the_marks(page, small_site, screenshot, tmp_path):
    address, said = small_site(NOTEBOOK)
    assert "no Check buttons" not in said
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    skip_formulas(page)
    page.goto(f"{address}{NOTEBOOK}.html")
    box = box_of(page, TARGET)
    editor = box.locator(".cm-content")

    editor.fill(f"def {TARGET}(scores, values):")
    page.keyboard.press("Enter")
    page.keyboard.type("return 1 / 2")
    assert editor.locator(".cm-line").last.inner_text() == "    return 1 / 2"
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(box.get_by_role("button", name="Check")).to_be_focused()
    assert not any("pyodide" in url or "judge.zip" in url for url in requested)

    allow(page, seconds=100)
    expect(check(page, TARGET, answer(f"return {WRONG}"))).to_contain_text("Sum in place of")
    screenshot("site-mistake")
    expect(check(page, TARGET, answer(f"print({MARKUP!r})"))).to_contain_text(MARKUP)
    expect(check(page, TARGET, answer("import scipy"))).to_contain_text("needs SciPy")
    allow(page, seconds=0.5)
    expect(check(page, TARGET, answer("while True: pass"))).to_contain_text("while True: pass")
    allow(page, seconds=100)
    editor.fill(answer(f"return {RIGHT}  # γ"))
    page.keyboard.press("Control+Enter")
    expect(box.locator(".verdict")).to_contain_text("passes all")
    editor.fill(answer("while True: pass"))
    page.keyboard.press("Control+Enter")
    box.get_by_role("button", name="Stop").click()
    expect(box.locator(".verdict")).to_contain_text("You stopped")
    editor.fill(answer(f"return {RIGHT}  # γ"))
    box_of(page, QUESTION).locator("textarea").fill(ESSAY)

    page.unroute(MATHJAX)
    page.reload()
    expect(box.locator(".verdict")).to_contain_text("passed")
    expect(page.locator(".progress").first).to_contain_text("1 of ")
    expect(box_of(page, QUESTION).locator("textarea")).to_have_value(ESSAY)
    box.get_by_role("button", name="Start again").click()
    expect(page.locator(".progress").first).to_contain_text("0 of ")
    box.get_by_role("button", name="Undo").click()
    page.wait_for_function(TYPESET, polling=200)
    assert_inert(page)
    assert page.denied == []

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    content = download.value.path().read_bytes()
    path = notebooks.hand_in(tmp_path, "reader", content, download.value.suggested_filename)
    nbformat.validate(nbformat.read(path, as_version=4))
    found = notebooks.marks(content)
    assert found[TARGET].score == notebooks.points(TARGET)
    assert "The score has mean zero" in found[QUESTION].answer
    report = rlcourse("check", path, fails=True)  # The other exercises are still open.
    assert re.search(
        r" 1 of \d+ exercises pass.*\s1 of \d+ written answers were found", report, re.S
    )

    # As if an earlier edition had been downloaded: the course has since reworded its first cell.
    earlier = json.loads(content)
    first = earlier["cells"][0]
    first["source"] = "# An earlier title"
    first["metadata"]["rlcourse"]["given"] = digest(first)
    earlier["metadata"]["rlcourse"]["edition"] = "earlier"
    assert merged(earlier, filled_notebook(NOTEBOOK, {}))["cells"] == json.loads(content)["cells"]


def test_a_rebuild_without_a_network_can_be_read(page, small_site, tmp_path, monkeypatch):
    monkeypatch.setenv("RLCOURSE_SITE_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(fetching, "npm_registry", lambda: f"http://127.0.0.1:{free_port()}")
    kept, gone = [".buildinfo", ".git/HEAD", "CNAME"], ["99_old.html", "_runtime/judge.zip"]
    for name in kept + gone:
        write_atomically(tmp_path / "site" / name, b"")
    address, said = small_site()
    assert [name for name in kept + gone if (tmp_path / "site" / name).exists()] == kept
    assert "Could not fetch" in said
    assert "no Check buttons" in said
    page.goto(address)
    expect(page.locator(".when-reading")).to_contain_text("built without its checks")
    expect(page.locator(".when-solving")).to_be_hidden()


@pytest.mark.platforms
def test_every_page_from_disk_on_a_phone(page, whole_site, screenshot):
    folder, _ = whole_site
    page.set_viewport_size(PHONE)
    for name in notebook_names():
        page.goto((folder / f"{name}.html").as_uri())
        page.wait_for_function(TYPESET, polling=200)
        found, exercises = page.evaluate(AUDIT), specifications(name)
        assert not any(found["faults"].values()), (name, found["faults"])
        assert found["figures"] and found["width"] <= PHONE["width"], name
        tasks = {task.name for task in load_assignment(name).tasks} | set(exercises)
        assert found["solutions"] == len(tasks), name
        assert found["forTheNotebook"] == sum(needs_torch(name, each) for each in exercises), name
        screenshot(f"site-{name}", full_page=True)

    page.locator("button.figure").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > PHONE["width"]
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert page.denied == []


@pytest.mark.platforms
def test_the_front_page_and_the_search(page, whole_site):
    folder, _ = whole_site
    page.goto((folder / "index.html").as_uri())
    expect(page.locator(".when-reading")).to_contain_text("site --serve")
    expect(page.locator("article li a")).to_have_count(len(notebook_names()))
    expect(page.locator("#electives li", has_text="ARS in practice")).to_contain_text("After 3")
    page.locator(".sidebar-search").fill("baseline")
    page.keyboard.press("Enter")
    for result in (page.locator("#search-results li").nth(place) for place in range(3)):
        expect(result.locator("a")).to_contain_text("baseline", ignore_case=True)
        assert len(result.locator("p").inner_text().split()) > 8
    expect(page.locator("#search-results p mark").first).to_have_text("baseline")
    page.locator(".search-again input").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#search-summary")).to_contain_text(MARKUP)
    assert_inert(page)


def without_scipy(exercise, answer):
    source = catalogued_source(exercise, answer)
    return source if source and "scipy" not in source else None


def answers_to(exercise):
    """The solution, another right answer, and a mistake with its name."""
    yield solution_source(exercise), None
    yield next(filter(None, (without_scipy(exercise, each) for each in exercise.variants))), None
    recording = load_recording(exercise.name)
    yield next(
        (source, mistake.name)
        for mistake in exercise.mistakes
        if (source := without_scipy(exercise, mistake.answer))
        # A bug hunt does not name the bug that it starts from.
        and not (recording.bug and judge_here(recording, mistake.answer).unrepaired)
    )


@pytest.mark.platforms
def test_every_exercise_is_judged_as_in_its_notebook(page, whole_site):
    _, address = whole_site
    skip_formulas(page)
    page.goto(f"{address}{NOTEBOOK}.html")
    for notebook in notebook_names():
        cells = load_assignment(notebook).cells
        for name, exercise in specifications(notebook).items():
            if needs_torch(notebook, name):
                continue
            before = cells[: [cell.grade_id for cell in cells].index(name)]
            above = [cell.source for cell in before if cell.kind == "code"]
            answers = list(answers_to(exercise))
            requests = [{"name": name, "source": source, "above": above} for source, _ in answers]
            replies = page.evaluate(JUDGE_ALL, requests)
            for (source, mistake), (state, text) in zip(answers, replies, strict=True):
                if mistake:
                    assert mistake.replace("`", "").lower() in text.lower(), (name, text)
                elif state != "passed":
                    assert "scipy" in source and "needs SciPy" in text, (name, text)
            assert {"passed", "failed"} <= {state for state, _ in replies}, name

    # This loop catches the interruption, so its worker must be ended, and another started.
    allow(page, seconds=0.1)
    stubborn = answer("while True:", "    try:", "        while True: pass", "    except: pass")
    expect(check(page, TARGET, stubborn)).to_contain_text("This answer took too long")
    allow(page, seconds=100)
    expect(check(page, TARGET, answer(f"return {RIGHT}"))).to_contain_text("passes all")
    assert page.denied == []


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    assert "no earlier site" in rlcourse("site", "--out", tmp_path, fails=True)
    assert (tmp_path / "thesis.tex").exists()
