"""Install what a command needs, and run it."""

import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

from rlcourse._processes import scripts_first, wait_for
from rlcourse._setup import bundles, pytorch
from rlcourse._setup.environment import Environment
from rlcourse._setup.folders import split_folder, work_folder
from rlcourse._setup.project import Project

# Windows allows a path 260 characters, and the libraries' own take up to about 160.
_LONGEST_WINDOWS_FOLDER = 90
# An answer's time must not go into compiling the libraries that it imports.
_AWAIT_BYTECODE = ("grade", "test")
_EXTRA_FOR_COMMAND = {"lab": "lab", "site": "site", "test": "test", "train": "mujoco"}


def start(root: Path, arguments: list[str]) -> int:
    project, environment = _locate(root)
    command, *rest = arguments
    installed = environment.provide(project, _extras(project, command, rest))
    if installed or command in ("lab", *_AWAIT_BYTECODE):
        environment.compile(wait=command in _AWAIT_BYTECODE)
    if command == "install":
        print(f"It is installed. Its Python is {environment.python}")
        return 0
    python = [str(environment.python), "-P", "-m"]
    variables = scripts_first(environment.python.parent)
    if command == "test" and "test" in project.extras:
        pytest = [*python, "pytest", "--numprocesses=auto", "--dist=worksteal", *rest]
        return wait_for(subprocess.Popen(pytest, cwd=root, env=variables))
    variables["RLCOURSE_COMMAND"] = _as_typed(root)
    return wait_for(subprocess.Popen([*python, "rlcourse", *arguments], env=variables))


def _locate(root: Path) -> tuple[Project, Environment]:
    if (root / bundles.MANIFEST).exists():
        course, folder = bundles.home() / "course", bundles.home() / "env"
        bundles.take_in(root, course)
        return Project(course / "pyproject.toml"), Environment(folder)
    folder = root / ".venv"
    if os.name == "nt" and len(str(root)) > _LONGEST_WINDOWS_FOLDER:
        folder = bundles.home() / hashlib.sha256(os.fsencode(root)).hexdigest()[:8]
    return Project(root / "pyproject.toml"), Environment(folder)


def _extras(project: Project, command: str, rest: list[str]) -> set[str]:
    if command == "install":
        if unknown := set(rest) - set(project.extras):
            sys.exit(f"There is no extra {min(unknown)}. Choose from: {', '.join(project.extras)}.")
        return set(rest)
    extras = {_EXTRA_FOR_COMMAND[command]} if command in _EXTRA_FOR_COMMAND else set()
    if any(argument.startswith("--scheduler") for argument in rest):
        extras.add("dask")
    if command == "lab":
        given, _ = split_folder(rest)
        folders = (project.root / "notebooks", work_folder(given, project.root))
        extras |= project.needs(path.stem for folder in folders for path in folder.glob("*.ipynb"))
    # PyTorch is large, so it waits until a notebook that needs it is run, checked or graded.
    extras.discard(pytorch.EXTRA)
    # The whole course has the students' extras among its own requirements.
    return extras & set(project.extras)


def _as_typed(root: Path) -> str:
    """For messages that say what to run next."""
    if os.name == "nt":
        return f'py "{root / "run.py"}"'
    return shlex.join([Path(sys.executable).name, str(root / "run.py")])
