"""Share a range of episodes among threads that sleep when there is nothing to do."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from rlutils.worlds.compiling import THREADS

# Waking a thread pays only for this much work.
SECONDS_PER_THREAD = 2e-4
# Work returns to Python this often, so that Ctrl-C is heard.
MAX_SECONDS_PER_CHUNK = 0.1
# A few chunks for each thread even out episodes of unequal length, unless they would be tiny.
CHUNKS_PER_THREAD, MIN_SECONDS_PER_CHUNK = 8, 1e-3

_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="rollout")


def spread(work: Callable[[int, int], None], count: int, seconds: float) -> None:
    """Call `work(first, stop)` on chunks that cover range(count), and take about `seconds` in all.

    `work` must release the GIL. The caller works too, and never waits for a thread to wake.
    """
    if seconds < SECONDS_PER_THREAD:
        work(0, count)
        return
    threads = min(THREADS, count, int(seconds / SECONDS_PER_THREAD))
    to_even_out = min(CHUNKS_PER_THREAD * threads, int(seconds / MIN_SECONDS_PER_CHUNK))
    wanted = max(threads, to_even_out, int(seconds / MAX_SECONDS_PER_CHUNK))
    size = math.ceil(count / wanted)
    chunks = deque((first, min(first + size, count)) for first in range(0, count, size))

    def drain() -> None:
        while chunks:
            try:
                chunk = chunks.popleft()
            except IndexError:  # Another thread took the last one.
                return
            work(*chunk)

    helpers = [_pool.submit(drain) for _ in range(threads - 1)]
    try:
        drain()
    finally:
        chunks.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
