"""Show the cells of a written answer safely, with their pictures and outputs, or say what lacks."""

import base64
import binascii
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

from autograder.grading.safe_html import markdown_html
from rlutils.checks.notebook_file import Cell

MAX_CHARACTERS = 20_000
MAX_OUTPUT_CHARACTERS = 3000
MAX_IMAGE_CHARACTERS = 4_000_000
MAX_IMAGES = 40
_KINDS = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp"}
_KINDS |= {"svg": "svg+xml", "bmp": "bmp", "avif": "avif"}
_DATA = re.compile(r"data:image/([\w+]+);base64,([A-Za-z0-9+/=\s]+)")
_PICTURE = re.compile(
    r"!\[[^\]\n]{0,200}\]\((?P<pasted>data:[^)]*)\)?"
    r"|!\[[^\]\n]{0,200}\]\(<?(?P<named>[^)\n\">]{1,300})(?:>|\"[^\"\n]{0,200}\")*\)"
    r"|<img\b[^<>]{0,200}?\bsrc=[\"'](?P<tagged>[^\"'<>]+)[\"'][^<>]{0,200}>"
)
# As a picture, an SVG can neither run nor fetch. These could if it were opened by itself.
_ACTIVE_SVG = re.compile(
    rb"<(?:\w+:)?(?:script|foreignObject|set|animate)\b|<!ENTITY|<\?xml-s|\son\w+\s*=|@import|\0"
    rb"|href\s*=\s*[\"'](?!#|data:image/(?:png|jpeg))|url\((?![\"']?#)",
    re.I,
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def answer_html(cells: Sequence[Cell], files: Mapping[str, bytes]) -> str:
    page = _Page(files)
    for cell in cells:
        if cell.kind == "markdown":
            page.add_markdown(cell)
        else:
            page.add_plain(cell.source)
            for output in cell.outputs[:MAX_IMAGES]:
                page.add_output(output if isinstance(output, dict) else {})
        if page.room < 0:
            page.parts.append(_note("The rest is only in the submitted file."))
            break
    return "".join(page.parts)


class _Page:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.parts: list[str] = []
        self.room = MAX_CHARACTERS
        self._files = files
        self._image_room, self._images = MAX_IMAGE_CHARACTERS, 0

    def add_markdown(self, cell: Cell) -> None:
        """Its pictures follow its text."""
        pictures, attached = list(_attached(cell)), set(map(unquote, cell.attachments))

        def take_out(picture: re.Match[str]) -> str:
            target = unquote(picture["pasted"] or picture["named"] or picture["tagged"]).strip()
            name = target.removeprefix("attachment:")
            if (name != target and name in attached) or len(pictures) > MAX_IMAGES:
                return ""
            if not (source := target if target.startswith("data:") else self._from_file(target)):
                return f"[The picture {name[:100]} was not handed in.]"
            pictures.append(source)
            return ""

        self.parts.append(markdown_html(self._fit(_PICTURE.sub(take_out, cell.source))))
        for source in pictures[: MAX_IMAGES + 1]:
            self._add_picture(source)

    def add_plain(self, text: str) -> None:
        if text := self._fit(text):
            self.parts.append(f"<pre>{escape(text)}</pre>")

    def add_output(self, output: Mapping[str, Any]) -> None:
        data = output["data"] if isinstance(output.get("data"), dict) else {}
        if pictures := list(_pictures_in(data)):
            self._add_picture(pictures[0])
            return
        error = f"{output['ename']}: {output.get('evalue', '')}" if "ename" in output else ""
        readable = data.get("text/markdown") or data.get("text/latex") or data.get("text/plain")
        text = _COLOURS.sub("", _joined(output.get("text") or readable or error)).rstrip()
        self.add_plain(text[:MAX_OUTPUT_CHARACTERS].encode(errors="replace").decode())
        only_named = bool(data) and (not text or (text[0] == "<" and "text/html" in data))
        if len(text) > MAX_OUTPUT_CHARACTERS or only_named:
            self.parts.append(_note("The whole output is only in the submitted file."))

    def _fit(self, text: str) -> str:
        room, self.room = self.room, self.room - len(text)
        return text[: max(room, 0)]

    def _from_file(self, path: str) -> str:
        kind = _KINDS.get(path.rpartition(".")[2].casefold())
        content = self._files.get(posixpath.normpath(path))
        if not (kind and content):
            return ""
        return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

    def _add_picture(self, source: str) -> None:
        self._images += 1
        if self._images > MAX_IMAGES:
            if self._images == MAX_IMAGES + 1:
                self.parts.append(_note("Further pictures are left out."))
        elif len(source) > self._image_room:
            self.parts.append(_note("A large picture is left out."))
        elif not _is_safe(source):
            self.parts.append(_note("A picture that cannot be shown safely is left out."))
        else:
            self._image_room -= len(source)
            self.parts.append(f'<img src="{source}" alt="" style="max-width:100%">')


def _attached(cell: Cell) -> Iterator[str]:
    for bundle in cell.attachments.values():
        yield next(_pictures_in(bundle if isinstance(bundle, dict) else {}), "")


def _pictures_in(bundle: Mapping[str, Any]) -> Iterator[str]:
    for kind, value in bundle.items():
        if kind.startswith("image/"):
            data = _joined(value)
            if data.lstrip().startswith("<"):  # An SVG may be stored as it is.
                data = base64.b64encode(data.encode(errors="replace")).decode()
            yield f"data:{kind};base64,{data}"


def _is_safe(source: str) -> bool:
    if not (match := _DATA.fullmatch(source)) or match[1] not in _KINDS.values():
        return False
    try:
        return match[1] != "svg+xml" or not _ACTIVE_SVG.search(base64.b64decode(match[2]))
    except binascii.Error:
        return False


def _joined(value: Any) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def _note(text: str) -> str:
    return f"<p>[{text}]</p>"
