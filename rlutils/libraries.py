"""PyTorch, which only some notebooks need. Nothing here imports it."""

import importlib
import os
import re
from collections.abc import Iterable
from importlib.util import find_spec

from rlutils.errors import CourseError

HOW_TO_GET_TORCH = "RLCOURSE_HOW_TO_GET_TORCH"
"""Where this variable is set, as in a container, nothing is installed and its text is shown."""
_WITH_PIP = (
    "Run `python3 run.py install torch` in the course's folder, or in an environment of your "
    "own, `pip install torch`."
)
_IMPORT = re.compile(r"^(?:import|from) torch\b", re.M)


def imports_torch(code: str) -> bool:
    return bool(_IMPORT.search(code))


def require_torch() -> None:
    if find_spec("torch") is None:
        advice = os.environ.get(HOW_TO_GET_TORCH, _WITH_PIP)
        raise CourseError(f"This notebook needs PyTorch, which is not installed. {advice}")


def provide_torch() -> None:
    """Install PyTorch, if it is missing from an environment that `run.py` made."""
    if not (find_spec("torch") or HOW_TO_GET_TORCH in os.environ) and find_spec("rlcourse"):
        # The one use of `rlcourse`, which Colab lacks. The installer cannot live in this package:
        # `run.py` needs it before the libraries that importing `rlutils` takes are there.
        from rlcourse._setup.on_demand import add_pytorch

        try:
            if add_pytorch():
                print("PyTorch is installed.", flush=True)
        except (SystemExit, OSError) as failure:
            raise CourseError(f"This notebook needs PyTorch. {failure}") from None
        importlib.invalidate_caches()
    require_torch()


def provide_for(sources: Iterable[str]) -> None:
    """`sources` are the cells of a notebook as the course hands it out."""
    if any(map(imports_torch, sources)):
        provide_torch()
