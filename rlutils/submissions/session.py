"""Run a notebook's statements in order, and judge each answer at its checks and at the end.

When a statement or an answer brings the child down, a new one starts from the top without it.
"""

import itertools
import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from rlutils.checks import limits
from rlutils.checks.attempts import Kind, Outcome
from rlutils.checks.judging import Verdict, judge
from rlutils.checks.recordings import Recording, trial_named
from rlutils.checks.trials import Arguments
from rlutils.checks.trials.tensors import TorchTrial
from rlutils.submissions.differences import (
    exhausts_the_process,
    may_differ_in_jupyter,
    no_room,
    require_room,
)
from rlutils.submissions.process import Launcher, Lost, Process, supervised
from rlutils.submissions.program import Program
from rlutils.submissions.statements import Role
from rlutils.submissions.watchdog import Allowance

NOTEBOOK_SECONDS = 600
MOST_CHILDREN = 60
# These four are multiples of `limits.STEP_SECONDS`.
WHILE_COMPILING = 6
"""For an import, and for code that may wait for Numba."""
FOR_ALL_STATEMENTS = 3
ONCE_THAT_IS_SPENT = 0.1
IN_A_HURRY = 0.2
_MOST_CHECKS_IN_A_STATEMENT = 20
_SLOW = "it took too long"


class Moment(NamedTuple):
    statement: int
    check: int = 0
    """Counts the checks that happen within the statement."""


@dataclass(eq=False)
class Run:
    """One way of running the notebook, and what came of it."""

    statements: Sequence[int]
    recordings: Mapping[str, Recording]
    strict: bool = False
    """An error ends its cell, as in IPython. Otherwise the statements below it run too."""
    only_at: Mapping[str, Moment] = field(default_factory=dict)
    hurried: Collection[str] = ()
    """Answers that are stopped early, since their stop in this run cannot cost a mark."""
    verdicts: dict[str, dict[Moment, Verdict]] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    """What statements raised, in the child's words."""
    gaps: dict[int, str] = field(default_factory=dict)
    """Statements that may not have done what they did in Jupyter, and why."""
    went_past_an_error: bool = False
    finished: bool = False

    def passed(self, name: str) -> bool:
        return any(verdict.passed for verdict in self.verdicts.get(name, {}).values())

    def is_settled(self, name: str) -> bool:
        return self.passed(name) or (name in self.only_at and name in self.verdicts)

    @property
    def is_over(self) -> bool:
        return self.finished or all(map(self.is_settled, self.recordings))


