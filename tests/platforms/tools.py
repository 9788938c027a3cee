"""Other people's programs, as these tests call them."""

import os
import subprocess
import tempfile

from uv import find_uv_bin

from tests.support import ROOT

VARIABLES = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*arguments, fails=False, env=VARIABLES, **options):
    # Not a pipe, which Wine would hold open for as long as any of its programs runs.
    with tempfile.TemporaryFile() as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        done = subprocess.run(
            list(map(str, arguments)), env=env, timeout=1200, **streams, **options
        )
        file.seek(0)
        output = file.read().decode(errors="replace")
    assert bool(done.returncode) == fails, output
    return output


def uv(*arguments, **options):
    return call(find_uv_bin(), "--system-certs", *arguments, cwd=ROOT, **options)


def conda_python(folder, version, *options):
    """A Python from conda-forge, with pip."""
    create = ["micromamba", "create", "--quiet", "--yes", "--channel=conda-forge"]
    call(*create, "--prefix", folder, *options, f"python={version}", "pip")
    return folder
