"""Turn a cell into the top-level statements that IPython would run, and save what can be saved."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from rlutils.submissions.statements import (
    UNPARSABLE,
    Statement,
    statements_of,
    undivided,
    unparsed,
)

MAX_CELL_CHARACTERS = 200_000
# IPython's translator reads the whole cell again for each magic in it.
_MOST_TRANSLATED = 400_000
_MOST_PIECES, _MOST_PIECES_JOINED = 1000, 40
_MOST_REPAIRS = 20
_MAGIC = re.compile(r"(?:^|=)[ \t]*+[%!?,;/]|\?[ \t]*$", re.M)
_AUTOMAGIC = re.compile(r"(?:run|cd|time|env|store|pylab|load_ext) +[^=(\s].*")
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s)\]}#]")
_FORMATTED = re.compile(r"""\b(?:[ft]r?|r[ft])(["']).*\1""", re.I)
_NEWER_SYNTAX = re.compile(
    r"""\b(?:[ft]r?|r[ft])["']|^\s*(?:type \w|(?:def|class) \w+\[|except [\w.]+,)""", re.I | re.M
)
_NEWER_PYTHON = "it may need a newer Python than the one here"


@lru_cache(maxsize=4096)
def split_cell(source: str) -> tuple[Statement, ...]:
    """Cached, because most cells of a submission are the master's."""
    if len(source) > MAX_CELL_CHARACTERS:
        problem = f"it is longer than {MAX_CELL_CHARACTERS:,} characters"
        return (unparsed(source[:MAX_CELL_CHARACTERS], doubt=problem),)
    with warnings.catch_warnings(action="ignore"):
        statements = tuple(_split(source.replace("\r", "\n"), depth=0))
    return statements if len(statements) <= _MOST_PIECES else (undivided(source),)


def _split(source: str, depth: int) -> list[Statement]:
    if not isinstance(tree := _parse(source), Exception):
        return statements_of(tree, source)
    python = _translate(source)
    if python is None:
        return [unparsed(source, doubt="IPython could not translate it")]
    if isinstance(tree := _parse(python), Exception):
        return list(_salvage(python))
    match tree.body:
        # These run their body as a cell. Apart, one line of it cannot take the others along.
        case [
            ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_cell_magic"),
                    [ast.Constant("time" | "capture"), ast.Constant(""), ast.Constant(str(body))],
                )
            )
        ] if depth < 4:
            return _split(body, depth + 1)
    return statements_of(tree, python)


def _parse(source: str) -> ast.Module | Exception:
    try:
        return ast.parse(source)
    except UNPARSABLE as error:
        return error


def _translate(source: str) -> str | None:
    from IPython.core.inputtransformer2 import TransformerManager

    if _AUTOMAGIC.fullmatch(source.strip()):
        source = f"%{source.strip()}"
    if len(_MAGIC.findall(source)) * len(source) > _MOST_TRANSLATED:
        return None
    try:
        return TransformerManager().transform_cell(source)
    except SyntaxError:
        return source
    except Exception:  # Pasted text can make it fail in many ways.
        return None


def _salvage(python: str) -> Iterator[Statement]:
    """Cut at the unindented lines, and join the pieces again wherever that makes them parse."""
    lines = python.split("\n")
    starts = [n for n, line in enumerate(lines) if n == 0 or _STARTS_STATEMENT.match(line)]
    pieces = ["\n".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]
    if len(pieces) > _MOST_PIECES:
        yield unparsed(python, doubt="it is long, and some of it cannot be parsed")
        return
    at = 0
    while at < len(pieces):
        joined, statements = _shortest_that_parses(pieces[at : at + _MOST_PIECES_JOINED])
        yield from statements if joined else _broken(pieces[at], starts[at])
        at += joined or 1


def _shortest_that_parses(pieces: list[str]) -> tuple[int, list[Statement]]:
    """How many of the pieces that takes, or 0, and their statements."""
    for count in range(1, len(pieces) + 1):
        text = "\n".join(pieces[:count])
        if not isinstance(tree := _parse(text), Exception):
            return count, statements_of(tree, text)
        if not _is_unfinished(tree, text):
            break
    return 0, []


def _is_unfinished(error: Exception, text: str) -> bool:
    signs = ("never closed", "unterminated triple", "unexpected EOF")
    last_line = text.rstrip().rpartition("\n")[2]
    return any(sign in str(error) for sign in signs) or last_line.startswith("@")


def _broken(text: str, lines_above: int) -> list[Statement]:
    error = _parse(text)
    if not isinstance(error, SyntaxError):
        return [unparsed(text, error=f"Python cannot parse it ({error})")]
    if repaired := _without_newer_strings(text):
        return repaired
    line = (error.text or "").strip()[:200]
    if "f-string" in error.msg or _NEWER_SYNTAX.search(line):
        return [unparsed(text, doubt=f"{_NEWER_PYTHON} ({error.msg})")]
    where = f"in line {lines_above + (error.lineno or 1)}"
    return [unparsed(text, error=f"{error.msg}, {where}: {line}".removesuffix(": "))]


def _without_newer_strings(text: str) -> list[Statement]:
    """Python 3.12 lets an f-string hold its own quotes. What it says rarely matters to a result."""
    lines = text.split("\n")
    for _ in range(_MOST_REPAIRS):
        code = "\n".join(lines)
        if not isinstance(tree := _parse(code), Exception):
            return [each.standing_for(text, _NEWER_PYTHON) for each in statements_of(tree, code)]
        at = min(getattr(tree, "lineno", None) or 1, len(lines)) - 1
        lines[at], replaced = _FORMATTED.subn('""', lines[at][:2000])
        if not replaced:
            break
    return []
