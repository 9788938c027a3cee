"""Run the commands as users do, in the foreground and in the background."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
_LANDLOCK_CREATE_RULESET = 444


def command(module, *arguments):
    return [sys.executable, "-m", module, *map(str, arguments)]


def without_landlock(module, *arguments):
    """The same command, on what looks to it like a kernel that has no Landlock."""
    start = (
        "import errno, runpy, pyseccomp as s; f = s.SyscallFilter(s.ALLOW); "
        f"f.add_rule(s.ERRNO(errno.ENOSYS), {_LANDLOCK_CREATE_RULESET}); f.load(); "
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    return [sys.executable, "-c", start, *map(str, arguments)]


def run(module, *arguments, fails=False, **options):
    done = subprocess.run(command(module, *arguments), capture_output=True, text=True, **options)
    output = done.stdout + done.stderr
    assert bool(done.returncode) == fails, output
    assert "Traceback" not in output, output
    return output


def rlcourse(*arguments, **options):
    return run("rlcourse", *arguments, **options)


def validate(notebook, **options):
    """`nbgrader validate`, without the race in ipykernel's own shutdown (see `run_all`)."""
    return run("nbgrader", "validate", notebook, "--Execute.shutdown_kernel=immediate", **options)


def copy_of_project(folder):
    """A copy that a test may edit, and the options that make commands use it."""
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("rlcourse", "autograder", "solutions", "notebooks", "docs", "requirements"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignore)
    # With its compiled kernels, which are tied to the files' times.
    shutil.copytree(ROOT / "rlutils", folder / "rlutils")
    for name in ("run.py", "pyproject*.toml", "requirements.txt", "README.md", ".gitignore"):
        for path in ROOT.glob(name):
            shutil.copy(path, folder)
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder)}}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120, page=None):
    """A browser's `page` makes no progress unless the waiting is its own."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        if page:
            page.wait_for_timeout(100)
        else:
            time.sleep(0.02)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(arguments, **options):
    """A background process, which is ended afterwards together with all that it started."""
    quiet = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    process = psutil.Popen(arguments, **quiet | options)
    try:
        yield process
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()
