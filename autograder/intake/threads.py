"""Overlap the steps that release the GIL: inflating, hashing, and reading and writing files."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_THREADS = 3


@contextmanager
def in_threads(function: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[Iterator[T]]:
    """Like `map`. On leaving, as at an error or Ctrl-C, what has not begun is dropped."""
    threads = ThreadPoolExecutor(_THREADS)
    try:
        yield threads.map(function, *arguments)
    finally:
        threads.shutdown(cancel_futures=True)
