"""Put the site together: Sphinx makes the pages, and the search and the checks are added."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import nbformat

from autograder.building.site.fetching import Unavailable
from autograder.building.site.front_page import with_path
from autograder.building.site.pages import page_of
from autograder.building.site.runtime import write_runtime
from autograder.paths import DOCS, notebook_names
from rlutils.errors import CourseError
from rlutils.paths import NOTEBOOKS

_FILES = Path(__file__).parent / "files"
_REFERENCE_PAGES = ("lectures.md", "notation.md")
_BUILT_FOLDERS = ("_images", "_runtime", "_sources", "_static", "notebooks")


def build_site(out: Path, say: Callable[[str], None]) -> None:
    if not all(map(importlib.util.find_spec, ("sphinx", "myst_nb", "furo", "nbclassic"))):
        raise CourseError('The site needs its extra: pip install ".[site]"')
    from autograder.building.site.search import write_index  # It needs that extra.

    if any(out.glob("*")) and not (out / ".buildinfo").is_file():
        raise CourseError(f"{out} holds files and is no earlier site. Choose another folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        _write_sources(source)
        try:
            write_runtime(built / "_runtime", say)
        except Unavailable as reason:
            say(f"{reason}\nThe site can be read, but has no Check buttons. Build it again later.")
        _run_sphinx(source, built, has_checks=(built / "_runtime").exists())
        write_index(built)
        (built / "notebooks").mkdir()
        for name in notebook_names():
            shutil.copy(NOTEBOOKS / f"{name}.ipynb", built / "notebooks")
        (built / ".nojekyll").touch()  # Or GitHub Pages drops the folders that start with _.
        _clear(out)
        shutil.copytree(built, out, dirs_exist_ok=True)


def _run_sphinx(source: Path, built: Path, *, has_checks: bool) -> None:
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--doctree-dir", f"{source}-doctrees"]
    sphinx += ["--html-define", f"checks={'yes' if has_checks else 'no'}"]
    if subprocess.run([*sphinx, source, built], check=False).returncode:
        raise CourseError("Sphinx could not build the site; the lines above say why.")


def _clear(site: Path) -> None:
    """Remove what an earlier build wrote. What a publisher has added, such as `.git`, stays."""
    for folder in _BUILT_FOLDERS:
        shutil.rmtree(site / folder, ignore_errors=True)
    for page in site.glob("[0-9]*_*.html"):
        page.unlink()


def _write_sources(source: Path) -> None:
    shutil.copytree(_FILES, source)
    for page in _REFERENCE_PAGES:
        shutil.copy(DOCS / page, source)
    names = notebook_names()
    for name in names:
        nbformat.write(page_of(name), source / f"{name}.ipynb")
    front = source / "index.md"
    front.write_text(with_path(front.read_text(encoding="utf-8"), names), encoding="utf-8")
    shutil.copytree(_mathjax_folder(), source / "static" / "mathjax")


def _mathjax_folder() -> Path:
    """Jupyter's own copy of MathJax, with which formulas render without a network."""
    package = importlib.util.find_spec("nbclassic")
    assert package and package.origin
    return Path(package.origin).parent / "static" / "components" / "MathJax"
