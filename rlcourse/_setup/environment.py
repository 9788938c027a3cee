"""The virtual environment: made once, and added to when something more is needed."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Collection
from pathlib import Path

from rlcourse import __version__
from rlcourse._setup import pytorch
from rlcourse._setup.installing import Installer
from rlcourse._setup.linking import write_wheel
from rlcourse._setup.project import BASE, Project
from rlcourse._setup.pythons import is_known_to_lack_wheels, this_system, which_python_to_get

_COMPILING = Path(__file__).with_name("compiling.py")


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        self._place = str(folder.resolve())
        self._record = folder / "rlcourse.json"
        """What is installed. Bundles of earlier releases read and write it too."""
        self._compiled = folder / "rlcourse-compiled"

    def provide(self, project: Project, extras: Collection[str]) -> bool:
        """Install whatever is missing, and return whether anything was."""
        self._make_usable()
        record = self._read_record()
        lacks_libraries = not _but_pytorch(project, extras) <= set(record.get("requirements", ()))
        is_due = lacks_libraries or record.get("link") != _link_to(project)
        if is_due:
            # With the extras of earlier runs, so that an upgrade for one cannot break another.
            self._install(project, {*extras, *record.get("extras", ())} & set(project.extras))
        wants_pytorch = _wanted(project, extras) & set(project.requirements(pytorch.EXTRA))
        added_pytorch = bool(wants_pytorch) and self.add_pytorch(project)
        return is_due or added_pytorch

    def add_pytorch(self, project: Project) -> bool:
        """Whichever build is there already, stays."""
        if self._ask("from importlib.metadata import version; print(version('torch'))"):
            return False
        self._compiled.unlink(missing_ok=True)
        pytorch.install(self.python, project.requirements(pytorch.EXTRA))
        return True

    def serves(self, root: Path) -> bool:
        """Whether `provide` has made this environment, where it lies, for the course in `root`."""
        record = self._read_record()
        linked = Path(record.get("link", "").rpartition(" ")[0])
        return record.get("folder") == self._place and linked.resolve() == root.resolve()

    def compile(self, *, wait: bool) -> None:
        """uv leaves this out, and the processes that run answers may not write bytecode."""
        if self._compiled.exists():
            return
        mode = "foreground" if wait else "background"
        command = [str(self.python), "-P", str(_COMPILING), mode, str(self._compiled)]
        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
        if wait:
            process.wait()

    def _make_usable(self) -> None:
        record = self._read_record()
        has_moved = record.get("folder", self._place) != self._place
        # The last attempt failed, and the student has fetched the Python that it asked for.
        starts_over = record.get("unfinished") and self._is_of_another_python()
        if has_moved or starts_over or not self._runs():
            self._create()
            self._write_record({})

    def _install(self, project: Project, extras: Collection[str]) -> None:
        print(f"Installing what is needed into {self.folder}. This happens once.", flush=True)
        self._write_record(self._read_record() | {"unfinished": True})
        self._compiled.unlink(missing_ok=True)
        installer, requirements = Installer(self.python), sorted(_but_pytorch(project, extras))
        installer.install(["pip", *requirements])
        with tempfile.TemporaryDirectory() as scratch:
            wheel = write_wheel(project, Path(scratch))
            installer.install(["--no-deps", "--force-reinstall", str(wheel)])
        self._write_record(
            {"link": _link_to(project), "extras": sorted(extras), "requirements": requirements}
        )

    def _read_record(self) -> dict:
        try:
            return json.loads(self._record.read_bytes())
        except (OSError, ValueError):
            return {}

    def _write_record(self, record: dict) -> None:
        self._record.write_text(json.dumps(record | {"folder": self._place}), "ascii")

    def _runs(self) -> bool:
        """It does not once the Python that made it has been removed."""
        return self._ask("import sys; print(sys.prefix != sys.base_prefix)") == "True"

    def _is_of_another_python(self) -> bool:
        code = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_platform())"
        return self._ask(code) != f"{sys.version_info[1]} {sysconfig.get_platform()}"

    def _ask(self, code: str) -> str:
        try:
            done = subprocess.run([self.python, "-I", "-c", code], capture_output=True)
        except OSError:
            return ""
        return done.stdout.decode(errors="replace").strip()

    def _create(self) -> None:
        if is_known_to_lack_wheels(this_system(), sys.version_info[:2]):
            sys.exit(which_python_to_get())
        is_environment = (self.folder / "pyvenv.cfg").exists()
        venv.create(self.folder, clear=is_environment, symlinks=os.name != "nt")


def _link_to(project: Project) -> str:
    return f"{project.root} {__version__}"


def _wanted(project: Project, extras: Collection[str]) -> set[str]:
    return {line for extra in (BASE, *extras) for line in project.requirements(extra)}


def _but_pytorch(project: Project, extras: Collection[str]) -> set[str]:
    """PyTorch is installed apart, since its build has to be chosen."""
    return _wanted(project, extras) - set(project.requirements(pytorch.EXTRA))
