"""Pack a function with all that it uses of the notebook, so that another process can call it."""

import functools
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

_CACHED = type(functools.cache(len))


def pickled(function: Callable[..., Any], folder: Path) -> bytes:
    """The student's own modules, which lie in `folder`, travel with it."""
    for module in list(sys.modules.values()):
        if Path(getattr(module, "__file__", None) or "").is_relative_to(folder):
            cloudpickle.register_pickle_by_value(module)
    content = io.BytesIO()
    _Pickler(content).dump(function)
    return content.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Otherwise it is sent as a name, which means nothing outside the notebook.
        if isinstance(value, _CACHED) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**options)(function)
