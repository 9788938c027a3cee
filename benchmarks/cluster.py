"""What limits grading on a cluster: Dask's cost per task, and what one process does alone."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from autograder.course import grading_run, taking_in
from autograder.course.books import open_books
from autograder.course.writer import Graded, Writer
from autograder.grading.engine import grade
from autograder.grading.workers import on_a_cluster
from autograder.reports.publishing import publish
from autograder.samples.sample_class import write_sample_class
from benchmarks.timing import Row
from harness.cluster import cluster

STUDENTS, GRADED = 3000, 200
SUBMISSIONS, WORKERS = 100_000, 100


def measure() -> Iterator[Row]:
    cost: dict[str, float] = {}

    def timed(name: str, count: int, started: float) -> None:
        cost[name] = (time.perf_counter() - started) / count

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        download, _ = write_sample_class(folder, STUDENTS, ["05"], "moodle", 2, outputs=True)
        with open_books(folder / "course", create=True) as books:
            started = time.perf_counter()
            taking_in.take_in(books, download)
            due = grading_run.align(books)
            jobs = [grading_run.job_for(books, each.hand_in.version) for each in due]
            timed("intake", STUDENTS, started)

            warm, started = [grade(job) for job in jobs[:20]], time.perf_counter()
            results = warm + [grade(job) for job in jobs[20 : 20 + GRADED]]
            timed("grading on one core", GRADED, started)

            started = time.perf_counter()
            graded = [
                Graded(each.member, each.hand_in, each.fingerprint, results[index % len(results)])
                for index, each in enumerate(due)
            ]
            for start in range(0, STUDENTS, 100):
                Writer(books).save(graded[start : start + 100])
            timed("the single writer", STUDENTS, started)

            started = time.perf_counter()
            publish(books)
            timed("scores and feedback", STUDENTS, started)

        with cluster(folder) as (address, _, _):
            result = results[0]
            list(on_a_cluster(address, lambda _: result, jobs[:20]))
            started = time.perf_counter()
            list(on_a_cluster(address, lambda _: result, jobs))
            timed("Dask, carrying submissions to workers that do nothing", STUDENTS, started)

    for name, seconds in cost.items():
        yield name, f"{1000 * seconds:.1f} ms a submission", f"{1 / seconds:.0f} a second", ""
    spread = cost.pop("grading on one core") * SUBMISSIONS / WORKERS
    serial = sum(cost.values()) * SUBMISSIONS
    yield (
        f"{SUBMISSIONS:,} submissions on {WORKERS} workers, worked out from these",
        f"{serial / 60:.0f} min, all but the grading added up",
        f"the workers are busy for {spread / 60:.1f} min",
        "",
    )
