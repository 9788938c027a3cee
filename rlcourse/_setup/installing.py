"""Install wheels with uv, from wherever pip would take them, and with pip if uv cannot."""

import ast
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from rlcourse._setup.pythons import which_python_to_get

# uv does not read pip's settings. Variables keep an index's password off the command line.
_UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "constraint": "UV_CONSTRAINT",
}
_NO_WHEEL = re.compile(r"no (?:usable )?wheels|matching (?:Python \w+|platform) tag")
_FAILED = "The installation failed; the lines above say why. It is safe to try again."


class Installer:
    def __init__(self, python: Path) -> None:
        self._python = python
        self._uv = python.with_name("uv").with_suffix(python.suffix)
        if find_spec("pip"):
            # Borrowing this Python's pip saves the seconds that it takes to install one.
            self._pip = [sys.executable, "-m", "pip", "--python", str(python)]
        elif _run([str(python), "-m", "ensurepip"]).returncode == 0:
            self._pip = [str(python), "-m", "pip"]
        else:
            sys.exit("This Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
        self._settings = self._pip_settings()
        if not self._uv.exists():
            self._with_pip(["uv"])

    def install(self, arguments: Sequence[str]) -> None:
        if self._uv.exists():
            attempt = self._with_uv(arguments)
            if attempt.returncode == 0:
                return
            if _NO_WHEEL.search(" ".join(attempt.stdout.split())):
                sys.exit(f"{attempt.stdout}\n{which_python_to_get()}")
            # pip may know how to log in to an index, or be allowed to run where uv is not.
            print("uv could not install it, so pip will. That takes a minute or two.", flush=True)
        attempt = self._with_pip(arguments)
        if attempt.returncode:
            unmet = "No matching distribution" in attempt.stdout
            advice = f"\nIf your connection works: {which_python_to_get()}" if unmet else ""
            sys.exit(f"{attempt.stdout}\n{_FAILED}{advice}")

    def _with_pip(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        options = ["--quiet", "--only-binary=:all:", "--disable-pip-version-check", "--no-user"]
        given = {f"PIP_{k.upper().replace('-', '_')}": v for k, v in self._settings.items()}
        return _run([*self._pip, "install", *options, *arguments], given)

    def _with_uv(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        settings = self._settings
        given = {ours: settings[name] for name, ours in _UV_VARIABLES.items() if name in settings}
        given = {name: " ".join(value.split()) for name, value in given.items()}
        # As pip does: trust the system's certificates, and treat all indexes alike.
        given |= {"UV_SYSTEM_CERTS": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
        options = ["--quiet", "--only-binary=:all:", "--python", str(self._python)]
        options += [f"--find-links={place}" for place in settings.get("find-links", "").split()]
        if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            options.append("--no-index")
        return _run([str(self._uv), "pip", "install", *options, *arguments], given)

    def _pip_settings(self) -> dict[str, str]:
        """What `pip install` would use, also from the settings of the Python that runs this."""
        listing = _run([*self._pip[:3], "config", "list"]).stdout
        return {
            name: ast.literal_eval(value)
            for section in ("global", "install", ":env:")
            for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listing, re.M)
            if name in (*_UV_VARIABLES, "find-links", "no-index")
        }


def _run(
    command: Sequence[str], variables: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    environment = os.environ | (variables or {}) | {"PYTHONIOENCODING": "utf-8"}
    try:
        return subprocess.run(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, str(error))
