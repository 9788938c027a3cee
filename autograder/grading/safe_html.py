"""Render Markdown and formulas as HTML in which nothing can run or be fetched."""

import re
from functools import cache, lru_cache
from html import escape
from typing import Any
from xml.etree import ElementTree

import mistune
import nh3
from latex2mathml.converter import convert

_TEXT_TAGS = """
    p br hr em strong b i u s del mark sub sup code pre blockquote ul ol li h1 h2 h3 h4 h5 h6
    table thead tbody tr th td
""".split()  # noqa: SIM905
_MATH_TAGS = """
    math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover
    mtable mtr mtd mstyle mpadded mphantom
""".split()  # noqa: SIM905
_ATTRIBUTES = {
    "*": {"display", "mathvariant", "stretchy", "accent", "columnalign", "width"},
    "mfrac": {"linethickness"},
    "ol": {"start"},
}
_STROKE = "transparent calc(50% - 1px),currentColor 50%,transparent calc(50% + 1px)"
_UP, _DOWN, _ACROSS = (
    f"linear-gradient(to {end},{_STROKE})" for end in ("top left", "top right", "top")
)
# Chromium does not draw MathML's enclosures, so each becomes one of these styles.
_ENCLOSURES = {
    "box": "border:1px solid;padding:.2em",
    "updiagonalstrike": f"background:{_UP}",
    "downdiagonalstrike": f"background:{_DOWN}",
    "updiagonalstrike downdiagonalstrike": f"background:{_UP},{_DOWN}",
    "horizontalstrike": f"background:{_ACROSS}",
}
_ENCLOSURE = re.compile(r'<menclose notation="([^"]*)">')
_PLAIN_TAG = re.compile(rf"&lt;(/?(?:{'|'.join(_TEXT_TAGS)})) ?/?&gt;", re.I)
# All that Jupyter shows as a formula, and the code in which it sees none.
_FORMULA = re.compile(
    r"(?P<code>^```.*?(?:^```|\Z)|`[^`\n]{1,500}`|\\\$)"
    r"|\$\$(?P<dollars>.{1,4000}?)\$\$|\\\\?\[(?!\d)(?P<brackets>.{1,4000}?)\\\\?\]"
    r"|^(?P<environment>\\begin\{(?P<name>\w+\*?)\}.{1,4000}?\\end\{(?P=name)\})"
    r"|\\\\?\((?P<parentheses>[^\n]{1,500}?)\\\\?\)"
    r"|\$(?P<dollar>(?:[^$\\\n]|\\.|\n(?!\n)){1,500})\$(?!\d)",
    re.S | re.M,
)
_PERCENT = re.compile(r"(\\.)|%(?:[^\n]*(\n))?", re.S)


@lru_cache(maxsize=16)  # The same prose is shown again for each empty question.
def markdown_html(text: str) -> str:
    try:
        return _cleaner().clean(str(_markdown()(_FORMULA.sub(_as_mistune_reads_it, text))))
    except RecursionError:
        return f"<pre>{escape(text)}</pre>"


def _as_mistune_reads_it(match: re.Match[str]) -> str:
    if inline := match["parentheses"] or match["dollar"]:
        return f"${_on_one_line(inline)}$" if inline.strip() else match[0]
    if displayed := match["dollars"] or match["brackets"] or match["environment"]:
        return f"\n\n$$\n{_on_one_line(displayed)}\n$$\n\n"
    return match[0]


def _on_one_line(latex: str) -> str:
    """A comment ends with its line. A % on the last line was probably meant as a sign."""
    return " ".join(_PERCENT.sub(lambda found: found[1] or found[2] or r"\%", latex).split())


class _Renderer(mistune.HTMLRenderer):
    def link(self, text: str, url: str, title: str | None = None) -> str:
        return f"{text} ({escape(url)})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"[picture: {escape(url[:100])}]"

    def inline_html(self, html: str) -> str:
        """Harmless tags without attributes count. All others are shown as they were typed."""
        return _PLAIN_TAG.sub(r"<\1>", escape(html))

    def block_html(self, html: str) -> str:
        return f"<p>{self.inline_html(html.strip())}</p>\n"

    def inline_math(self, text: str) -> str:
        return _formula(text, "inline")

    def block_math(self, text: str) -> str:
        return _formula(text, "block")


@lru_cache(maxsize=1024)  # A class writes the same few formulas again and again.
def _formula(latex: str, display: str) -> str:
    """MathML, or else the LaTeX as it was typed: never a part of it."""
    try:
        mathml = convert(re.sub(r"\{(align(ed)?|equation)\}", "{align*}", latex), display=display)
        mathml = _ENCLOSURE.sub(lambda found: f'<mrow style="{_ENCLOSURES[found[1]]}">', mathml)
        mathml = mathml.replace("</menclose>", "</mrow>")
        # The converter lets a `<` in `\text` through, which would swallow what follows it.
        tags = {each.tag.rpartition("}")[2] for each in ElementTree.fromstring(mathml).iter()}
    except Exception:  # The converter has a dozen error classes, and no base class for them.
        return f"<code>{escape(latex)}</code>"
    return mathml if tags.issubset(_MATH_TAGS) else f"<code>{escape(latex)}</code>"


@cache
def _markdown() -> Any:
    plugins = ["math", "table", "strikethrough"]
    markdown = mistune.create_markdown(renderer=_Renderer(escape=True), plugins=plugins)
    # A line such as `[a]: unbiased` would define a link, and vanish.
    block = markdown.block
    for rules in (block.rules, block.list_rules, block.block_quote_rules):
        rules.remove("ref_link")
    return markdown


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags={*_TEXT_TAGS, *_MATH_TAGS},
        attributes=_ATTRIBUTES,
        tag_attribute_values={"mrow": {"style": set(_ENCLOSURES.values())}},
    )
