"""How the engine's functions are compiled.

No such function may allocate an array. In return Numba counts no references, which would
otherwise cost more than a step of CartPole. There is no fast-math, so results are reproducible.
"""

import gc
import sys
import zlib
from collections.abc import Callable
from functools import cache
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.extending import lower_builtin, register_jitable, type_callable

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
# The cores that this process may use, unless the NUMBA_NUM_THREADS variable says otherwise.
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small function into the kernels that call it. For Python it stays plain Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any], world: ModuleType | None = None) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk.

    world: the module that the function closes over, if it does.
    """
    return numba.njit(cache=True, **_OPTIONS)(_named_by_sources(function, world))


def c_function(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a function that kernels call by its `address`. It is cached on disk."""
    compile_ = numba.cfunc(signature, cache=True, error_model="numpy")
    return compile_(_named_by_sources(function, None))


def short_loops() -> None:
    """Call this first in a compiled function whose loops run only a few times.

    They are then neither unrolled nor vectorised, which would double the time to compile them.
    """


@type_callable(short_loops)
def _type_short_loops(context: Any) -> Any:
    return lambda: numba.void


@lower_builtin(short_loops)
def _emit_short_loops(context: Any, builder: Any, *_: Any) -> Any:
    builder.function.attributes.add("optsize")
    return context.get_dummy_value()


class _PauseGarbageCollection(event.Listener):
    """Compiling makes so many objects that collecting among them would take a tenth of its time."""

    def __init__(self) -> None:
        self._was_enabled: list[bool] = []  # One for each of the nested compilations.

    def on_start(self, _: event.Event) -> None:
        self._was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._was_enabled.pop():
            gc.enable()


event.register("numba:compile", _PauseGarbageCollection())


def _named_by_sources(function: Any, world: ModuleType | None) -> Any:
    # Numba notices edits to the function's own file only, so its cache is named after the others.
    roots = [function.__module__, *([world.__name__] if world else [])]
    function.__qualname__ = f"{function.__name__}_{_checksum(*roots):08x}"
    return function


@cache
def _checksum(*module_names: str) -> int:
    """A checksum of these modules' source and that of every `rlutils` module they draw on."""
    modules = [sys.modules[name] for name in module_names]
    for module in modules:
        for used in map(getmodule, list(vars(module).values())):
            ours = used is not None and used.__name__.startswith("rlutils.")
            if used and ours and used not in modules and not hasattr(used, "__path__"):
                modules.append(used)
    return zlib.crc32(b"".join(Path(str(module.__file__)).read_bytes() for module in modules))
