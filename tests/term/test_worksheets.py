"""A Moodle worksheet finds its assignment's downloads by the participant numbers."""

import pytest

from autograder.entities import Student, System, Upload
from autograder.term.ledger import Download, Ledger
from autograder.term.rosters import downloads_of


def account(name, number, group=""):
    return Student(f"{name}_{number}", name, str(number), group=group, system=System.MOODLE)


@pytest.mark.parametrize(
    ("uploader", "row", "is_its_own"),
    [
        (account("Ann Lee", 1), account("Ann Lee", 1), True),
        (account("Ann Lee", 1), account("Lee, Ann Mary", 1), True),
        (account("", 1), account("Ann Lee", 1), True),
        (account("Ann Lee", 1), account("Ann Lee", 2), False),
        (account("Red Pandas", 1), account("Ann Lee", 1), False),
        (account("Red Pandas", 1), account("", 1, group="Red Pandas"), False),
    ],
)
def test_a_number_counts_unless_the_name_contradicts_it(uploader, row, is_its_own):
    ledger = Ledger([Download("week 1", "week1.zip", (Upload(uploader),))])
    assert downloads_of(ledger, [row]) == ([0] if is_its_own else [])