class Session:
    """Remembers, from one run of a notebook to the next, which statements ran away."""

    def __init__(self, program: Program, launch: Launcher, export: bool = False) -> None:
        self.program = program
        self.end = Moment(len(program.statements))
        self.exported: dict[str, Outcome] = {}
        """With `export`, each answer as it was when it passed, pickled."""
        self._launch, self._export = launch, export
        self._runaways: dict[int, str] = {}
        self._completed: set[int] = set()
        self._retried: set[Hashable] = set()
        self._children = 0
        self._in_all = Allowance(NOTEBOOK_SECONDS, "The notebook took too long in all.")
        self._on_statements = Allowance(math.inf, "")

    def play(self, run: Run) -> Run:
        code = "\n".join(self.program.statements[at].code for at in run.statements)
        if any(isinstance(trial_named(each.trial), TorchTrial) for each in run.recordings.values()):
            code += "\nimport torch"  # The trial does, whatever the notebook says.
        while not run.is_over and self._children < MOST_CHILDREN and not self._in_all.used_up:
            self._children += 1
            with suppress(Lost), supervised(self._launch, code) as process:
                self._from_the_top(run, process)
        outcomes = (o for by in run.verdicts.values() for v in by.values() for o in v.outcomes)
        require_room([*run.errors.values(), *(o.value for o in outcomes if o.kind is Kind.RAISED)])
        return run

    def _from_the_top(self, run: Run, process: Process) -> None:
        program = self.program
        request = "start", dict(program.files), program.code_cells
        started = process.ask(request, self._allowance(WHILE_COMPILING), self._in_all)
        if started.kind is not Kind.RETURNED:
            raise no_room(started.value)
        failed_cells = {program.cell_of[at] for at, s in enumerate(program.statements) if s.error}
        for at in run.statements:
            statement, cell = program.statements[at], program.cell_of[at]
            if cell in failed_cells and statement.code:
                if run.strict:
                    continue
                run.went_past_an_error = True
            self._step(run, process, at)
            if at in run.errors and at not in run.gaps:
                failed_cells.add(cell)
            for name in self._checks.get(at, ()):
                self._judge(run, process, name, Moment(at, _MOST_CHECKS_IN_A_STATEMENT))
            if run.is_over:
                return
        for name in run.recordings:
            self._judge(run, process, name, self.end)
        run.finished = True

    def _step(self, run: Run, process: Process, at: int) -> None:
        """Run a statement, if it can be run, and note what went wrong."""
        statement = self.program.statements[at]
        if doubt := self._runaways.get(at) or statement.doubt:
            run.gaps[at] = doubt
        if not statement.code or statement.role is Role.CHECK or at in self._runaways:
            return
        outcome = self._execute(run, process, at)
        if outcome.kind is Kind.RETURNED:
            return
        run.errors[at] = outcome.value
        located = outcome._replace(line=statement.code)
        if statement.opaque or may_differ_in_jupyter(located) or exhausts_the_process(outcome):
            run.gaps[at] = outcome.value

    @cached_property
    def _checks(self) -> dict[int, list[str]]:
        """What to judge after each statement. An answer whose check is gone is judged as if not."""
        statements = self.program.statements
        checks = {at: [each.checks] for at, each in enumerate(statements) if each.checks}
        for name in self.program.exercises:
            if not any(each.checks == name for each in statements):
                for at in self.program.in_place_of_checks(name):
                    checks.setdefault(at, []).append(name)
        return checks

    def _execute(self, run: Run, process: Process, at: int) -> Outcome:
        cell, code = self.program.cell_of[at], self.program.statements[at].code
        ends_cell = self.program.cell_of[at + 1 : at + 2] != [cell]
        allowances = self._allowance(self._patience(at)), self._on_statements, self._in_all
        request: tuple[object, ...] = "run", code, cell + 1, ends_cell
        for checks in itertools.count():
            try:
                outcome = process.ask(request, *allowances)
            except Lost as stop:
                if not self._deserves_another_try(process, at):
                    self._runaways[at] = str(stop) if not process.watchdog.out_of_time else _SLOW
                raise
            if outcome.kind is not Kind.OPEN:
                break
            if checks < _MOST_CHECKS_IN_A_STATEMENT:
                self._judge(run, process, outcome.value, Moment(at, checks))
            request = ("resume",)
        self._completed.add(at)
        return outcome

    def _patience(self, at: int) -> float:
        if self.program.statements[at].role is Role.IMPORT:
            return WHILE_COMPILING
        needed = at in self._bearing
        spent = self._on_statements.spent > FOR_ALL_STATEMENTS * limits.STEP_SECONDS
        if spent and not (needed and at in self._completed):
            return ONCE_THAT_IS_SPENT
        return WHILE_COMPILING if needed and self._compiles else 1

    @cached_property
    def _bearing(self) -> set[int]:
        return self.program.bearing_on(self.program.exercises)

    @cached_property
    def _compiles(self) -> bool:
        return self.program.compiles(self.program.exercises)

    def _judge(self, run: Run, process: Process, name: str, moment: Moment) -> None:
        """Run an answer on the recording's inputs. Expected values never leave this process."""
        if name not in run.recordings or not self._is_due(run, name, moment):
            return
        recording = run.recordings[name]
        call = partial(self._call, process, recording, name in run.hurried)
        outcomes = call([case.arguments for case in recording.cases])
        spoilt = any(map(exhausts_the_process, outcomes))
        if not (spoilt and self._deserves_another_try(process, (run, name, moment))):
            outcomes += outcomes[-1:] * (len(recording.cases) - len(outcomes))
            verdict = run.verdicts.setdefault(name, {})[moment] = judge(recording, outcomes)
            if verdict.passed and self._export:
                self.exported[name] = process.ask(("export", name), self._in_all)
            while not spoilt and (probes := verdict.probes_wanted):
                probed = call(probes)
                spoilt = any(map(exhausts_the_process, probed))
                if not spoilt:
                    verdict = run.verdicts[name][moment] = verdict.with_probes(probed)
        if spoilt:
            raise Lost

    def _is_due(self, run: Run, name: str, moment: Moment) -> bool:
        if run.is_settled(name):
            return False
        if name in run.only_at:
            return moment in (run.only_at[name], self.end)
        if not (judged := run.verdicts.get(name)):
            return True
        last = max(judged)
        return moment > last and self._may_change(run, name, last, moment)

    def _may_change(self, run: Run, name: str, since: Moment, until: Moment) -> bool:
        """False only if all that ran in between gave new names to functions, values or modules."""
        statements = [(at, self.program.statements[at]) for at in run.statements]
        earlier = [each for at, each in statements if at <= since.statement]
        between = [each for at, each in statements if since.statement < at <= until.statement]
        if since.check < _MOST_CHECKS_IN_A_STATEMENT or any(each.opaque for each in earlier):
            return True
        used = {name}.union(*(each.reads | each.binds for each in earlier))
        imported = {each.code for each in earlier if each.role is Role.IMPORT}
        return any(
            each.opaque
            or each.changes
            or each.binds & used
            or not (each.quick or each.role is Role.IMPORT)
            for each in between
            if each.code and each.role is not Role.CHECK and each.code not in imported
        )

    def _call(
        self, process: Process, recording: Recording, hurried: bool, cases: list[Arguments]
    ) -> list[Outcome]:
        """An outcome for each case, or fewer if one of them ends the child."""
        patience: float = IN_A_HURRY if hurried else 1
        if self._compiles:
            patience = WHILE_COMPILING
        limit = limits.REQUEST_SECONDS
        for_all_cases = Allowance(limit, f"It was stopped after {limit} s in all.")
        outcomes: list[Outcome] = []
        try:
            for _ in cases:
                request = None if outcomes else ("call", recording.name, recording.trial, cases)
                allowances = self._allowance(patience), for_all_cases, self._in_all
                outcomes.append(process.ask(request, *allowances))
        except Lost as stop:
            if self._in_all.used_up:
                raise
            outcomes.append(Outcome(Kind.STOPPED, str(stop)))
        return outcomes

    def _deserves_another_try(self, process: Process, step: Hashable) -> bool:
        """A crash, or a lack of memory, may be the doing of the machine or of an earlier answer."""
        is_first = step not in self._retried
        self._retried.add(step)
        return is_first and not process.watchdog.out_of_time

    def _allowance(self, patience: float) -> Allowance:
        seconds = patience * limits.STEP_SECONDS
        at_the_limit = f"It was stopped after {seconds:g} s on one input."
        stop = at_the_limit if patience >= 1 else "It takes too long."
        return Allowance(seconds, f"{stop} Is there an endless loop?")
