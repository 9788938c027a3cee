"""Show a widget, and a still picture of it wherever no kernel stands behind it."""

import os
import uuid
from html import escape

import ipywidgets
from IPython.display import display

# A saved notebook keeps a widget's address but not the widget. JupyterLab then puts an error in
# its place, which this rule hides: it picks the output just above a still, unless that is live.
_HIDE_LOST_WIDGET = (
    ".jp-OutputArea-child:not(:has(.rlutils-live)):has(+ .jp-OutputArea-child .rlutils-still)"
    "{display:none}"
)


def interactive() -> bool:
    """False while a solution is executed for readers, for whom a widget would be a blank."""
    return not os.environ.get("RLCOURSE_STILL")


def show_live(widget: ipywidgets.Widget, still: str, purpose: str) -> None:
    """`still` is HTML. It is hidden by a rule inside the widget, so it shows once that is gone."""
    name = f"still-{uuid.uuid4().hex}"
    hide_still = ipywidgets.HTML(f"<style>.{name}{{display:none}}</style>")
    hide_still.layout.display = "none"
    live = ipywidgets.VBox([widget, hide_still]).add_class("rlutils-live")
    # Spelt out, since Colab's ipywidgets 7 has no method that gives it.
    view = {"model_id": live.model_id, "version_major": 2, "version_minor": 0}
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)
    note = f"Run this cell to {purpose}."
    html = f'<div class="rlutils-still {name}">{still}<p><em>{escape(note)}</em></p></div>'
    display(
        {"text/html": f"<style>{_HIDE_LOST_WIDGET}</style>{html}", "text/plain": note}, raw=True
    )
