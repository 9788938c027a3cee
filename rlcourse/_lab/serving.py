"""Start JupyterLab, and wait until it is shut down."""

import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import click

from rlcourse._processes import scripts_first, wait_for

_SETTINGS = Path(__file__).parent


def require_jupyterlab() -> None:
    if not find_spec("jupyterlab"):
        raise click.ClickException('The lab needs its extra: pip install ".[lab]"')


def serve(
    folder: Path, options: list[str], *, start: Path | None = None, for_students: bool = True
) -> int:
    """`start` is the notebook to show first."""
    settings = [_SETTINGS / "everyone", *([_SETTINGS / "students"] if for_students else [])]
    theirs = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH")])
    # So that `rlcourse` is a command in the lab's terminals, and after a `!` in a cell.
    environment = scripts_first(sysconfig.get_path("scripts")) | {
        "JUPYTER_CONFIG_PATH": os.pathsep.join(map(str, [*theirs, *settings])),
        # The kernel must be this Python, even if the user has registered another under its name.
        "JUPYTER_PREFER_ENV_PATH": "1",
    }
    if for_students and not options:
        # Or what the course has just said scrolls away. The lab's address is still shown.
        options = ["--log-level=WARN"]
    if start and not any("default_url" in option for option in options):
        options = [*options, f"--LabApp.default_url=/lab/tree/{quote(start.name)}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options = [*options, "--allow-root"]
    click.echo("Keep this window open while you work. Ctrl-C here stops JupyterLab.")
    python = [sys.executable, "-P", "-m"]
    compiling = subprocess.Popen([*python, "rlutils.rollouts.warm_up"])
    code = wait_for(
        subprocess.Popen([*python, "jupyterlab", *options], cwd=folder, env=environment)
    )
    compiling.terminate()
    return code
