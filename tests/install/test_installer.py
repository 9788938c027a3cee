"""Real uv and pip, behind a package index of the test's own that wants a password."""

import base64
import functools
import http.server
import os
import subprocess
import threading
import venv
import zipfile

import pytest
from uv import find_uv_bin

from rlcourse._setup.installing import Installer
from tests.support import linux_only

pytestmark = linux_only


class Index(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'ada:secret').decode()}":
            return self.send_error(401)
        self.server.clients.add(self.headers["User-Agent"].partition("/")[0])
        return super().send_head()

    def log_message(self, *_):
        pass


def publish(index, name, tag):
    (index / name).mkdir(parents=True)
    with zipfile.ZipFile(index / name / f"{name}-1-{tag}.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        about = f"{name}-1.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{about}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def university(tmp_path, monkeypatch):
    """A new environment's Python, and the clients that have been to the index."""
    publish(tmp_path / "index", "campus", "py3-none-any")
    publish(tmp_path / "index", "ancient", "cp36-cp36m-manylinux1_x86_64")
    (tmp_path / "index" / "ancient" / "ancient-1.tar.gz").touch()
    handler = functools.partial(Index, directory=tmp_path / "index")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.clients = set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://ada:secret@127.0.0.1:{server.server_port}"
        (tmp_path / "pip.conf").write_text(
            f"[global]\nindex-url = {address}/wrong\nextra-index-url =\n"
            f"[install]\nindex-url = {address}\n"
        )
        for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
        monkeypatch.setenv("UV_NO_CACHE", "1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        venv.create(tmp_path / "env", symlinks=True)
        yield tmp_path / "env" / "bin" / "python", server.clients
        server.shutdown()


def test_uv_uses_pips_index_and_builds_nothing(university):
    python, clients = university
    python.with_name("uv").symlink_to(find_uv_bin())
    installer = Installer(python)
    installer.install(["campus"])
    subprocess.run([python, "-c", "import campus"], check=True)
    with pytest.raises(SystemExit, match=r"Get Python 3\.\d+"):
        installer.install(["ancient"])
    assert clients == {"uv"}


def test_pip_takes_over_where_the_index_has_no_uv(university):
    python, clients = university
    Installer(python).install(["campus"])
    subprocess.run([python, "-c", "import campus"], check=True)
    assert clients == {"pip"}
