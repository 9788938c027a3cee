"""Share a large download among processes. Threads gain little: most of the work holds the GIL."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from autograder.entities import Upload
from autograder.intake.piles import Pile
from autograder.processes import follow_the_parent
from rlutils.errors import CourseError

_FILES_WORTH_A_PROCESS = 200
"""Reading them takes about as long as starting it."""
_MOST_PROCESSES = 8
_PILES_AT_A_TIME = 10


def search_all(
    search: Callable[[Pile], Upload], piles: Sequence[Pile], most_processes: int
) -> Iterator[Upload]:
    """In the order of the `piles`."""
    worthwhile = sum(len(pile.files) for pile in piles) // _FILES_WORTH_A_PROCESS
    processes = min(worthwhile, len(piles) // _PILES_AT_A_TIME, most_processes, _MOST_PROCESSES)
    if processes < 2:
        yield from map(search, piles)
        return
    # Not by forking: this process has threads and an open gradebook by now.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), follow_the_parent)
    try:
        yield from pool.map(search, piles, chunksize=_PILES_AT_A_TIME)
    except BrokenProcessPool:
        raise CourseError("A process that read the download was killed. Run this again.") from None
    finally:
        pool.shutdown(cancel_futures=True)
