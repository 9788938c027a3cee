"""Checking answers on the site, in Chromium: from the click to the verdict on the page."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from autograder.building.site.pages import needs_torch
from autograder.paths import notebook_names
from autograder.samples.answers import catalogued_source, solution_source
from autograder.specification import specifications
from benchmarks.timing import Row
from harness.browser import launch_chromium
from harness.site import TYPESET, box_of, served

TIMED_CHECK = """(box) => new Promise((done) => {
  const began = performance.now();
  const watcher = new MutationObserver(() => box.dataset.state && done(performance.now() - began));
  watcher.observe(box, {attributeFilter: ["data-state"]});
  box.querySelector(".check").click();
})"""


def measure() -> Iterator[Row]:
    first, later = [], []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        began = time.perf_counter()
        with served(Path(scratch, "site")) as (address, _):
            yield "`rlcourse site --serve`", f"{time.perf_counter() - began:.1f} s", "", ""
            browser = launch_chromium(playwright)
            for notebook in notebook_names():
                page = browser.new_page()  # With a cache of its own, which is empty.
                page.goto(f"{address}{notebook}.html")
                page.wait_for_function(TYPESET)
                timings = list(checks(page, notebook))
                first += timings[:1]
                later += timings[1:]
                page.close()
    for work, timings, target in ("a page's first check", first, 8), ("a later check", later, 1):
        median, (worst, name) = statistics.median(each for each, _ in timings), max(timings)
        slowest = f"slowest of {len(timings)}: {worst:.2f} s, `{name}`"
        yield work, f"{median:.2f} s", slowest, f"{target} s"


def checks(page: Page, notebook: str) -> Iterator[tuple[float, str]]:
    """The seconds for a mistake, which must be diagnosed, and for the solution."""
    for name, exercise in specifications(notebook).items():
        if needs_torch(notebook, name):
            continue
        box = box_of(page, name)
        mistakes = (catalogued_source(exercise, each.answer) for each in exercise.mistakes)
        for source in next(filter(None, mistakes)), solution_source(exercise):
            box.locator(".cm-content").fill(source)
            yield box.evaluate(TIMED_CHECK, timeout=0) / 1000, name
