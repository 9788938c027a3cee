"""Turn an exercise's catalogue into code that could stand in a student's answer cell."""

import ast
import inspect
import textwrap
from functools import cache
from pathlib import Path

from autograder.assignments import without_markers
from autograder.definitions import definitions_behind, globals_read
from autograder.specification import Exercise
from rlutils.checks.trials import Answer


def solution_source(exercise: Exercise) -> str:
    return without_markers(exercise.solution)


@cache
def catalogued_source(exercise: Exercise, answer: Answer) -> str | None:
    """Stand-alone code for a mistake or variant, or None if it leans on the specification."""
    if not inspect.isfunction(answer) or answer.__closure__ or answer.__name__ == "<lambda>":
        return None
    draft = f"{exercise.name}_draft"
    function = _plain(textwrap.dedent(inspect.getsource(answer)), exercise.name)
    function = function.replace(f"{exercise.name}.reference", draft)
    reads = globals_read(function) - {exercise.name, "np"}
    helpers = [_plain(s) for s in definitions_behind(Path(inspect.getfile(answer)), reads)]
    helpers = [h for h in helpers if not h.startswith(("from autograder", "import numpy"))]
    source = "\n\n\n".join([*helpers, function]).replace(f"{exercise.name}.reference", draft)
    if draft in source:
        source = f"{_plain(exercise.solution, draft)}\n\n\n{source}"
    return None if "@exercise" in source else source


def _plain(source: str, name: str | None = None) -> str:
    """Without annotations; if a `name` is given, the function is renamed and undecorated."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    if name and isinstance(function := tree.body[0], ast.FunctionDef):
        function.name, function.decorator_list = name, []
    return ast.unparse(tree)
