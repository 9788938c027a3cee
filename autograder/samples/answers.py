"""Turn an exercise's catalogue into code that could stand in a student's answer cell."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from functools import cache, partial
from typing import Any

from autograder.assignments import without_markers
from autograder.definitions import with_helpers
from autograder.slips import Slip, Slipped
from autograder.specification import Exercise, specifications
from rlutils.checks.trials import Answer


def solution_source(exercise: Exercise) -> str:
    return without_markers(exercise.solution)


@cache
def catalogued_source(exercise: Exercise, answer: Answer) -> str | None:
    """Stand-alone code for a mistake or variant. None for a lambda, a closure or a `partial`."""
    function, made = (answer.model, answer.made) if isinstance(answer, Slipped) else (answer, ())
    if not inspect.isfunction(function) or function.__closure__ or function.__name__ == "<lambda>":
        return None
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    definition.name = exercise.name
    parts = with_helpers(ast.unparse(definition), function.__globals__, partial(_plain, made=made))
    source = "\n\n\n".join(part for part in parts if not part.startswith("import numpy"))
    for name in sorted(set(re.findall(r"\b(\w+)_draft\b", source))):
        solution = specifications(exercise.notebook)[name].solution
        source = f"{_plain(solution, {}).replace(name, f'{name}_draft', 1)}\n\n\n{source}"
    return source


def _plain(source: str, namespace: dict[str, Any], made: tuple[Slip, ...] = ()) -> str:
    return ast.unparse(_Plain(namespace, made).visit(ast.parse(source)))


class _Plain(ast.NodeTransformer):
    """Removes annotations and decorators, and writes out the slips that are made."""

    def __init__(self, namespace: dict[str, Any], made: tuple[Slip, ...]) -> None:
        self._namespace = namespace
        self._made = made

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.decorator_list = None, []
        if any(each.arg == "slip" for each in node.args.args) and ast.get_docstring(node):
            del node.body[0]
        node.args.args = [each for each in node.args.args if each.arg != "slip"]
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and self.visit(ast.Assign([node.target], node.value, lineno=node.lineno))

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        self.generic_visit(node)
        return None if ast.unparse(node.targets[0]) == ast.unparse(node.value) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "reference" and isinstance(node.value, ast.Name):
            return ast.Name(f"{node.value.id}_draft")
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match ast.unparse(node.func), node.args:
            case "slip", [name, *form]:
                key = self._value(name), self._value(form[0]) if form else 0
                return ast.Constant(key in self._made)
            case "slip.show", [_, value]:
                return self.visit(value)
            case "slip.choose", [right, *wrong]:
                return self.visit(self._chosen(right, wrong))
        node.args = [each for each in node.args if ast.unparse(each) != "slip"]
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if ast.unparse(node).startswith("slip.show(") else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        if isinstance(node.test, ast.Constant):
            return node.body if node.test.value else node.orelse
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.test, ast.Constant):
            return node.body if node.test.value else node.orelse
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.For | ast.While | ast.If) and not node.body:
            node.body = [ast.Pass()]
        return node

    def _chosen(self, right: ast.expr, wrong: list[ast.expr]) -> ast.expr:
        forms = Counter[str]()
        for pair in wrong:
            assert isinstance(pair, ast.Tuple)
            name = self._value(pair.elts[0])
            if (name, forms[name]) in self._made:
                return pair.elts[1]
            forms[name] += 1
        return right

    def _value(self, node: ast.expr) -> Any:
        """A slip's name or form: a literal, or a constant of the specification."""
        return self._namespace[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)
