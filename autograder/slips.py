"""Slips: independent departures from a solution, any number of which an answer can make at once."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from autograder.definitions import globals_read
from rlutils.checks.causes import Cause

Value = TypeVar("Value")


class Slip(NamedTuple):
    name: str
    form: int = 0
    """Tells apart the ways in which one slip can be made."""


class Slips:
    """The first argument of a model: it decides which slips this run makes."""

    def __init__(self, *made: Slip) -> None:
        self.made = made
        self.met: dict[Slip, None] = {}
        self.shown: dict[str, list[Any]] = {}

    def __call__(self, name: str, form: int = 0) -> bool:
        """Whether to make this slip."""
        slip = Slip(name, form)
        self.met[slip] = None
        return slip in self.made

    def choose(self, right: Any, *wrong: tuple[str, Any]) -> Any:
        """The right value, or that of one of several slips that exclude each other."""
        forms: dict[str, int] = {}
        for name, value in wrong:
            forms[name] = forms.get(name, -1) + 1
            if self(name, forms[name]):
                return value
        return right

    def show(self, label: str, value: Value) -> Value:
        """Pass `value` through, and make it a step of the worked example."""
        if not self.made:
            self.shown.setdefault(label, []).append(getattr(value, "copy", lambda: value)())
        return value


@dataclass(frozen=True)
class Slipped:
    """The answer that a model gives with these slips."""

    model: Callable[..., Any]
    made: tuple[Slip, ...] = ()

    def __call__(self, *arguments: Any) -> Any:
        return self.model(Slips(*self.made), *arguments)


def messages_of(model: Callable[..., Any]) -> dict[str, str]:
    """The lines "name: message" in the docstrings of a model, and of the helpers that it calls."""
    messages: dict[str, str] = {}
    for name in sorted(globals_read(inspect.getsource(model))):
        helper = model.__globals__.get(name)
        if inspect.isfunction(helper) and "slip" in inspect.signature(helper).parameters:
            messages |= messages_of(helper)
    # An indented line continues the one above.
    for line in re.sub(r"\n +", " ", inspect.getdoc(model) or "").splitlines():
        name, message = Cause.parse(line)
        messages |= {name: message} if message else {}
    return messages
