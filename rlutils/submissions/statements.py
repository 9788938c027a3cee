"""A top-level statement, and the names that it seems to use.

The names are a guess. They say which code to try first, to show, and to be in doubt about.
"""

import ast
import re
import symtable
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from rlutils.checks.notebook_file import bindings, runs_unseen_code
from rlutils.submissions.surroundings import (
    FILES,
    changes_files,
    may_touch_surroundings,
    reads_files,
)

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SLOW = (ast.For, ast.AsyncFor, ast.While, ast.comprehension, ast.Await, ast.Import, ast.ImportFrom)
_OPAQUE_MAGICS = ("%pylab", "%store", "%load ", "%reset")
_CONSTANT = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop)


class Role(Enum):
    FUNCTION = auto()
    """Also one made by `name = lambda ...`."""
    IMPORT = auto()
    CONSTANT = auto()
    CHECK = auto()
    UNPARSED = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Statement:
    source: str
    """As it is shown to a marker."""
    code: str
    """The Python that runs."""
    role: Role
    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    """Names whose items or attributes it assigns, or that it declares global, and `FILES`."""
    calls_on: frozenset[str] = frozenset()
    """Names whose methods it calls for their effect alone, like `table.append(1)`."""
    checks: str = ""
    """The exercise in `check("exercise")`."""
    quick: bool = False
    """It neither loops nor imports, and calls nothing but `print`."""
    outward: bool = False
    """It may use files, or try a library."""
    opaque: bool = False
    """It may bind names that it does not show."""
    error: str = ""
    """Why no Python could parse it."""
    doubt: str = ""
    """Why `code` may not do what the student's Jupyter did."""
    parts: tuple["Statement", ...] = ()
    """For `if ready(...):`, each statement of its body under the same condition."""

    def fits(self, test: Callable[[ast.AST], bool]) -> bool:
        """Apply one of the tests in `surroundings`."""
        if not self.outward:
            return False
        try:
            with warnings.catch_warnings(action="ignore"):
                return test(ast.parse(self.code))
        except UNPARSABLE:
            return False

    @property
    def first_line(self) -> str:
        return self.source.strip().partition("\n")[0][:80]

    def standing_for(self, source: str, doubt: str) -> "Statement":
        return replace(self, source=source.rstrip(), doubt=doubt, parts=())


def statements_of(tree: ast.Module, source: str) -> list[Statement]:
    try:
        return list(_statements(tree.body, source.split("\n")))
    except (RecursionError, ValueError, MemoryError):
        return [undivided(source)]


def undivided(code: str) -> Statement:
    """Code that is too long or too deeply nested to look into. It runs as one."""
    return replace(unparsed(code), code=code, role=Role.OTHER)


def unparsed(source: str, *, error: str = "", doubt: str = "") -> Statement:
    return Statement(
        source.rstrip(),
        code="",
        role=Role.UNPARSED,
        reads=_words(source),
        binds=frozenset(name for name, _ in bindings(source)),
        opaque=runs_unseen_code(source),
        error=error,
        doubt=doubt,
    )


def _statements(body: list[ast.stmt], lines: list[str]) -> Iterator[Statement]:
    shared_lines = {node.lineno for node in body if node.col_offset}
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) > 1:
            # One at a time, so that a library that is missing here takes no other along.
            for alias in list(node.names):
                node.names = [alias]
                yield _analyse(node, ast.unparse(node))
        elif shared_lines & {node.lineno, node.end_lineno}:
            yield _analyse(node, ast.unparse(node))
        elif (magic := _line_or_cell_magic(node)) is None:
            first = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])
            yield _analyse(node, "\n".join(lines[first - 1 : node.end_lineno]))
        elif not magic.startswith("%matplotlib"):  # Nothing is drawn on a screen here.
            yield replace(_analyse(node, ast.unparse(node)), source=magic.rstrip())


