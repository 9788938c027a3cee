"""The language of specifications: an exercise's cases, known mistakes and other right answers."""

import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from autograder.definitions import definitions_behind, load_answer
from autograder.paths import master_path, notebook_names, topic
from rlutils.checks.comparing import DEFAULT_TOLERANCE
from rlutils.checks.plain import to_plain
from rlutils.checks.trials import Answer, Trial
from rlutils.errors import CourseError

Array = np.ndarray
Rng = np.random.Generator


class Case:
    """Random arguments for one call, in the order of the signature. Students see the label."""

    edge = False

    def __init__(self, label: str, /, **arguments: Any) -> None:
        self.label = label
        self.arguments = to_plain(arguments)


class Edge(Case):
    """A case that is fixed, or that a lazy answer could pass. Alone, it earns no marks."""

    edge = True


Cases = Iterable[Case]


@dataclass(frozen=True)
class Mistake:
    name: str
    message: str
    answer: Answer


@dataclass(eq=False)
class Exercise:
    name: str
    notebook: str
    cases: Callable[[Rng], Cases]
    trial: type[Trial]
    tolerance: float
    draws: int
    mistakes: list[Mistake] = field(default_factory=list)
    variants: list[Answer] = field(default_factory=list)
    tie_breaks: Callable[..., Iterable[Any]] | None = None
    equivalent_mutants: dict[str, str] = field(default_factory=dict)

    def mistake(self, name: str, message: str) -> Callable[[Answer], None]:
        """Catalogue a wrong answer. `message` is what its author is told."""
        return lambda answer: self.mistakes.append(Mistake(name, message, answer))

    def variant(self, answer: Answer) -> None:
        """Catalogue a right answer that is written differently from the master's."""
        self.variants.append(answer)

    def also_accepts(self, results: Callable[..., Iterable[Any]]) -> None:
        """Register a function of the arguments that yields the result of every tie-break."""
        self.tie_breaks = results

    def equivalent(self, mutant: str, reason: str) -> None:
        """Declare that a mutant, named as `rlcourse prove` prints it, is a right answer."""
        self.equivalent_mutants[mutant] = reason

    @cached_property
    def reference_sources(self) -> list[str]:
        # A master is valid Python as it stands, so loading a solution needs no notebook library.
        return definitions_behind(master_path(self.notebook), [self.name])

    @property
    def solution(self) -> str:
        """The source of the function in the master."""
        return next(s for s in self.reference_sources if s.startswith(f"def {self.name}("))

    @cached_property
    def reference(self) -> Answer:
        """The solution in the master."""
        return load_answer(self.name, self.reference_sources)


def exercise(
    trial: type[Trial] = Trial, *, tolerance: float = DEFAULT_TOLERANCE, draws: int = 3
) -> Callable[[Callable[[Rng], Cases]], Exercise]:
    """Turn a generator of cases into the specification of the function of the same name.

    Students see one draw of the cases. The grader makes `draws` others from the course's secret.
    """

    def specify(cases: Callable[[Rng], Cases]) -> Exercise:
        (notebook,) = notebook_names([cases.__module__.rpartition(".")[2]])
        return Exercise(cases.__name__, notebook, cases, trial, tolerance, draws)

    return specify


def specifications(notebook: str) -> dict[str, Exercise]:
    name = f"autograder.exercises.{topic(notebook)}"
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        wanted = name.replace(".", "/")
        raise CourseError(f"{notebook} has no specification: write {wanted}.py.") from None
    return {item.name: item for item in vars(module).values() if isinstance(item, Exercise)}
