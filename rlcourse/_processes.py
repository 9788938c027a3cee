"""What `run.py` and `rlcourse lab` share about the programs that they start."""

import contextlib
import os
import subprocess
from pathlib import Path


def scripts_first(folder: str | Path) -> dict[str, str]:
    """This process's variables, with the commands in `folder` ahead of all others."""
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ.get('PATH', '')}"}


def wait_for(process: subprocess.Popen[bytes]) -> int:
    """Ctrl-C is that program's to handle."""
    while process.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):
            process.wait()
    return process.returncode
