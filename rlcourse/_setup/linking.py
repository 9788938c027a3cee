"""A wheel that makes a folder's packages importable where they lie.

An editable install does that with a `.pth` file, which Python skips once iCloud has hidden it, and
which Python 3.11 misreads if the path has an accent.
"""

import zipfile
from pathlib import Path

from rlcourse import __version__
from rlcourse._setup.project import Project

_PACKAGES = ("rlcourse", "rlutils", "autograder")
# `nbgrader validate` is to use this Python, whichever kernel a saved notebook names.
_NBGRADER_SETTINGS = '{"Execute": {"kernel_name": "python3"}}'
_LINK = '''"""Written by run.py. Stands for the package in the course's folder."""

import importlib.util
import sys

spec = importlib.util.spec_from_file_location(__name__, {target!a})
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
'''


def write_wheel(project: Project, folder: Path) -> Path:
    targets = {name: project.root / name / "__init__.py" for name in _PACKAGES}
    files = {
        f"{name}/__init__.py": _LINK.format(target=str(target))
        for name, target in targets.items()
        if target.exists()
    }
    release = f"{project.name.replace('-', '_')}-{__version__}"
    files[f"{release}.data/data/etc/jupyter/nbgrader_config.json"] = _NBGRADER_SETTINGS
    metadata = ["Metadata-Version: 2.1", f"Name: {project.name}", f"Version: {__version__}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in project.requirements()]
    about = {
        "METADATA": "\n".join([*metadata, ""]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nrlcourse = rlcourse.__main__:main\n",
        "RECORD": "",
    }
    files |= {f"{release}.dist-info/{name}": text for name, text in about.items()}
    files[f"{release}.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    path = folder / f"{release}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return path
