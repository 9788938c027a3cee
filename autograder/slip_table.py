"""Run a model with every combination of a few slips, and keep a fingerprint of each."""

import hashlib
import inspect
import itertools
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from autograder import probes as probes_module
from autograder.definitions import with_helpers
from autograder.slips import Slip, Slips
from autograder.specification import Exercise
from rlutils.checks import fingerprints as forms
from rlutils.checks.attempts import PROBE, attempt
from rlutils.checks.comparing import agree, paired_parts
from rlutils.checks.recordings import RecordedCase, SlipTable
from rlutils.checks.results import measured

MAX_SLIPS_AT_ONCE = 4
MAX_ROWS = 1500
"""Fours are left out if they would take the table past this."""

Combination = tuple[int, ...]


def table_digest(exercise: Exercise) -> str:
    """Changes whenever the table might, and costs far less to compute."""
    functions = filter(None, [exercise.model, exercise.cases, exercise.own_probes])
    sources = [
        s for each in functions for s in with_helpers(inspect.getsource(each), each.__globals__)
    ]
    makers: list[Any] = [Slips, exercise.trial, forms, probes_module]
    files = [__file__, *map(inspect.getfile, makers)]
    sources += [exercise.solution, *(Path(file).read_text(encoding="utf-8") for file in files)]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


def slip_table(exercise: Exercise, cases: list[RecordedCase]) -> SlipTable:
    tabulator = _Tabulator(exercise, cases)
    level: list[Combination] = [()]
    for size in range(1, MAX_SLIPS_AT_ONCE + 1):
        candidates = tabulator.extensions(level)
        if size > 3 and len(tabulator.rows) + len(candidates) > MAX_ROWS:
            break
        level = [each for each in candidates if tabulator.add(each)]
    table = np.array(list(tabulator.rows.values()))
    return SlipTable(
        [f"{slip.name}: {exercise.messages[slip.name]}" for slip in tabulator.slips],
        [list(combination) for combination in tabulator.rows],
        forms.packed(table),
        table_digest(exercise),
    )


class _Tabulator:
    def __init__(self, exercise: Exercise, cases: list[RecordedCase]) -> None:
        self.exercise, self.cases = exercise, cases
        self.slips = [slip for slip in exercise.known_slips if slip.name in exercise.messages]
        self.names = [slip.name for slip in self.slips]
        self.right = np.zeros((0, 3))
        self.right = self._run(())[0]
        self.rows: dict[Combination, np.ndarray] = {(): self.right}

    def extensions(self, level: list[Combination]) -> list[Combination]:
        """With one more slip, provided that leaving out any one gives a row of the table."""
        longer = (
            (*combination, i)
            for combination in level
            for i in range(max(combination, default=-1) + 1, len(self.slips))
            if self.names[i] not in [self.names[j] for j in combination]
        )
        return [each for each in longer if all(part in self.rows for part in _less_one(each))]

    def add(self, combination: Combination) -> bool:
        """Keep a row only if each of its slips is reached, and makes a difference."""
        row, met = self._run(combination)
        reached = all(self.slips[i] in met for i in combination)
        if not reached or any(np.array_equal(row, self.rows[p]) for p in _less_one(combination)):
            return False
        self.rows[combination] = row
        return True

    def _run(self, combination: Combination) -> tuple[np.ndarray, dict[Slip, None]]:
        assert self.exercise.model
        slips, trial = Slips(*(self.slips[i] for i in combination)), self.exercise.trial()
        prints, is_right = [], []
        for case in self.cases:
            raw = attempt(
                partial(self.exercise.model, slips), trial, case.arguments | {PROBE: True}
            )
            outcome, expected = measured(trial, case.arguments, raw), case.accepted[0]
            prints.append(forms.fingerprints(outcome, expected)[:, :3])
            parts = paired_parts(expected, outcome.value)
            verdicts = [agree(a, b, self.exercise.tolerance) for _, a, b in parts]
            is_right += verdicts if len(parts) == len(prints[-1]) else [False] * len(prints[-1])
        row = _shortened(np.concatenate(prints))
        # Right results all get one fingerprint, by which the judge knows them.
        return np.where(np.c_[is_right], self.right, row) if self.right.size else row, slips.met


def _less_one(combination: Combination) -> list[Combination]:
    return list(itertools.combinations(combination, len(combination) - 1))


def _shortened(row: np.ndarray) -> np.ndarray:
    """Sums with 18 binary digits, which is finer than any match, and compresses better."""
    fractions, exponents = np.frexp(row[:, 1:])
    return np.column_stack([row[:, 0], np.ldexp(np.round(fractions * 2**18), exponents - 18)])
