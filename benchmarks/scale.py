"""Whole generated classes, from the LMS download to the report."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.paths import notebook_names
from autograder.samples.sample_class import write_sample_class
from benchmarks.timing import Row, Usage, python

SIX = notebook_names(["01", "02", "03", "04", "05", "06"])
WEEKS = notebook_names([f"{number:02}" for number in range(1, 11)])


def download(folder: Path, students: int, notebooks: Sequence[str], pictures: bool) -> Path:
    # Canvas keeps its ids from week to week, so its students need no roster to be one person.
    lms = "moodle" if len(notebooks) > 1 else "canvas"
    return write_sample_class(folder, students, notebooks, lms, 1, outputs=pictures)[0]


def grade(source: Path, course: Path) -> Usage:
    return python("-m", "rlcourse", "grade", source, "--course", course, with_memory=True)


def whole_class(students: int, pictures: bool, target: str) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        source = download(Path(scratch), students, SIX, pictures)
        first, again = (grade(source, Path(scratch, "course")) for _ in range(2))
        size = source.stat().st_size / 1e6
    return (
        f"{students} students × {len(SIX)} notebooks ({size:.0f} MB zip)",
        f"{first.seconds:.0f} s, {first.megabytes:.0f} MB",
        f"again, with nothing changed: {again.seconds:.1f} s",
        target,
    )


def tenth_week() -> Row:
    """The same download, into a new course and into one that holds nine weeks."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        *earlier, last = (download(folder / name, 300, [name], name == WEEKS[-1]) for name in WEEKS)
        for source in earlier:
            grade(source, folder / "term")
        first, tenth = (grade(last, folder / name).seconds for name in ("new", "term"))
    return (
        "300 students in the tenth week",
        f"{tenth:.1f} s",
        f"as the first week: {first:.1f} s",
        f"{tenth / first:.2f}× (target 1.3×)",
    )


def measure() -> Iterator[Row]:
    yield whole_class(300, pictures=True, target="70 s; 4 s")
    yield tenth_week()
    yield whole_class(300, pictures=False, target="")
    yield whole_class(3000, pictures=False, target="ten times the last at most, 1 GB")
