import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.grading.kernels import root_only, take_landlock_from_this_thread


@pytest.fixture(scope="session")
def jails(tmp_path_factory):
    """Keep them out of the machine's own cache, in a folder that all of pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder / "rlcourse"


@pytest.fixture(scope="session")
def jailed(jails):
    """Calls a function on a thread that has no Landlock."""
    with ThreadPoolExecutor(1, initializer=take_landlock_from_this_thread) as thread:
        yield lambda function, *given, **named: thread.submit(function, *given, **named).result()


@pytest.fixture(params=["landlock", pytest.param("jail", marks=root_only)])
def way(request):
    return request.param


@pytest.fixture
def confined(way, request):
    """Calls a function where student code is confined in that way."""
    if way == "jail":
        return request.getfixturevalue("jailed")
    return lambda function, *given, **named: function(*given, **named)
