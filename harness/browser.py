"""Chromium, without the requests that it would make by itself."""

import shutil

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def launch_chromium(playwright, *options):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=[*_QUIET, *options])
