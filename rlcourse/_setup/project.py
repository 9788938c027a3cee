"""What a checkout or a bundle declares in its `pyproject.toml`."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

BASE = ""
"""In place of an extra's name: the package itself."""


class Project:
    def __init__(self, file: Path) -> None:
        self.root = file.parent
        declared = tomllib.loads(file.read_text(encoding="utf-8"))
        self.name: str = declared["project"]["name"]
        self._tool = declared["tool"]
        self._lists = self._tool["hatch"]["metadata"]["hooks"]["requirements_txt"]

    @property
    def extras(self) -> list[str]:
        return list(self._lists["optional-dependencies"])

    @property
    def contents(self) -> list[str]:
        """Patterns for the files of the students' package."""
        return self._tool["hatch"]["build"]["targets"]["wheel"]["include"]

    def needs(self, notebooks: Iterable[str]) -> set[str]:
        """The extras that these notebooks use."""
        needs = self._tool.get("rlcourse", {}).get("needs", {})
        return {extra for name in notebooks for extra in needs.get(name, ())}

    def lists(self, extra: str = BASE) -> list[str]:
        """The requirements files of one extra, or of the package itself."""
        if extra == BASE:
            return self._lists["files"]
        return self._lists["optional-dependencies"][extra]

    def requirements(self, extra: str = BASE) -> list[str]:
        texts = ((self.root / name).read_text(encoding="utf-8") for name in self.lists(extra))
        lines = (line.partition("#")[0].strip() for text in texts for line in text.splitlines())
        return [line for line in lines if line and not line.startswith("-")]
