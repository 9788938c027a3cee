"""An assistant's files may be merged in any order, and again."""

import json
import re

import pytest

from harness.notebooks import QUESTION
from tests.support import linux_only
from tests.term.classroom import WEEK1, work

pytestmark = linux_only
ANN, KEY = "Ann Lee_101", f"{WEEK1}/{QUESTION}"


@pytest.fixture
def share(room):
    """The settings in the page of a share that holds Ann's answer."""
    room.grade(room.moodle({ANN: work(essay="The mean score is zero.")}))
    room.run("mark", "--share", path := room.path(".html"))
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def returned(room, share, change):
    path = room.path(".json")
    changes = [{"question": KEY, **change}]
    path.write_text(json.dumps({"course": share["course"], "marker": "Sam", "changes": changes}))
    return path


def marks(room, share, score, **lineage):
    authors = share["decks"][KEY]["cards"][0]["authors"]
    change = {"type": "mark", "authors": authors, "base": {}, "state": {"score": score}}
    return returned(room, share, change | lineage)


def merge(room, path, *options, fails=False):
    """Return Ann's mark afterwards."""
    room.run("mark", "--merge", path, *options, fails=fails)
    with room.gradebook() as book:
        return book.find_grade(QUESTION, WEEK1, WEEK1, ANN).manual_score


@pytest.mark.parametrize("lineage", [{"id": "a", "revision": 1}, {}], ids=["now", "earlier share"])
def test_a_file_merged_again_does_not_restore_a_cleared_mark(room, share, lineage):
    path = marks(room, share, 2, **lineage)
    assert merge(room, path) == 2
    room.mark(ANN, None)
    assert merge(room, path, fails=True) is None
    assert merge(room, path, "--overrule") == 2


def test_a_revision_replaces_only_its_own_earlier_mark(room, share):
    def revision(number, score):
        return marks(room, share, score, id="a", revision=number)

    assert merge(room, revision(1, 2)) == 2
    assert merge(room, revision(3, 1)) == 1
    assert merge(room, revision(2, 0), fails=True) == 1
    assert merge(room, marks(room, share, 0, id="another's", revision=9), fails=True) == 1
    assert merge(room, revision(4, None)) is None
    assert merge(room, revision(1, 2), fails=True) is None
    room.mark(ANN, 0.5)
    assert merge(room, revision(5, 2), fails=True) == 0.5
    use_mine = {"id": "a", "revision": 5, "base": {"score": 0.5}, "is_confirmed": True}
    assert merge(room, marks(room, share, 2, **use_mine)) == 2


def test_a_rubric_item_is_revised_and_is_not_changed_back_by_an_old_file(room, share):
    base = share["decks"][KEY]["questions"][KEY]["rubric"][1]

    def revision(number, points):
        change = {"type": "rubric", "base": base, "item": base | {"points": points}}
        return returned(room, share, change | {"id": "item", "revision": number})

    assert merge(room, marks(room, share, None, state={"items": [base["id"]]})) == base["points"]
    assert merge(room, revision(1, 0.25)) == 0.25
    assert merge(room, revision(2, base["points"])) == base["points"]
    assert merge(room, revision(1, 0.25), fails=True) == base["points"]
