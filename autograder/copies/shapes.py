"""What is left of an answer when all that a copier would change is taken away."""

import ast
import html
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from autograder.names import words

_CODE_RUN, _PROSE_RUN = 4, 2
_MOST_TOKENS = 3000
_VARIABLE = "$"
_FORMULA = re.compile(r"<math\b.*?</math>", re.S)
_TAG = re.compile(r"<[^<>]*>")
_GRADERS_NOTE = re.compile(r"<p>\[[^\[\]<]*\]</p>")
_NOISE = (ast.expr_context, ast.Import, ast.ImportFrom, ast.Pass, ast.Assert)


@dataclass(frozen=True)
class Shape:
    tokens: tuple[str, ...]
    """Equal for two answers that differ only in names, comments and layout."""
    fragments: frozenset[str]
    """The runs of a few tokens. Most of them survive a small edit."""
    names: tuple[str, ...] = field(default=(), compare=False)
    """Those that the author chose, in order of appearance."""
    statements: int = 0


def prose_shape(answer_html: str, given: Collection[str] = ()) -> Shape:
    """A formula counts as one word, since right ones are alike. `given` fragments do not count."""
    text = _FORMULA.sub(lambda found: f" {''.join(_words_in(found[0]))} ", answer_html)
    tokens = tuple(_words_in(_GRADERS_NOTE.sub("", text))[:_MOST_TOKENS])
    return Shape(tokens, frozenset(f for f in _runs(tokens, _PROSE_RUN) if f not in given))


def code_shape(source: str, exercise: str, given: Collection[str] = ()) -> Shape:
    """`given` holds the `identity` of each top-level statement that is not part of the answer."""
    try:
        own = [each for each in statements_of(source) if _is_own(each, exercise, given)]
        return _Walk(own, exercise).shape()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _shape_of_broken(source)


def statements_of(source: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source).body


def identity(statement: ast.stmt) -> str:
    return statement.name if isinstance(statement, ast.FunctionDef) else ast.dump(statement)


def _is_own(statement: ast.stmt, exercise: str, given: Collection[str]) -> bool:
    return (name := identity(statement)) == exercise or name not in given


class _Walk:
    def __init__(self, statements: Sequence[ast.stmt], exercise: str) -> None:
        self._tokens: list[str] = []
        self._bound: set[str] = set()
        self._parameters: dict[str, str] = {}
        self._statements = 0
        for statement in statements:
            if isinstance(statement, ast.FunctionDef) and statement.name == exercise:
                arguments = enumerate(statement.args.args)
                self._parameters |= {each.arg: f"parameter{at}" for at, each in arguments}
                self._visit_all(statement.body)
            else:
                self._visit(statement)

    def shape(self) -> Shape:
        numbers: dict[str, int] = {}
        exact, loose = [], []
        for token in self._tokens[:_MOST_TOKENS]:
            name = token[1:] if token.startswith(_VARIABLE) else ""
            if name in self._bound and name not in self._parameters:
                exact.append(f"{_VARIABLE}{numbers.setdefault(name, len(numbers))}")
                loose.append(_VARIABLE)
            else:
                exact.append(self._parameters.get(name, name or token))
                loose.append(exact[-1])
        fragments = frozenset(_runs(loose, _CODE_RUN))
        return Shape(tuple(exact), fragments, tuple(numbers), self._statements)

    def _visit_all(self, nodes: Sequence[ast.AST]) -> None:
        for node in nodes:
            self._visit(node)

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, _NOISE) or _is_remark(node):
            return
        if isinstance(node, ast.stmt):
            self._statements += 1
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                self._tokens.append(_VARIABLE + name)
            case ast.Name(id=name) | ast.arg(arg=name):
                self._bind(name)
            case ast.FunctionDef(name=name):
                self._bind(name)
                self._visit_all([*node.args.args, *node.body])
            case ast.ClassDef(name=name):
                self._bind(name)
                self._visit_all(node.body)
            case ast.AnnAssign(value=ast.expr() as value):
                self._tokens.append("Assign")
                self._visit_all([node.target, value])
            case ast.Constant(value=constant):
                self._tokens.append(repr(constant).removesuffix(".0"))
            case ast.Attribute(value=ast.Name(id="np" | "numpy"), attr=name):
                self._tokens.append(f"np.{name}")
            case ast.Attribute(attr=name):
                # The attributes of the student's own class are names like any other.
                if isinstance(node.ctx, ast.Store):
                    self._bound.add(f".{name}")
                self._tokens.append(f"{_VARIABLE}.{name}")
                self._visit(node.value)
            case ast.BinOp():
                self._visit_all([node.op, node.left, node.right])
            case _:
                self._tokens.append(type(node).__name__)
                self._visit_all(list(ast.iter_child_nodes(node)))

    def _bind(self, name: str) -> None:
        self._bound.add(name)
        self._tokens.append(_VARIABLE + name)


def _is_remark(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
    return False


def _shape_of_broken(source: str) -> Shape:
    """Code that does not parse is compared as text, without its signature and remarks."""
    code = re.sub(r'(?s:""".*?""")|#.*|^def .*', "", source, flags=re.M)
    tokens = tuple(re.findall(r"\w+|[-+*/@=<>\[]", code)[:_MOST_TOKENS])
    lines = sum(bool(line.strip()) for line in code.splitlines())
    return Shape(tokens, frozenset(_runs(tokens, _CODE_RUN)), statements=lines)


def _words_in(markup: str) -> list[str]:
    return words(html.unescape(_TAG.sub(" ", markup)))


def _runs(tokens: Sequence[str], length: int) -> Iterator[str]:
    return map(" ".join, zip(*(tokens[start:] for start in range(length)), strict=False))
