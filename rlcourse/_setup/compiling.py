"""A script for the environment's own Python: `compiling.py {foreground,background} MARKER`.

It writes the bytecode of the course and the installed libraries, and then the empty file MARKER.
"""

import compileall
import contextlib
import os
import re
import sys
import sysconfig
from pathlib import Path

_LEFT_OUT = re.compile(r"site-packages(.*[/\\]tests|.torch|.sympy)[/\\]")


def compile_all(in_background: bool) -> None:
    if in_background and hasattr(os, "nice"):
        os.nice(19)
    workers = 1 if in_background else 0  # 0 is one for each core.
    for package in ("rlutils", "rlcourse", "autograder"):
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=2)
    compileall.compile_dir(sysconfig.get_path("purelib"), rx=_LEFT_OUT, quiet=2, workers=workers)
    # Of PyTorch, only the part that an optimiser loads. The rest is large, and never used.
    sys.dont_write_bytecode = False
    with contextlib.suppress(Exception):
        import torch._dynamo  # noqa: F401


if __name__ == "__main__":
    mode, marker = sys.argv[1:]
    compile_all(in_background=mode == "background")
    Path(marker).touch()
