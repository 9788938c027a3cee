"""Marking a large class in Chromium: from a key to the next answer on the screen."""

import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from autograder.assignments import load_assignment
from autograder.rubrics import model_answer
from autograder.samples.sample_class import filled_notebook
from benchmarks.timing import Row, python
from harness.browser import launch_chromium
from harness.notebooks import NOTEBOOK, QUESTION, hand_in
from harness.processes import command, started

STUDENTS, STEPS = 1000, 100
NEXT = """async () => {
  const began = performance.now();
  for (const key of ["1", "Enter"]) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  }
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, rng = Path(scratch), random.Random(0)
        pieces = re.findall(r"\$[^$]+\$|\w+", model_answer(NOTEBOOK, QUESTION))
        questions = [task.name for task in load_assignment(NOTEBOOK).tasks if task.written]
        for number in range(STUDENTS):
            essays = {name: " ".join(rng.choices(pieces, k=120)) for name in questions}
            hand_in(folder / "in", f"s{number}", filled_notebook(NOTEBOOK, essays))
        python("-m", "rlcourse", "grade", folder / "in", "--course", folder / "course")
        mark = command(
            "rlcourse", "mark", "--course", folder / "course", "--no-browser", "--port", 0
        )
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            began = time.perf_counter()
            with started(mark, stdout=subprocess.PIPE, text=True) as server:
                page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                expect(page.locator("#left")).to_have_text(f"{STUDENTS} left")
                opening = time.perf_counter() - began
                waits = [page.evaluate(NEXT) for _ in range(STEPS)]
                began = time.perf_counter()
                page.wait_for_function("() => !store.waiting.size")
                saving = time.perf_counter() - began
                page.reload()
                expect(page.locator("#left")).to_have_text(f"{STUDENTS - STEPS} left")
    yield f"`rlcourse mark`, to the first of {STUDENTS:,} answers", f"{opening:.1f} s", "", ""
    yield (
        "a rubric key and Enter, to the next answer",
        f"{statistics.median(waits):.0f} ms",
        f"the slowest of {STEPS}: {max(waits):.0f} ms; all saved {saving:.1f} s after the last",
        "100 ms",
    )