def _analyse(node: ast.stmt, code: str) -> Statement:
    reads, binds = _global_names(code)
    changes, calls_on, opaque = set(), set(), False
    for item in ast.walk(node):
        match item:
            case ast.Global(names):
                changes.update(names)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                changes.add(_root(item))
            case ast.Call(ast.Name("setattr"), [target, *_]):
                changes.add(_root(target))
            case ast.AugAssign(ast.Name(name)) if name in binds:
                changes.add(name)
                reads.add(name)
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                calls_on.add(_root(method))
            case ast.alias(name="*") | ast.Call(ast.Name("exec" | "globals")):
                opaque = True
            case ast.Call() if (magic := _magic_text(item)) is not None:
                inner = unparsed(magic)
                reads, binds = reads | inner.reads, binds | inner.binds
                opaque |= inner.opaque or magic.startswith(_OPAQUE_MAGICS)
    if isinstance(node, ast.For):
        reads -= _words(ast.unparse(node.target))
    changes &= reads
    outward = may_touch_surroundings(code)
    if outward and reads_files(node):
        reads.add(FILES)
    if outward and changes_files(node):
        changes.add(FILES)
    checks = _exercise_checked(node)
    return Statement(
        code,
        code,
        Role.CHECK if checks else _role(node),
        frozenset(reads),
        frozenset(binds),
        frozenset(changes),
        frozenset(calls_on & reads),
        checks,
        quick=_is_quick(node),
        outward=outward,
        opaque=opaque and not isinstance(node, _FUNCTIONS),
        parts=tuple(_parts_of_experiment(node)),
    )


def _global_names(code: str) -> tuple[set[str], set[str]]:
    """Those that it reads, within its functions too, and those that it binds."""
    try:
        table = symtable.symtable(code, "<cell>", "exec")
    except SyntaxError:
        guess = unparsed(code)
        return set(guess.reads), set(guess.binds)
    binds = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in table.get_symbols() if s.is_referenced()}
    scopes = table.get_children()
    while scopes:
        scope = scopes.pop()
        reads.update(s.get_name() for s in scope.get_symbols() if s.is_global())
        scopes += scope.get_children()
    return reads, binds


def _role(node: ast.stmt) -> Role:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Assign([ast.Name()], ast.Lambda()):
            return Role.FUNCTION
        case ast.Import() | ast.ImportFrom():
            return Role.IMPORT
        case ast.Assign([ast.Name()], value) if all(
            isinstance(item, _CONSTANT) for item in ast.walk(value)
        ):
            return Role.CONSTANT
    return Role.OTHER


def _exercise_checked(node: ast.stmt) -> str:
    match node:
        case ast.Expr(
            ast.Call(
                ast.Name("check") | ast.Attribute(ast.Name("rlutils"), "check"),
                [ast.Constant(str(name))],
            )
        ):
            return name
    return ""


def _is_quick(node: ast.AST) -> bool:
    if getattr(node, "decorator_list", None) or isinstance(node, _SLOW):
        return False
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") != "print":
        return False
    inner = [node.args] if isinstance(node, _FUNCTIONS) else ast.iter_child_nodes(node)
    return all(map(_is_quick, inner))


def _parts_of_experiment(node: ast.stmt) -> Iterator[Statement]:
    match node:
        case ast.If(ast.Call(ast.Name("ready")) as condition, body, orelse=[]):
            for inner in body:
                guarded = ast.unparse(ast.If(condition, [inner], []))
                yield replace(_analyse(inner, ast.unparse(inner)), code=guarded, quick=False)


def _line_or_cell_magic(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return _magic_text(node.value, whole=True)
    return None


def _magic_text(call: ast.Call, whole: bool = False) -> str | None:
    """What IPython translated into this call: as it was typed if `whole`, else as its code."""
    match getattr(call.func, "attr", ""), call.args:
        case "system", [ast.Constant(str(command))] if whole and _root(call) == "get_ipython":
            return f"!{command}"
        case "run_line_magic", [ast.Constant(str(name)), ast.Constant(str(line))]:
            return f"%{name} {line}"
        case "run_cell_magic", [
            ast.Constant(str(name)),
            ast.Constant(str(line)),
            ast.Constant(str(body)),
        ]:
            # The names in a file that is written are not the notebook's.
            written = name in ("writefile", "file") and not whole
            return f"%%{name} {line}\n{'' if written else body}"
    return None


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def _root(node: ast.AST) -> str:
    """The name at the start of a chain such as `table[0].append(x)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
