"""Which Pythons the course's libraries are published for."""

import os
import platform
import sys
import sysconfig

RECOMMENDED = "3.13"
"""It has wheels of everything on every supported system, Intel Macs included."""


def this_system() -> str:
    # A Mac's Python may be built for both processors.
    return f"macos-{platform.machine()}" if sys.platform == "darwin" else sysconfig.get_platform()


def is_known_to_lack_wheels(system: str, version: tuple[int, int]) -> bool:
    """For any other Python, the installer finds out."""
    return system in ("win32", "win-arm64") or (system == "macos-x86_64" and version >= (3, 14))


def which_python_to_get() -> str:
    kind = "the 64-bit x86 build (also on an Arm laptop) of " if os.name == "nt" else ""
    command = f"py -{RECOMMENDED}" if os.name == "nt" else f"python{RECOMMENDED}"
    return (
        f"Some of the course's libraries are not published for Python {platform.python_version()} "
        f"on {this_system()}.\nGet {kind}Python {RECOMMENDED}, and run `{command} run.py`. "
        "If that is what you have, use the course's notebooks for Colab."
    )
