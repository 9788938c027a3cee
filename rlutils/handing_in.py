"""`check_saved`, which the last cell of every notebook calls.

The grader runs that cell too, so what only a student's own run needs is imported where it is used.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rlutils.checks.notebook_file import Cell, bindings, read_cells, recognise
from rlutils.checks.recordings import recorded_exercises
from rlutils.errors import CourseError


def check_saved(notebook: str) -> None:
    """Check the saved file from a fresh state, and say what to hand in.

    It does nothing unless a person runs it in Jupyter: not in the grader, and not in a script.
    """
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel") or os.environ.get("NBGRADER_EXECUTION"):
        return
    if notebook not in recorded_exercises():
        raise CourseError(f"No notebook is called {notebook!r}.")
    if "google.colab" in sys.modules:
        _check_in_colab(notebook)
    elif path := _saved_file(notebook, shell.user_ns):
        _check_file(path, notebook, shell.user_ns["In"])
    else:
        print(f"○ {Path.cwd()} holds no saved copy of this notebook. Save it, and run this again.")


def _check_file(path: Path, notebook: str, history: list[str]) -> None:
    from rlutils.submissions.reporting import as_typed, report
    from rlutils.updating.folder import is_outdated

    minutes = max(0, time.time() - path.stat().st_mtime) // 60
    when = f"{minutes:.0f} min ago" if minutes else "just now"
    print(f"{path.name}, as it was saved {when}:")
    report(path)
    if unsaved := _unsaved(read_cells(path.read_bytes()), notebook, history):
        print(
            f"✗ What you last ran for {', '.join(unsaved)} is not saved. Save, and run this again."
        )
    else:
        print(f"Hand in {path.resolve()}, with any files of your own that it uses.")
    if is_outdated(path):
        print(f"It has a newer text. Close it, and run: {as_typed('update', Path.cwd())}")


def _check_in_colab(notebook: str) -> None:
    """Colab keeps the file in Drive, so its page is asked for the cells."""
    from rlutils.submissions.reporting import report

    try:
        from google.colab import _message

        document = _message.blocking_request("get_ipynb", timeout_sec=60)["ipynb"]
    except Exception:  # Colab does not promise that this stays.
        print("○ Colab did not give out the notebook. To test it: Runtime > Restart and run all.")
    else:
        print("This notebook, as it is now:")
        report(Path(f"{notebook}.ipynb").resolve(), json.dumps(document).encode())
    print("Hand in the file from File > Download > Download .ipynb.")


def _saved_file(notebook: str, namespace: dict[str, Any]) -> Path | None:
    """The file that JupyterLab or VS Code names, or else the last one saved that fits."""
    told = (namespace.get("__vsc_ipynb_file__"), os.environ.get("JPY_SESSION_NAME"))
    named = [path for name in told if name for path in (Path(name), Path(Path(name).name))]
    here = sorted(Path().glob("*.ipynb"), key=lambda path: path.lstat().st_mtime, reverse=True)
    return next((path for path in [*named, *here] if _is_copy_of(path, notebook)), None)


def _is_copy_of(path: Path, notebook: str) -> bool:
    with suppress(OSError, CourseError):
        text = "\n".join(cell.source for cell in read_cells(path.read_bytes()))
        return notebook in recognise(text, recorded_exercises())[:1]
    return False


def _unsaved(cells: list[Cell], notebook: str, history: list[str]) -> list[str]:
    """The exercises whose last definition in this kernel is in no cell of the file."""
    from IPython.core.inputtransformer2 import TransformerManager

    translate = TransformerManager().transform_cell
    saved = {translate(cell.source).strip() for cell in cells if cell.kind == "code"}
    last = {name: source.strip() for source in history for name, _ in bindings(source)}
    exercises = recorded_exercises()[notebook]
    return [name for name in exercises if name in last and last[name] not in saved]
