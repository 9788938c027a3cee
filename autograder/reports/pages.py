"""Render the HTML templates. Everything is escaped unless a template says that it is safe."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from autograder.grading.safe_html import markdown_html
from autograder.paths import topic
from rlutils.checks.explaining import sentence_html


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autograder.reports"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    environment.filters |= {
        "points": lambda score: "–" if score is None else f"{round(score, 2):g}",
        "notebook_title": lambda name: f"{name.partition('_')[0]} {topic(name).replace('_', ' ')}",
        "sentence": lambda text: Markup(sentence_html(text)),
        "markdown": cache(lambda text: Markup(markdown_html(text))),
    }
    return environment
