"""Execute a solution notebook for readers."""

import os
import tempfile

from nbclient import NotebookClient
from nbformat import NotebookNode

from rlutils.errors import CourseError

CELL_SECONDS = 900
READER_ENVIRONMENT = {"RLCOURSE_STILL": "1", "RLCOURSE_QUIET": "1"}


def execute(notebook: NotebookNode, *, record_timing: bool = False) -> None:
    """Fill in the outputs. An error, a warning or a check that does not pass is refused."""
    run_all(notebook, record_timing=record_timing)
    for number, cell in enumerate(notebook.cells, 1):
        for output in cell.get("outputs", []):
            if problem := _problem(output):
                name, first_line = notebook.metadata.rlcourse.notebook, cell.source.split("\n")[0]
                raise CourseError(f"solutions/{name}.py, cell {number} ({first_line!r}): {problem}")


def run_all(notebook: NotebookNode, *, record_timing: bool = False) -> None:
    """Run every cell in a fresh kernel and an empty folder, keeping errors as outputs."""
    metadata = dict(notebook.metadata)
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        allow_errors=True,
        record_timing=record_timing,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
        # Asked to leave, ipykernel now and then flushes into a socket that it has just closed,
        # and prints a traceback. Every output has arrived by then.
        shutdown_kernel="immediate",
    )
    with tempfile.TemporaryDirectory() as folder:
        client.execute(cwd=folder, env=os.environ | READER_ENVIRONMENT)
    # The kernel adds its Python version, which would differ from one machine to the next.
    notebook.metadata = NotebookNode(metadata)


def _problem(output: NotebookNode) -> str:
    if output.output_type == "error":
        return "\n".join(["it raised an error.", *output.traceback])
    if output.get("name") == "stderr":
        return f"it printed a warning.\n{output.text}"
    text = output.get("data", {}).get("text/plain", "")
    return text if text.startswith(("✗", "○")) else ""
