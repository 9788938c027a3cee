"""An exercise as data: its cases, their right results, and what each known mistake gives."""

import pkgutil
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from rlutils.checks import plain
from rlutils.checks.attempts import Kind, Outcome
from rlutils.checks.trials import Arguments, Trial
from rlutils.errors import CourseError

RECORDED = Path(__file__).parent / "recorded"


@dataclass(frozen=True)
class RecordedCase:
    label: str
    edge: bool
    arguments: Arguments
    accepted: list[Any]
    """The right results: more than one where a tie may be broken in several ways."""
    steps: dict[str, Any] = field(default_factory=dict)
    """The quantities on the way to the result, under their names in the exercise."""


class Purpose(StrEnum):
    REPEAT = "repeat"
    """A case again, with floats for integers."""
    OWN = "own"
    """An input that the specification adds."""
    CHANGED = "changed"
    """A repeat with one argument drawn again."""
    DOUBLED = "doubled"
    """A repeat with one argument doubled."""
    UNIT = "unit"
    """A repeat with one argument all 0, or all 0 but for a single 1."""


@dataclass(frozen=True)
class Probe:
    """An input that only a failing answer is run on. It finds causes, and decides no mark."""

    purpose: Purpose
    case: RecordedCase
    origin: int = -1
    """The index of the case that it derives from. Repeats come first, in the cases' order."""
    argument: str = ""

    @property
    def catalogued(self) -> bool:
        """Whether the table of slips holds results for it."""
        return self.purpose in (Purpose.REPEAT, Purpose.OWN)


@dataclass(frozen=True)
class RecordedMistake:
    name: str
    message: str
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Symptom:
    """A mistake that is known by the labels of the probes on which it shows."""

    text: str
    fails: list[str]
    passes: str
    """The label of a probe that must be right, or nothing if all the others must."""


@dataclass(frozen=True)
class SlipTable:
    """What each combination of known slips gives on the catalogued probes."""

    slips: list[str]
    """Each is "name: message". A slip that has several forms is listed for each."""
    combinations: list[list[int]]
    """Indices into `slips`, shortest first. The first is empty: the right answer."""
    fingerprints: str
    digest: str
    """Of all that the table was computed from."""

    def __hash__(self) -> int:
        return hash(self.fingerprints)


@dataclass(frozen=True)
class Recording:
    name: str
    trial: str
    tolerance: float
    cases: list[RecordedCase]
    mistakes: list[RecordedMistake] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    table: SlipTable | None = None
    symptoms: list[Symptom] = field(default_factory=list)
    draws: int = 1
    """How many times as many cases the grader runs."""
    bug: list[Outcome] = field(default_factory=list)
    """In a bug hunt, what the code gives on each case before it is repaired."""

    def dumps(self) -> bytes:
        return plain.dumps(asdict(self)) + b"\n"

    @classmethod
    def loads(cls, encoded: bytes) -> "Recording":
        fields = plain.loads(encoded)
        fields["cases"] = [RecordedCase(**case) for case in fields["cases"]]
        for mistake in fields["mistakes"]:
            mistake["outcomes"] = _outcomes(mistake["outcomes"])
        fields["bug"] = _outcomes(fields.get("bug", []))
        fields["mistakes"] = [RecordedMistake(**mistake) for mistake in fields["mistakes"]]
        fields["probes"] = [
            Probe(Purpose(p["purpose"]), RecordedCase(**p["case"]), p["origin"], p["argument"])
            for p in fields.get("probes", [])
        ]
        fields["symptoms"] = [Symptom(**each) for each in fields.get("symptoms", [])]
        if fields.get("table"):
            fields["table"] = SlipTable(**fields["table"])
        return cls(**fields)


def _outcomes(stored: list[Any]) -> list[Outcome]:
    return [Outcome(Kind(kind), value) for kind, value, *_ in stored]


@cache
def trial_named(name: str) -> Trial:
    return pkgutil.resolve_name(name)()


def recorded_exercises() -> dict[str, list[str]]:
    """The names of the graded exercises, by notebook."""
    exercises: dict[str, list[str]] = {}
    for path in sorted(RECORDED.glob("*/*.json")):
        exercises.setdefault(path.parent.name, []).append(path.stem)
    return exercises


def recording_path(notebook: str, name: str, *, bug_hunt: bool = False) -> Path:
    folder = RECORDED / notebook
    return (folder / "bug_hunts" if bug_hunt else folder) / f"{name}.json"


def load_recording(name: str) -> Recording:
    return Recording.loads(_path_of(name).read_bytes())


def notebook_of(name: str) -> str:
    return _path_of(name).relative_to(RECORDED).parts[0]


def _path_of(name: str) -> Path:
    if isinstance(name, str) and name in _paths():
        return _paths()[name]
    raise CourseError(f'No exercise is called {name!r}. Give its name in quotes: check("softmax").')


@cache
def _paths() -> dict[str, Path]:
    return {path.stem: path for path in RECORDED.rglob("*.json")}
