"""Stands in for Jupyter's kernel, inside the process that runs a student's code."""

import __future__

import ast
import builtins
import inspect
import linecache
import sys
import types
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import rlutils
from rlutils.checks import interactive
from rlutils.checks.attempts import Kind, Outcome, describe_error

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
_DEFINITIONS = ("def ", "class ", "@")
_RECENT_RESULTS = ("_", "__", "___")


class Kernel:
    """Runs plain Python itself, and starts a real IPython shell once a statement asks for one."""

    def __init__(self, cells: list[str], check: Callable[..., None]) -> None:
        self._main = sys.modules["__main__"] = types.ModuleType("__main__")
        self.namespace = vars(self._main)
        self.namespace.update(np=np, check=check, ready=rlutils.ready)
        self._history: dict[str, Any] = {"In": ["", *cells], "Out": {}}
        self.namespace.update(self._history)
        vars(builtins).update(get_ipython=self._get_ipython, display=_display, __IPYTHON__=True)
        rlutils.check = interactive.check = check  # type: ignore[assignment]
        # The working folder, where IPython puts it.
        libraries = [at for at, entry in enumerate(sys.path) if entry.endswith("-packages")]
        sys.path.insert(min(libraries, default=0), "")
        sys.meta_path.append(self)
        self._folder = Path.cwd()
        self._shell: Any = None
        self._cell = self._flags = 0
        self._checksum = zlib.crc32("".join(cells).encode())
        self._unlike_jupyter: list[str] = []

    def run(self, code: str, cell: int, ends_cell: bool) -> Outcome:
        """The outcome is REJECTED if something was left undone here, without an error."""
        self._unlike_jupyter.clear()
        try:
            if "import" in code:
                # A module may have been written within the same tick of the folder's clock.
                sys.path_importer_cache.pop(str(Path.cwd()), None)
            if "IPython" in code:
                self._get_ipython()
            if self._shell and cell != self._cell:
                self._shell.between_cells(self._history["In"][cell])
            self._cell = cell
            self._execute(code, ends_cell)
        except BaseException as error:
            return Outcome(Kind.RAISED, describe_error(error))
        if self._unlike_jupyter:
            return Outcome(Kind.REJECTED, self._unlike_jupyter[0])
        return Outcome(Kind.RETURNED)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> None:
        """Python asks here last. Note a missing library even if the notebook hides the error."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        in_own_file = Path(frame.f_code.co_filename).is_relative_to(self._folder)
        if (frame.f_globals is self.namespace or in_own_file) and path is None:
            self._unlike_jupyter.append(f"ModuleNotFoundError: No module named {name!r}")

    def _execute(self, code: str, ends_cell: bool) -> None:
        # Numba caches a notebook's functions under a name like this, which no other may share.
        name = f"<ipython-input-{self._cell}-{zlib.crc32(code.encode(), self._checksum):x}>"
        linecache.cache[name] = (len(code), None, f"{code}\n".splitlines(keepends=True), name)
        flags = self._flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        compiled = None
        if ends_cell and not (code.endswith(";") or code.startswith(_DEFINITIONS)):
            with suppress(SyntaxError):
                compiled = compile(code, name, "eval", flags, dont_inherit=True)
        compiled = compiled or compile(code, name, "exec", flags, dont_inherit=True)
        self._flags |= compiled.co_flags & _LAZY_ANNOTATIONS
        try:
            result = eval(compiled, self.namespace)
        except NameError:
            if not code.startswith(_DEFINITIONS):
                raise
            # From Python 3.14 on, an annotation may name what does not exist.
            result = eval(compile(code, name, "exec", flags | _LAZY_ANNOTATIONS), self.namespace)
        if compiled.co_flags & inspect.CO_COROUTINE:
            import asyncio

            result = asyncio.run(result)
        if result is not None:
            self._remember(result)

    def _remember(self, result: Any) -> None:
        """As IPython does, unless the student has a variable called `_`."""
        self._history["Out"][self._cell] = result
        kept = {f"_{self._cell}": result}
        if all(self.namespace.get(name) is self._history.get(name) for name in _RECENT_RESULTS):
            kept |= zip(_RECENT_RESULTS, reversed(self._history["Out"].values()), strict=False)
        self._history |= kept
        self.namespace |= kept

    def _get_ipython(self) -> Any:
        if self._shell is None:
            from rlutils.submissions.shell import start_shell

            before = dict(self.namespace)
            self._shell = start_shell(self._main, self._unlike_jupyter.append)
            self._history = {k: self.namespace[k] for k in _RECENT_RESULTS} | self._history
            self.namespace |= before
        return self._shell


def _display(*values: Any, **_: Any) -> None:
    print(*values)
