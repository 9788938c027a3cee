"""Pick, out of a master or a specification, the definitions that one function relies on."""

import ast
import inspect
import linecache
import symtable
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np


def definitions_behind(path: Path, names: Iterable[str]) -> list[str]:
    """The imports, functions and constants that give `names` their values, in the file's order."""
    statements = _top_level(path)
    wanted, needed = set(names), set[int]()
    while more := {i for i, (bound, _) in enumerate(statements) if bound & wanted} - needed:
        needed |= more
        wanted.update(*(globals_read(statements[i][1]) for i in more))
    return [statements[i][1] for i in sorted(needed)]


def with_helpers(
    source: str,
    namespace: dict[str, Any],
    edit: Callable[[str, dict[str, Any]], str] = lambda source, _: source,
) -> list[str]:
    """A function of a specification, after all that it uses. Each is edited before it is read."""
    source, found = edit(source, namespace), []
    for name in sorted(globals_read(source) & namespace.keys()):
        value = namespace[name]
        if inspect.isfunction(value) and value.__module__.startswith("autograder.exercises."):
            found += with_helpers(inspect.getsource(value), value.__globals__, edit)
        elif isinstance(value, str):
            found.append(f"{name} = {value!r}")
        else:
            others = definitions_behind(Path(namespace["__file__"]), [name])
            found += [edit(other, namespace) for other in others]
    return list(dict.fromkeys([*found, source]))


@cache
def globals_read(source: str) -> frozenset[str]:
    """Without the names that `source` itself defines."""
    module = symtable.symtable(source, "<definition>", "exec")
    names, scopes = set[str](), [module]
    while scopes:
        scope = scopes.pop()
        names.update(s.get_name() for s in scope.get_symbols() if s.is_global())
        scopes += scope.get_children()
    return frozenset(names - {s.get_name() for s in module.get_symbols() if s.is_assigned()})


def load_answer(name: str, sources: Iterable[str]) -> Any:
    """Run the author's own `sources`, and return what they call `name`."""
    namespace: dict[str, Any] = {"__name__": "__main__", "np": np}
    for source in sources:
        # Tracebacks find the line that raised through this cache.
        label = f"<definition {hash(source):x}>"
        linecache.cache[label] = (len(source), None, source.splitlines(keepends=True), label)
        exec(compile(source, label, "exec"), namespace)
    return namespace[name]


@cache
def _top_level(path: Path) -> list[tuple[set[str], str]]:
    """The names that each statement binds, and its source."""
    text = path.read_text(encoding="utf-8")
    lines, statements = text.split("\n"), []
    for node in ast.parse(text).body:
        if bound := _names_bound(node):
            first = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])
            statements.append((bound, "\n".join(lines[first - 1 : node.end_lineno])))
    return statements


def _names_bound(node: ast.stmt) -> set[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        case ast.Assign(targets):
            parts = (part for target in targets for part in ast.walk(target))
            return {part.id for part in parts if isinstance(part, ast.Name)}
    return set()
