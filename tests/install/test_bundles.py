"""Bundles add up to one course, in whatever order they are run."""

import json
from itertools import permutations

import pytest

from rlcourse._setup.bundles import MANIFEST, take_in

WEEKS = {
    1: {"code.py": "1", "gone.py": "1", "notebooks/04.ipynb": "1", "notebooks/05.ipynb": "1"},
    2: {"code.py": "2", "same.py": "", "notebooks/05.ipynb": "2", "notebooks/06.ipynb": "2"},
    3: {"code.py": "3", "same.py": "", "notebooks/07.ipynb": "3"},
}
TERM = WEEKS[3] | {"notebooks/04.ipynb": "1", "notebooks/05.ipynb": "2", "notebooks/06.ipynb": "2"}


def unpack(week, folder):
    (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    for name, text in WEEKS[week].items():
        (folder / name).write_text(text)
    (folder / MANIFEST).write_text(json.dumps({"made": week, "files": list(WEEKS[week])}))
    return folder


def contents(course):
    paths = [*course.glob("*.py"), *course.glob("notebooks/*")]
    return {path.relative_to(course).as_posix(): path.read_text() for path in paths}


@pytest.mark.parametrize("one_folder", [True, False])
@pytest.mark.parametrize("order", list(permutations(WEEKS)))
def test_the_latest_code_and_the_latest_of_each_notebook(order, one_folder, tmp_path):
    for week in [*order, *order]:
        take_in(unpack(week, tmp_path / ("all" if one_folder else str(week))), tmp_path / "course")
    assert contents(tmp_path / "course") == TERM


def test_a_bundle_that_was_unpacked_and_never_run_still_counts(tmp_path):
    for week in WEEKS:
        unpack(week, tmp_path / "all")
    take_in(tmp_path / "all", tmp_path / "course")
    assert contents(tmp_path / "course") == TERM


def test_unchanged_files_keep_their_time_and_a_lost_one_comes_back(tmp_path):
    course = tmp_path / "course"
    take_in(unpack(2, tmp_path / "2"), course)
    written = (course / "same.py").stat().st_mtime_ns
    take_in(unpack(3, tmp_path / "3"), course)
    (course / "code.py").unlink()
    take_in(tmp_path / "3", course)
    assert (course / "same.py").stat().st_mtime_ns == written
    assert (course / "code.py").read_text() == "3"
