import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.grading.kernels import root_only, take_landlock_from_this_thread


@pytest.fixture
def jails(tmp_path_factory, monkeypatch):
    """Keep them out of the machine's own cache, in a folder that all of pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared / "cache"))


@pytest.fixture
def image_has_its_jail(tmp_path, monkeypatch):
    """Says whether the one that was made while building has served ever since."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def is_sealed():
        (mirror,) = tmp_path.glob("cache/rlcourse/*/")
        return (mirror / "rlcourse-seal").exists()

    return is_sealed


@pytest.fixture(scope="session")
def thread_without_landlock():
    with ThreadPoolExecutor(1, initializer=take_landlock_from_this_thread) as thread:
        yield thread


@pytest.fixture
def jailed(jails, thread_without_landlock):
    """Calls a function on that thread."""
    return lambda *call, **named: thread_without_landlock.submit(*call, **named).result()


@pytest.fixture(params=["landlock", pytest.param("jail", marks=root_only)])
def way(request):
    return request.param


@pytest.fixture
def confined(way, request):
    """Calls a function where student code is confined in that way."""
    if way == "jail":
        return request.getfixturevalue("jailed")
    return lambda function, *given, **named: function(*given, **named)
