"""The marking page as one file, which is served, or sent to an assistant with its answers."""

import base64
import hashlib
from pathlib import Path

import msgspec

_STATIC = Path(__file__).with_name("static")
_SCRIPTS = ("store.js", "view.js", "keys.js")


def page(settings: dict[str, object]) -> bytes:
    """Only its own script can run in it, and it can fetch only from where it came."""
    script = "".join((_STATIC / name).read_text("utf-8") for name in _SCRIPTS)
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    before, middle, after = (_STATIC / "page.html").read_text("utf-8").split("@INSERT@")
    style = (_STATIC / "page.css").read_text("utf-8")
    before = before.replace("@HASH@", allowed).replace("@STYLE@", style)
    data = msgspec.json.encode(settings).replace(b"<", rb"\u003c")
    return before.encode() + data + (middle + script + after).encode()
