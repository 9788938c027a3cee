"""Find the combination of known slips that behaves like an answer, and say which are certain."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlutils.checks import fingerprints as forms
from rlutils.checks.causes import Cause
from rlutils.checks.comparing import agree, paired_parts, without_stray_axes
from rlutils.checks.recordings import SlipTable
from rlutils.checks.results import CaseResult

# Thousands of rows are tried, so a match must be closer than a pass.
SHARE_OF_TOLERANCE = 0.25
# Beside results that no row accounts for, a slip needs this many inputs that bear it out,
WITNESSES = 2
# and this many for each input on which it should show and something else does.
WITNESSES_PER_DOUBT = 4
# A single number matches by chance more easily than an array does.
WEIGHT_OF_A_NUMBER = 0.7


class Recognition(NamedTuple):
    causes: list[Cause]
    explained: list[bool]
    """For each result, whether it is right, or just what these causes give."""


def recognise_slips(
    table: SlipTable, results: Sequence[CaseResult], tolerance: float, special: Collection[str] = ()
) -> Recognition:
    """Cases with `special` labels, like edges, may go wrong for reasons of their own."""
    comparison = _Comparison(table, results, tolerance, special)
    best = comparison.best_row()
    slips = table.combinations[best]
    certain = [comparison.causes[slip] for slip in slips if comparison.is_certain(slip, best)]
    # What is left unexplained is judged by the certain causes alone.
    others = comparison.rows_with(set(comparison.causes) - set(certain))
    missed = comparison.by_input(~comparison.hits[comparison.best_row(excluded=others)])
    return Recognition(certain, [r.passed or not m for r, m in zip(results, missed, strict=True)])


class _Rows(NamedTuple):
    """What a table says, whatever the answer."""

    causes: list[Cause]
    known: np.ndarray
    """(rows, columns, 3): each row's fingerprints."""
    gives_right: np.ndarray
    """(rows, columns)"""
    makes: np.ndarray
    """(rows, slips)"""
    sizes: np.ndarray
    """How many slips each row makes."""


@lru_cache(maxsize=64)
def _rows_of(table: SlipTable) -> _Rows:
    known = forms.unpacked(table.fingerprints, len(table.combinations))
    makes = np.zeros((len(known), len(table.slips)), dtype=bool)
    for row, slips in enumerate(table.combinations):
        makes[row, slips] = True
    causes = [Cause.parse(text) for text in table.slips]
    return _Rows(causes, known, (known == known[0]).all(axis=2), makes, makes.sum(axis=1))


class _Comparison:
    """Rows are combinations of slips. Columns are the parts of the results, input by input."""

    def __init__(
        self,
        table: SlipTable,
        results: Sequence[CaseResult],
        tolerance: float,
        special: Collection[str],
    ) -> None:
        self.table = table
        self.causes, self.known, gives_right, self.makes, self.sizes = _rows_of(table)
        prints = [forms.fingerprints(result.outcome, result.expected) for result in results]
        widths, got = [len(each) for each in prints], np.concatenate(prints)
        self.starts = np.cumsum([0, *widths[:-1]])
        form, sums, slack = got[:, 0], got[:, 1:3], got[:, 3]

        near = (
            np.abs(self.known[..., 1:] - sums).max(axis=2) <= SHARE_OF_TOLERANCE * tolerance * slack
        )
        # Where a row gives the right result, the judge's own comparison decides.
        self.right = np.concatenate([_right_parts(result, tolerance) for result in results])
        self.hits = np.where(gives_right, self.right, near & (self.known[..., 0] == form))

        self.breaks = form == forms.BREAKDOWN
        self.telling = (form > 0) | (form < forms.CRASH)
        self.ordinary = np.repeat(
            [not (r.case.edge or r.case.label in special) for r in results], widths
        )
        parts = [part for r in results for _, part, _ in paired_parts(r.expected, r.expected)]
        all_zeros = (form > 0) & ~sums.any(axis=1)
        self.weights = np.where(list(map(_is_single, parts)), WEIGHT_OF_A_NUMBER, 1) * ~all_zeros

    def by_input(self, columns: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(columns, self.starts, axis=-1)

    def rows_with(self, causes: set[Cause]) -> np.ndarray:
        return self.makes @ np.array([cause in causes for cause in self.causes])

    def best_row(self, excluded: np.ndarray | bool = False) -> int:
        """The one that matches most, and of those the shortest. Errors tell least."""
        worth = np.where(self.telling | self.breaks, 1, 0.2)
        return int(np.argmax(np.where(excluded, -1, self.hits @ worth - 0.03 * self.sizes)))

    def is_certain(self, slip: int, best: int) -> bool:
        """Whether the results speak for this slip, and for no equally short row without it."""
        hits = self.hits[best]
        rivals = ~self.rows_with({self.causes[slip]}) & (self.sizes <= self.sizes[best])
        leads = hits & ~self.hits[rivals]
        if not (self.telling.any() and leads.any(axis=1).all()):
            return False  # An answer that fails everywhere, without a number, could be anything.
        return bool(hits.all()) or self._stands_alone(slip, best, leads)

    def _stands_alone(self, slip: int, best: int, leads: np.ndarray) -> bool:
        """Whether a slip is certain although the answer also makes some unknown mistake."""
        without = self.table.combinations.index(
            [i for i in self.table.combinations[best] if i != slip]
        )
        shows = (self.known[best] != self.known[without]).any(axis=1)
        missed = ~self.hits[best] & self.telling
        doubts = shows & missed & self.ordinary
        if (doubts & self.right).any():
            return False
        should_break = self.known[best, :, 0] == forms.BREAKDOWN
        if (self.breaks == should_break).all() and should_break[shows].all():
            return True  # It only ever gives NaN, and the answer does so in just those places.
        evidence = leads & self.telling & self.ordinary
        witnesses = self.by_input(evidence * self.weights).sum(axis=1).min()
        needed = max(WITNESSES * missed.any(), WITNESSES_PER_DOUBT * self.by_input(doubts).sum())
        return bool(witnesses > 0 and witnesses >= needed)


def _right_parts(result: CaseResult, tolerance: float) -> list[bool]:
    count = len(paired_parts(result.expected, result.expected))
    parts = paired_parts(result.expected, result.outcome.value)
    if result.passed or not result.returned or len(parts) != count:
        return [result.passed] * count
    return [agree(wanted, without_stray_axes(wanted, got), tolerance) for _, wanted, got in parts]


def _is_single(part: object) -> bool:
    return not isinstance(part, np.ndarray | list | dict) or len(part) < 2
