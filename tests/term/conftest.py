import pytest

from tests.term.classroom import Classroom, remembering_engine


@pytest.fixture
def room(tmp_path):
    with remembering_engine():
        yield Classroom(tmp_path)
