"""Spread jobs over this machine's cores, or over the workers of a Dask scheduler."""

import itertools
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from autograder.assignments import load_assignment
from autograder.grading import engine
from autograder.grading.results import Job, Result
from autograder.processes import follow_the_parent
from autograder.sandbox.launching import require_confinement
from rlutils.cluster import connect
from rlutils.errors import CourseError
from rlutils.libraries import provide_for

Results = Iterator[tuple[int, Result]]
Workers = Callable[[Iterable[Job]], Results]
"""Yields (index of the job, result) as each is done, and reads jobs only as they are needed."""

_JOBS_BEFORE_PARCELS_GROW = 20
_MOST_IN_A_PARCEL, _PARCEL_BYTES = 16, 2**22
_WORTH_A_POOL = 7
_WARMED_AHEAD = 4
"""Further workers warm up on their first job, which a small class may never give them."""


def in_this_process(trusted: bool, private: Sequence[Path]) -> Workers:
    def results(jobs: Iterable[Job]) -> Results:
        grade = partial(engine.grade, trusted=trusted, private=private)
        return enumerate(map(grade, _with_their_libraries(jobs)))

    return results


def on_demand(trusted: bool, private: Sequence[Path]) -> Workers:
    """For a command that seldom grades more than a few notebooks."""

    def results(jobs: Iterable[Job]) -> Results:
        remaining = iter(jobs)
        first = list(itertools.islice(remaining, _WORTH_A_POOL))
        with started(trusted, private, 1 if len(first) < _WORTH_A_POOL else None) as workers:
            yield from workers(itertools.chain(first, remaining))

    return results


@contextmanager
def started(
    trusted: bool, private: Sequence[Path], count: int | None = None, scheduler: str | None = None
) -> Iterator[Workers]:
    """Local workers warm up at once, so enter this before the download is read."""
    grade = partial(engine.grade, trusted=trusted, private=private)
    if scheduler is not None:
        yield partial(on_a_cluster, scheduler, grade)
        return
    if not trusted:
        require_confinement(private)
    if (count := count or _cores()) == 1:
        yield in_this_process(trusted, private)
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    warm_up = partial(engine.warm_up, trusted, private)
    pool = ProcessPoolExecutor(count, context, _begin, (warm_up, context.Semaphore(_WARMED_AHEAD)))
    try:
        pool.submit(int)  # A pool starts its processes with the first task.
        yield partial(_on_local_cores, pool, grade, 8 * count)
    finally:
        pool.shutdown(cancel_futures=True)


def _with_their_libraries(jobs: Iterable[Job]) -> Iterator[Job]:
    provided = set()
    for job in jobs:
        if job.notebook not in provided:
            provide_for(cell.source for cell in load_assignment(job.notebook).cells)
            provided.add(job.notebook)
        yield job


def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def on_a_cluster(scheduler: str, grade: Callable[[Job], Result], jobs: Iterable[Job]) -> Results:
    with connect(scheduler, ("rlutils", "autograder")) as cluster:
        for _, results in cluster.as_completed(partial(_grade_all, grade), _parcels(jobs)):
            yield from results


def _parcels(jobs: Iterable[Job]) -> Iterator[list[tuple[int, Job]]]:
    """A task costs the scheduler several milliseconds, whatever it carries."""
    parcel, size = [], 0
    for index, job in enumerate(jobs):
        parcel.append((index, job))
        size += sum(map(len, [job.content or b"", *job.files.values()]))
        # They grow, so that a small class still reaches many workers.
        most = min(1 + index // _JOBS_BEFORE_PARCELS_GROW, _MOST_IN_A_PARCEL)
        if len(parcel) >= most or size > _PARCEL_BYTES:
            yield parcel
            parcel, size = [], 0
    if parcel:
        yield parcel


def _grade_all(
    grade: Callable[[Job], Result], parcel: list[tuple[int, Job]]
) -> list[tuple[int, Result]]:
    return [(index, grade(job)) for index, job in parcel]


def _on_local_cores(
    pool: ProcessPoolExecutor, grade: Callable[[Job], Result], in_flight: int, jobs: Iterable[Job]
) -> Results:
    numbered = enumerate(_with_their_libraries(jobs))
    running: dict[Future[Result], int] = {}
    try:
        while True:
            for index, job in itertools.islice(numbered, in_flight - len(running)):
                running[pool.submit(grade, job)] = index
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenProcessPool:
        raise CourseError("A grading process was killed. Run this again to finish.") from None


def _begin(warm_up: Callable[[], None], places: Any) -> None:
    follow_the_parent()
    if places.acquire(block=False):
        with suppress(CourseError, OSError):  # The first job meets it again, and reports it.
            warm_up()
