"""Small tables of results."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from IPython.display import display


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 3) -> None:
    """Show `rows` under `header`, with floats to `digits` decimal places."""

    def text(value: Any) -> str:
        return f"{value:z.{digits}f}" if isinstance(value, float | np.floating) else str(value)

    body = [list(map(text, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = ("  ".join(map(str.rjust, row, widths)) for row in [header, *body])
    cells = "".join(_row_html("td", row) for row in body)
    html = f"<table><thead>{_row_html('th', header)}</thead><tbody>{cells}</tbody></table>"
    display({"text/plain": "\n".join(lines), "text/html": html}, raw=True)


def newest_first(
    header: Sequence[str], rows: Sequence[Sequence[Any]], most: int, cell_style: str
) -> str:
    """A game's last few rows as an HTML table, which stays short enough for any window."""
    style = f' style="{cell_style};line-height:1.6"'
    body = "".join(_row_html("td", row, style) for row in rows[::-1][:most])
    return f"<table>{_row_html('th', header, style)}{body}</table>"


def _row_html(tag: str, row: Sequence[Any], attributes: str = "") -> str:
    cells = "".join(f"<{tag}{attributes}>{escape(str(cell))}</{tag}>" for cell in row)
    return f"<tr>{cells}</tr>"
