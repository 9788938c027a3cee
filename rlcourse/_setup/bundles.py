"""One copy of the course for all of a student's bundles, wherever and in whatever order they
are unpacked. It has the latest bundle's code, and the latest text of every notebook so far.
"""

import json
import os
from pathlib import Path

MANIFEST = "bundle.json"
"""Says when a bundle was `made`, and lists its `files`."""
RECORD = "made.json"
"""Says, in the shared copy, when the bundle that each file came from was made."""


def home() -> Path:
    """Short, and in no folder that iCloud or OneDrive syncs."""
    return Path(os.environ.get("RLCOURSE_HOME") or Path.home() / ".rl-course").resolve()


def take_in(bundle: Path, course: Path) -> None:
    """Copy into `course` what the bundle has a later version of, and drop code that it lacks."""
    manifest = json.loads((bundle / MANIFEST).read_bytes())
    record = course / RECORD
    made: dict[str, float] = json.loads(record.read_bytes()) if record.exists() else {}
    is_latest = manifest["made"] >= max(made.values(), default=0)
    # An earlier bundle may have been unpacked into the same folder, and never run.
    offered = {f"notebooks/{path.name}": 0.0 for path in bundle.glob("notebooks/[!.]*.ipynb")}
    offered |= dict.fromkeys(manifest["files"], manifest["made"])
    before = dict(made)
    for name, time in offered.items():
        is_newer = name not in made or time > made[name]
        is_lost = time == made.get(name) and not (course / name).exists()
        if (is_newer or is_lost) and (is_latest or _is_notebook(name)):
            _write(course / name, (bundle / name).read_bytes())
            made[name] = time
    for name in before:
        if is_latest and name not in offered and not _is_notebook(name):
            (course / name).unlink(missing_ok=True)
            del made[name]
    if made != before:
        _write(record, json.dumps(made).encode())


def _is_notebook(name: str) -> bool:
    return name.startswith("notebooks/")


def _write(path: Path, content: bytes) -> None:
    """A file that stays the same keeps its time, and so its compiled kernels."""
    if not (path.exists() and path.read_bytes() == content):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_bytes(content)
        partial.replace(path)
