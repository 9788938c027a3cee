"""Run independent tasks on the workers of a Dask scheduler.

Dask is an extra, so it is imported only where it is used.
"""

import hashlib
import importlib.util
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from rlutils.errors import CourseError

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 600
TASKS_PER_THREAD = 4
TASKS_BETWEEN_RECOUNTS = 100
# A wheel carries the first two inside the package, and a checkout beside it.
_NOT_THE_PACKAGE = {"solutions", "run.py", ".ipynb_checkpoints"}
Item = TypeVar("Item")
Result = TypeVar("Result")


class Cluster:
    def __init__(self, client: Any, packages: Sequence[str]) -> None:
        self._client = client
        self._versions = {package: source_digest(package) for package in packages}

    def as_completed(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[int, Result]]:
        """Yield (index of the item, result). Dask repeats the tasks of a worker that dies."""
        import distributed

        numbered, task = enumerate(items), _guarded(function, self._versions)
        running = distributed.as_completed(loop=self._client.loop)
        threads = 0
        for finished in itertools.count():
            if finished % TASKS_BETWEEN_RECOUNTS == 0:  # Workers may join or leave.
                threads = sum(self._client.nthreads().values())
            # Only a few tasks for each thread are in flight, so memory does not grow with the job.
            room = TASKS_PER_THREAD * max(threads, 1) - running.count()
            for item in itertools.islice(numbered, max(room, 0)):
                running.add(self._client.submit(task, item, pure=False))
            if running.is_empty():
                return
            try:
                index, result, refusal = next(running).result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise CourseError(f"The cluster lost a task. Run this again. ({error})") from None
            if refusal:
                raise CourseError(refusal)
            yield index, result


@contextmanager
def connect(address: str, packages: Sequence[str] = ("rlutils",)) -> Iterator[Cluster]:
    """Connect to a scheduler. Every task first checks that its worker has the same `packages`."""
    try:
        import distributed
    except ImportError:
        raise CourseError('A scheduler needs the Dask extra: pip install ".[dask]"') from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CourseError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise CourseError(f"No worker has joined the scheduler at {address}.") from None
        yield Cluster(client, packages)


@cache
def source_digest(package: str) -> str:
    """A digest of a package's code, the same for a checkout and for a wheel made from it."""
    if importlib.util.find_spec(package) is None:
        return "not installed"
    root, digest = Path(importlib.import_module(package).__path__[0]), hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.xml")]):
        if not _NOT_THE_PACKAGE.intersection(path.relative_to(root).parts):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]


def _guarded(
    function: Callable[[Item], Result], versions: dict[str, str]
) -> Callable[[tuple[int, Item]], tuple[int, Result | None, str]]:
    """Wrap `function` in a closure, which travels by value to a worker that lacks the course."""
    import cloudpickle

    pickled = cloudpickle.dumps(function)

    def task(numbered: tuple[int, Item]) -> tuple[int, Result | None, str]:
        import distributed

        index, item = numbered
        worker = f"The worker at {distributed.get_worker().address}"
        try:
            from rlutils.cluster import source_digest
            from rlutils.errors import CourseError
        except ImportError:
            return index, None, f"{worker} does not have the course installed."
        if any(source_digest(package) != digest for package, digest in versions.items()):
            return index, None, f"{worker} has another version of the course. Install this one."
        try:
            return index, cloudpickle.loads(pickled)(item), ""
        except CourseError as error:
            return index, None, f"{worker} refuses: {error}"

    return task
