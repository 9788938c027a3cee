"""Show a whole submitted notebook as HTML in which nothing runs."""

import html
import re
from collections.abc import Mapping
from dataclasses import replace

from autograder.grading.answer_html import answer_html
from rlutils.checks.notebook_file import Cell, UnreadableNotebook, read_cells

_MOST_CELLS = 1000
_FOLDS = re.compile(r"</?(?:details|summary)>")


def notebook_html(content: bytes, files: Mapping[str, bytes]) -> str:
    """`files` lay beside it. Its modules are shown too."""
    try:
        cells = read_cells(content)
    except UnreadableNotebook as cause:
        text = content[:200_000].decode(errors="replace")
        return f"<p>As text, since {html.escape(str(cause))}.</p><pre>{html.escape(text)}</pre>"
    parts = [answer_html([_unfolded(cell)], files) for cell in cells[:_MOST_CELLS]]
    for name in (name for name in files if name.endswith(".py")):
        source = html.escape(files[name][:50_000].decode(errors="replace"))
        parts.append(f"<h3>{html.escape(name)}</h3><pre>{source}</pre>")
    return "".join(parts)


def _unfolded(cell: Cell) -> Cell:
    """The tags that fold a hint would be shown as text."""
    return replace(cell, source=_FOLDS.sub("", cell.source)) if cell.kind == "markdown" else cell
