"""What the first cell of a notebook for Colab does, once it has unpacked this package."""

import importlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib import metadata, util
from pathlib import Path

from rlutils.errors import CourseError


def set_up(libraries: Mapping[str, Sequence[str]]) -> None:
    """`libraries` has the requirements to install for each module, if that is missing."""
    # For the processes that check answers.
    here, others = str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")
    if here not in others.split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [here, others]))
    for module, requirements in libraries.items():
        if not util.find_spec(module):
            print(f"Installing {module} ...", flush=True)
            _add(requirements)
    print("The course is set up.")


def _add(requirements: Sequence[str]) -> None:
    """Change no version that is installed: it may be loaded, and would take a restart."""
    # Of two installations of one library, the first is the one that is imported.
    versions = {each.name: each.version for each in reversed(list(metadata.distributions()))}
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch, "constraints.txt")
        pins.write_text(
            "".join(f"{name}=={version}\n" for name, version in versions.items() if name)
        )
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
        done = subprocess.run(
            [*pip, "--constraint", pins, *requirements],
            capture_output=True,
            text=True,
            errors="replace",
        )
    if done.returncode:
        raise CourseError(f"{done.stderr}\nThe installation failed. Run this cell again to retry.")
    importlib.invalidate_caches()
