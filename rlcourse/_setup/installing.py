"""Install wheels with uv, from wherever pip would take them, and with pip if uv cannot."""

import ast
import os
import re
import subprocess
import sys
import warnings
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
_IMPATIENT = {"UV_HTTP_RETRIES": "0", "UV_HTTP_TIMEOUT": "10", "UV_HTTP_CONNECT_TIMEOUT": "5"}
_NO_WHEEL = re.compile(r"no (?:usable )?wheels|matching (?:Python \w+|platform) tag")
_FAILED = "The installation failed; the lines above say why. It is safe to try again."


class Installer:
    def __init__(self, python: Path) -> None:
        self._python = python
        self._uv = python.with_name("uv").with_suffix(python.suffix)
        # setuptools warns if a program that has loaded `distutils` so much as looks for pip.
        with warnings.catch_warnings(action="ignore"):
            has_pip = find_spec("pip") is not None
        if has_pip:
            # Borrowing this Python's pip saves the seconds that it takes to install one.
            pip = [sys.executable, "-m", "pip"]
            self._pip = [*pip, "--python", str(python)]
        elif _run([str(python), "-m", "ensurepip"]).returncode == 0:
            self._pip = pip = [str(python), "-m", "pip"]
        else:
            sys.exit("This Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
        self._settings = _settings_of(pip)
        if not self._uv.exists():
            self._with_pip(["uv"])

    def install(self, arguments: Sequence[str], uv_options: Sequence[str] = ()) -> None:
        """pip cannot stand in where there are `uv_options`."""
        if self._uv.exists():
            attempt = self._with_uv([*uv_options, *arguments])
            if attempt.returncode == 0:
                return
            if uv_options:
                sys.exit(f"{attempt.stdout}\n{_FAILED}")
            if _NO_WHEEL.search(" ".join(attempt.stdout.split())):
                sys.exit(f"{attempt.stdout}\n{which_python_to_get()}")
            # pip may know how to log in to an index, or be allowed to run where uv is not.
            print("uv could not install it, so pip will. That takes a minute or two.", flush=True)
        attempt = self._with_pip(arguments)
        if attempt.returncode:
            unmet = "No matching distribution" in attempt.stdout
            advice = f"\nIf your connection works: {which_python_to_get()}" if unmet else ""
            sys.exit(f"{attempt.stdout}\n{_FAILED}{advice}")

    def versions(self, library: str) -> list[str]:
        """Those that pip's sources have wheels of, newest first."""
        listing = self._ask_pip("index", "versions", library).stdout
        found = re.search(r"^Available versions: (.*)", listing, re.M)
        return found[1].strip().split(", ") if found else []

    def finds(self, arguments: Sequence[str], uv_options: Sequence[str] = ()) -> bool:
        """Whether these could be installed. A source of `uv_options` must answer at once."""
        trial = ["--dry-run", "--no-deps", *arguments]
        if not uv_options:
            by_uv = self._uv.exists() and self._with_uv(trial).returncode == 0
            return by_uv or self._with_pip(trial).returncode == 0
        may_ask = self._uv.exists() and not self._uses_no_index()
        return may_ask and self._with_uv([*uv_options, *trial], _IMPATIENT).returncode == 0

    def _uses_no_index(self) -> bool:
        return self._settings.get("no-index", "").lower() in ("1", "true", "yes", "on")

    def _with_pip(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        return self._ask_pip("install", "--quiet", "--no-user", *arguments)

    def _ask_pip(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        options = ["--only-binary=:all:", "--disable-pip-version-check"]
        given = {
            f"PIP_{name.upper().replace('-', '_')}": value for name, value in self._settings.items()
        }
        return _run([*self._pip, *arguments, *options], given)

    def _with_uv(
        self, arguments: Sequence[str], variables: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        settings = self._settings
        given = {ours: settings[name] for name, ours in _UV_VARIABLES.items() if name in settings}
        given = {name: " ".join(value.split()) for name, value in given.items()}
        # As pip does: trust the system's certificates, and treat all indexes alike.
        given |= {"UV_SYSTEM_CERTS": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
        given |= variables or {}
        options = ["--quiet", "--only-binary=:all:", "--python", str(self._python)]
        options += [f"--find-links={place}" for place in settings.get("find-links", "").split()]
        if self._uses_no_index():
            options.append("--no-index")
        return _run([str(self._uv), "pip", "install", *options, *arguments], given)


def _settings_of(pip: Sequence[str]) -> dict[str, str]:
    """What its `install` would use. A later section overrides an earlier one."""
    listing = _run([*pip, "config", "list"]).stdout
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
