"""Every solution in a fresh kernel: with and without compiled code, its sliders and its checks."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from unittest import mock

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from autograder.building.executing import execute
from autograder.building.masters import read_master
from autograder.paths import notebook_names
from autograder.specification import specifications
from benchmarks.timing import Row, usage

COLLECT_SLIDERS = """
import rlutils.plots as _plots
_sliders, _slider = [], _plots.slider
def _collecting(draw, name, values, start):
    _sliders.append((draw, list(values)))
    _slider(draw, name, _sliders[-1][1], start)
_plots.slider = _plots.sliders.slider = _collecting
"""
TIME_SLIDERS = """
import timeit
_plots.figures.destination.set(lambda *_: None)
print([timeit.timeit(lambda: d(v[i]), number=1) for d, v in _sliders for i in (0, -1)])
"""
USUAL_TARGET_SECONDS = 30
TARGET_SECONDS = {"02": 60, "03": 60, "10": 15, "11": 60, "12": 60, "13": 60, "14": 60}


def cell_seconds(cell: NotebookNode) -> float:
    times = cell.metadata.execution
    start, end = (datetime.fromisoformat(times[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return (end - start).total_seconds()


def timed_run(name: str) -> tuple[float, float, list[NotebookNode], list[float]]:
    """Seconds from starting the kernel, megabytes, the code cells, and each slider's redraws."""
    notebook = read_master(name, specifications(name))
    notebook.cells = [new_code_cell(COLLECT_SLIDERS), *notebook.cells, new_code_cell(TIME_SLIDERS)]
    with usage(with_memory=True) as used:
        execute(notebook, record_timing=True)
    *cells, last = (cell for cell in notebook.cells if cell.cell_type == "code")
    return (
        used.seconds - cell_seconds(last),
        used.megabytes,
        cells,
        json.loads(last.outputs[0].text),
    )


def measure(chosen: Sequence[str] = ()) -> Iterator[Row]:
    for name in notebook_names(chosen):
        with (
            tempfile.TemporaryDirectory() as empty,
            mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty),
        ):
            cold, *_ = timed_run(name)
            warm, megabytes, cells, redraws = timed_run(name)
        checks = [cell_seconds(cell) for cell in cells if cell.source.startswith("check(")]
        slowest = max(map(cell_seconds, cells))
        slider = f"slider {max(redraws):.2f} s" if redraws else "no slider"
        yield (
            name,
            f"{warm:.1f} s, {megabytes:.0f} MB; first run {cold - warm:+.1f} s",
            f"slowest cell {slowest:.1f} s, check {max(checks):.2f} s, {slider}",
            f"{TARGET_SECONDS.get(name[:2], USUAL_TARGET_SECONDS)} s",
        )
