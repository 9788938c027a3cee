"""The install and each command, as a user waits for them. Most are run once."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from autograder.building.release import STUDENT_PROJECT
from autograder.paths import SOLUTIONS, notebook_names
from autograder.specification import specifications
from benchmarks.timing import Row, python, usage
from harness.browser import launch_chromium
from harness.lab import TOKEN, lab
from harness.notebooks import NOTEBOOK, TARGET, hand_in, solved
from harness.processes import ROOT, copy_of_project
from rlcourse._setup.project import Project
from rlutils.updating.editions import digest
from rlutils.updating.folder import COPIES

QUADRATIC = """
def rewards_to_go(rewards, gamma):
    T = len(rewards)
    return [sum(gamma ** (k - t) * rewards[k] for k in range(t, T)) for t in range(T)]
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield from starting()
        for part in (each_solution, updating, a_week, publishing, in_the_browser, first_check):
            folder = Path(scratch, part.__name__)
            folder.mkdir()
            yield from part(folder)


def seconds_for(*arguments: object) -> float:
    return python("-m", "rlcourse", *arguments).seconds


def timed(work: str, *arguments: object) -> Row:
    return work, f"{seconds_for(*arguments):.1f} s", "", ""


def starting() -> Iterator[Row]:
    for work, arguments, target in (
        ("`import rlutils`", ("-c", "import rlutils"), "1 s"),
        ("`rlcourse --help`", ("-m", "rlcourse", "--help"), "0.3 s"),
        ("`run.py --help`", (ROOT / "run.py", "--help"), ""),
    ):
        seconds = statistics.median(python(*arguments).seconds for _ in range(3))
        yield work, f"{seconds:.2f} s", "the median of three", target


def each_solution(folder: Path) -> Iterator[Row]:
    needs = Project(STUDENT_PROJECT).needs
    in_pytorch = [name for name in notebook_names() if "torch" in needs([name])]
    in_numpy = [name for name in notebook_names() if name not in in_pytorch]
    for kind, names, target in ("NumPy", in_numpy, "3 s"), ("PyTorch", in_pytorch, ""):
        paths = {name: SOLUTIONS / f"{name}.ipynb" for name in names}
        checking = {name: seconds_for("check", path) for name, path in paths.items()}
        grading = {
            name: seconds_for("grade", path, "--course", folder / name)
            for name, path in paths.items()
        }
        for work, times in ("`check`", checking), ("`grade` into a new course", grading):
            yield (
                f"{work}, each of the {len(names)} solutions in {kind}",
                f"{min(times.values()):.1f} to {max(times.values()):.1f} s",
                f"the slowest: {max(times, key=times.__getitem__)}",
                target,
            )
    slow = hand_in(folder, "slow", solved("05_reward_to_go", rewards_to_go=QUADRATIC), "05.ipynb")
    yield timed("`check`, with a quadratic loop for `rewards_to_go`", "check", slow)
    yield timed("`grade`, with the same", "grade", slow, "--course", folder / "course")


def updating(folder: Path) -> Iterator[Row]:
    """Each notebook is solved, in an edition whose first cell had another text."""
    names = notebook_names()
    for name in names:
        notebook = solved(name)
        first = notebook["cells"][0]
        first["source"] = "# An earlier title"
        first["metadata"]["rlcourse"]["given"] = digest(first)
        notebook["metadata"]["rlcourse"]["edition"] = "earlier"
        mine = hand_in(folder, "mine", notebook, f"{name}.ipynb").parent
    yield timed(f"`update`, of {len(names)} solved notebooks", "update", mine)
    assert len(list((mine / COPIES).iterdir())) == len(names)


def a_week(folder: Path) -> Iterator[Row]:
    """An instructor's commands, on the sample class."""
    course = ("--course", folder / "course")
    download, sheet = folder / "moodle-download.zip", folder / "moodle-grades.csv"
    feedback = ("--into", sheet, "--feedback", folder / "feedback.zip")
    yield timed("`sample`", "sample", folder)
    yield timed("`grade`, on the sample class", "grade", download, "--roster", sheet, *course)
    yield timed("`grade` again, with nothing changed", "grade", download, *course)
    yield timed("`deadline`", "deadline", NOTEBOOK, "2027-01-10 12:00", *course)
    yield timed("`exercise --give`", "exercise", TARGET, "--give", *course)
    yield timed("`versions`", "versions", "Student 001", *course)
    yield timed("`mark --share`", "mark", "--share", folder / "share.html", *course)
    yield timed("`export`", "export", *course)
    yield timed("`export --into --feedback`", "export", *feedback, *course)


def publishing(folder: Path) -> Iterator[Row]:
    out = ("--out", folder / "release.zip")
    yield timed("`build --check`", "build", "--check")
    yield timed("`release`, of all notebooks", "release", *out)
    yield timed("`release 04 --colab`", "release", "04", "--colab", *out)
    yield timed("`release 04 --gradescope`", "release", "04", "--gradescope", *out)
    yield timed("`site`", "site", "--out", folder / "site")


def in_the_browser(folder: Path) -> Iterator[Row]:
    work = hand_in(folder, "lab", solved())
    started = time.perf_counter()
    with lab(work.parent, folder / "home") as address:
        yield "`lab`, until it serves", f"{time.perf_counter() - started:.1f} s", "", ""
        seconds = statistics.median(slider_waits(f"{address}/lab/tree/{work.name}?token={TOKEN}"))
    yield "a slider of notebook 4 in Chromium, key to picture", f"{seconds:.2f} s", "", "0.5 s"


def slider_waits(address: str) -> Iterator[float]:
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        page.get_by_text("Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        checks = len(specifications(NOTEBOOK))
        expect(page.get_by_text("passes all")).to_have_count(checks, timeout=120_000)
        page.get_by_text("| Idle").wait_for()
        picture = page.locator("img.widget-image").first
        for _ in range(5):  # In one direction, since a picture that was drawn once is kept.
            shown, started = picture.get_attribute("src"), time.perf_counter()
            page.locator(".noUi-handle").first.press("ArrowRight")
            while picture.get_attribute("src") == shown:
                assert time.perf_counter() < started + 30, "the slider draws nothing"
                page.wait_for_timeout(5)
            yield time.perf_counter() - started


def first_check(folder: Path) -> Iterator[Row]:
    """With empty caches. `run.py` comes last, since it leaves work going on in the background."""
    work, variables = hand_in(folder, "first", solved()), os.environ | {"PIP_NO_CACHE_DIR": "1"}
    variables["UV_CACHE_DIR"] = str(folder / "uv")
    for clone in ("for-pip", "clone"):
        copy_of_project(folder / clone)
    with usage() as theirs:
        for command in (
            [sys.executable, "-m", "venv", ".venv"],
            [".venv/bin/pip", "install", "--quiet", "--editable", "."],
            [".venv/bin/rlcourse", "check", work],
        ):
            subprocess.run(
                command, cwd=folder / "for-pip", env=variables, check=True, capture_output=True
            )
    with usage() as ours:
        command = [sys.executable, folder / "clone" / "run.py", "check", work]
        subprocess.run(command, env=variables, check=True, capture_output=True)
    yield (
        "from a fresh clone to a first check",
        f"{ours.seconds:.0f} s",
        f"{theirs.seconds:.0f} s with pip",
        "a third of pip's",
    )
