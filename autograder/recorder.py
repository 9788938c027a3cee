"""Run an exercise's solution and known mistakes on its cases, and keep the results as data."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from autograder import probes
from autograder.slip_table import slip_table, table_digest
from autograder.slips import Slips
from autograder.specification import Case, Cases, Exercise, Rng, errors_located
from rlutils.checks.attempts import Kind, Outcome, attempt
from rlutils.checks.comparing import agree, as_numbers
from rlutils.checks.plain import count_numbers, to_plain
from rlutils.checks.recordings import (
    Probe,
    Purpose,
    RecordedCase,
    RecordedMistake,
    Recording,
    SlipTable,
)
from rlutils.checks.results import measured
from rlutils.checks.trials import Answer, Arguments
from rlutils.errors import CourseError

MAX_NUMBERS_IN_A_STEP = 64


@cache
def visible_recording(exercise: Exercise) -> Recording:
    """What students have received. Mistakes are named by it alone, in feedback too."""
    return stored_recording(exercise) or fresh_recording(exercise)


def stored_recording(exercise: Exercise) -> Recording | None:
    path = exercise.recording_path
    return Recording.loads(path.read_bytes()) if path.is_file() else None


@cache
def fresh_recording(exercise: Exercise) -> Recording:
    """The visible recording that the specification gives as it stands."""
    drawn = _draw(exercise, exercise.cases, seed=0, draws=[0])
    cases = [_worked(exercise, _record_case(exercise, case)) for case in drawn]

    def outcomes(answer: Answer) -> list[Outcome]:
        return [_outcome(exercise, answer, case.arguments) for case in cases]

    mistakes = [
        RecordedMistake(mistake.name, mistake.message, outcomes(mistake.answer))
        for mistake in exercise.whole_mistakes
        if mistake.message
    ]
    found = _probes(exercise, cases)
    table = _table(exercise, [probe.case for probe in found if probe.catalogued])
    return replace(
        _recording(exercise, cases),
        mistakes=mistakes,
        probes=found,
        table=table,
        symptoms=exercise.symptoms,
        bug=outcomes(exercise.faulty) if exercise.faulty else [],
    )


@lru_cache(maxsize=256)
def hidden_recording(exercise: Exercise, secret: int) -> Recording:
    """What marks are given on."""
    drawn = _draw(exercise, exercise.cases, secret, range(1, exercise.draws + 1))
    return _recording(exercise, [_record_case(exercise, case) for case in drawn])


def _draw(
    exercise: Exercise, cases: Callable[[Rng], Cases], seed: int, draws: Iterable[int]
) -> list[Case]:
    name = zlib.crc32(exercise.name.encode())
    generators = (np.random.default_rng([name, draw, seed]) for draw in draws)
    with errors_located():
        return [case for rng in generators for case in cases(rng)]


def _outcome(exercise: Exercise, answer: Answer, arguments: Arguments) -> Outcome:
    trial = exercise.trial()
    outcome = measured(trial, arguments, attempt(answer, trial, arguments))
    return Outcome(outcome.kind, outcome.value)


def _recording(exercise: Exercise, cases: list[RecordedCase]) -> Recording:
    trial = f"{exercise.trial.__module__}:{exercise.trial.__qualname__}"
    return Recording(exercise.name, trial, exercise.tolerance, cases, draws=exercise.draws)


def _record_case(exercise: Exercise, case: Case | RecordedCase) -> RecordedCase:
    outcome = _outcome(exercise, exercise.reference, case.arguments)
    if outcome.kind is not Kind.RETURNED:
        raise CourseError(
            f"{exercise.notebook}: the solution in the cell that defines `{exercise.name}` fails "
            f"the case {case.label!r}. {outcome.value}"
        )
    others = list(exercise.tie_breaks(*case.arguments.values())) if exercise.tie_breaks else []
    accepted = [outcome.value, *map(to_plain, others if len(others) > 1 else [])]
    return RecordedCase(case.label, case.edge, case.arguments, accepted)


def _worked(exercise: Exercise, case: RecordedCase) -> RecordedCase:
    """With the quantities that the model shows, where they are few enough to read."""
    if exercise.model is None:
        return case
    slips = Slips()
    attempt(partial(exercise.model, slips), exercise.trial(), case.arguments)
    steps = {label: _joined(list(map(_plain_step, shown))) for label, shown in slips.shown.items()}
    small = {k: v for k, v in steps.items() if count_numbers(v) <= MAX_NUMBERS_IN_A_STEP}
    return replace(case, steps=small)


def _plain_step(value: Any) -> Any:
    return to_plain(value.detach() if hasattr(value, "detach") else value)


def _joined(values: list[Any]) -> Any:
    """A quantity that is shown inside a loop has one row for each pass."""
    if len(values) == 1:
        return values[0]
    return values if (numbers := as_numbers(values)) is None else numbers


def _probes(exercise: Exercise, cases: list[RecordedCase]) -> list[Probe]:
    def record(case: RecordedCase, arguments: Arguments) -> RecordedCase | None:
        try:
            varied = _record_case(exercise, replace(case, arguments=arguments))
        except CourseError:
            return None
        return varied if _is_finite(varied.accepted) else None

    def record_worked(case: RecordedCase, arguments: Arguments) -> RecordedCase | None:
        repeat = record(case, arguments)
        same = repeat and agree(case.accepted, repeat.accepted, exercise.tolerance)
        return replace(repeat, steps=case.steps) if repeat and same else None

    repeats = probes.repeats(cases, record_worked) if exercise.repeats else []
    own = _draw(exercise, exercise.own_probes, seed=0, draws=[0]) if exercise.own_probes else []
    # Hidden cases never use draw 0, so these give none of them away.
    others = [c for seed in (1, 2, 3) for c in _draw(exercise, exercise.cases, seed, draws=[0])]
    return [
        *repeats,
        *(Probe(Purpose.OWN, _worked(exercise, _record_case(exercise, case))) for case in own),
        *probes.variations(repeats, others, record),
    ]


def _is_finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) or value is None or bool(np.isfinite(value).all())


def _table(exercise: Exercise, cases: list[RecordedCase]) -> SlipTable | None:
    """A table takes seconds to compute, so the stored one serves while its sources are the same."""
    if not any(mistake.message for mistake in exercise.slip_mistakes):
        return None
    stored = stored_recording(exercise)
    if stored and stored.table and stored.table.digest == table_digest(exercise):
        return stored.table
    return slip_table(exercise, cases)
