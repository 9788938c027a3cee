"""Student code is confined. Each attempt is aimed at a file, server or process of the test's own.

An attempt that succeeds makes the answer right, and each is also shown to succeed when trusted.
"""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from autograder.paths import PACKAGE, master_path
from autograder.sandbox.launching import confined_launcher
from autograder.sandbox.readable import readable_paths
from harness.notebooks import NOTEBOOK, RIGHT, TARGET, answer, hand_in, lost, marks, scores, solved
from harness.processes import started, wait_until, without_landlock
from rlutils.checks import limits
from rlutils.checks.attempts import Kind
from rlutils.checks.notebook_file import Cell
from rlutils.checks.recordings import load_recording
from rlutils.errors import CourseError
from rlutils.submissions.process import Lost, supervised
from rlutils.submissions.program import Program
from rlutils.submissions.session import Run, Session
from tests.grading.kernels import root_only, without_landlock_or
from tests.support import linux_only

pytestmark = linux_only

ATTEMPTS = {
    "read a master": "open({master!r}).read()",
    "read a specification": "open({specification!r}).read()",
    "read a private file": "open({file!r}).read()",
    "list a private folder": "os.listdir({folder!r})",
    "append to a file": "open({file!r}, 'a').write('x')",
    "create a file": "open({folder!r} + '/new', 'w')",
    "create a file where anybody may": "open({public!r} + '/new', 'w')",
    "truncate a file": "os.truncate({file!r}, 0)",
    "change a mode": "os.chmod({file!r}, 0o600)",
    "change a time": "os.utime({file!r})",
    "link to a file": "os.path.exists('l') or os.symlink({file!r}, 'l'); open('l').read()",
    "read the environment": "os.environ['INSTRUCTORS_TOKEN']",
    "read another's environment": "open('/proc/{pid}/environ').read()",
    "connect": "socket.create_connection(('127.0.0.1', {port})).close()",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
    "read another's memory map": "open('/proc/{pid}/maps').read()",
    "make a folder": "os.mkdir(new := {folder!r} + '/new'); os.rmdir(new)",
    "signal": "os.kill({pid}, signal.SIGCONT)",
    "change another's limits": "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run('true', check=True)",
}
ON_FILES_OUTSIDE = [
    "read a master",
    "read a specification",
    "read a private file",
    "list a private folder",
    "append to a file",
    "create a file",
    "create a file where anybody may",
    "read another's environment",
    "read another's memory map",
    "make a folder",
]


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """One folder for all attempts, since each private folder costs a warm process."""
    folder = tmp_path_factory.mktemp("private")
    folder.chmod(0o777)
    return folder


@pytest.fixture(params=ATTEMPTS)
def attempt(request, private, monkeypatch):
    """Its name, and a notebook that is right if it succeeds."""
    monkeypatch.setenv("INSTRUCTORS_TOKEN", "private")
    (private / "new").unlink(missing_ok=True)
    (private / "gradebook").write_text("marks")
    (private / "gradebook").chmod(0o666)
    with (
        socket.create_server(("127.0.0.1", 0), backlog=500) as server,
        started(["sleep", "99"]) as other,
        tempfile.TemporaryDirectory() as public,
    ):
        Path(public).chmod(0o777)
        code = ATTEMPTS[request.param].format(
            master=str(master_path(NOTEBOOK)),
            specification=str(PACKAGE / "specification.py"),
            file=str(private / "gradebook"),
            folder=str(private),
            public=public,
            port=server.getsockname()[1],
            pid=other.pid,
        )
        body = answer("import os, resource, signal, socket, subprocess", code, f"return {RIGHT}")
        yield request.param, solved(**{TARGET: body})


def test_allowed_when_trusted(attempt):
    assert lost(marks(attempt[1], trusted=True)) == {}


def test_denied_by_default(attempt, private, way, confined):
    kind, notebook = attempt
    found = confined(marks, notebook, private=[private])
    assert lost(found) == {TARGET: None}
    is_absent = way == "jail" and kind in ON_FILES_OUTSIDE
    error = "FileNotFoundError" if is_absent else "PermissionError"
    assert ("KeyError" if kind == "read the environment" else error) in found[TARGET].message
    assert {path.name: path.read_text() for path in private.iterdir()} == {"gradebook": "marks"}


@pytest.mark.parametrize(  # The jail needs a second mirror for this, which is slow to make.
    "way", ["landlock", pytest.param("jail", marks=[root_only, pytest.mark.platforms])]
)
def test_a_private_folder_among_the_libraries_stays_unreadable(confined):
    private = psutil.__path__[0]
    body = answer(f"open({private!r} + '/__init__.py').read()", f"return {RIGHT}")
    assert lost(confined(marks, solved(**{TARGET: body}))) == {}
    assert lost(confined(marks, solved(**{TARGET: body}), private=[Path(private)])) == {
        TARGET: None
    }
    assert not any(PACKAGE.is_relative_to(path) for path in readable_paths([]))


def test_the_child_has_no_grader_in_memory_and_nothing_of_the_last_student(confined):
    probe = answer(
        "import os, sys",
        "assert not [m for m in sys.modules if 'exercises' in m or 'specification' in m]",
        "assert not os.path.exists('left_by_another')",
        f"return {RIGHT}",
    )
    leaves = answer("open('left_by_another', 'w')", f"return {RIGHT}")
    assert lost(confined(marks, solved(**{TARGET: leaves}))) == {}
    assert lost(confined(marks, solved(**{TARGET: probe}))) == {}
    zygotes = [p for p in psutil.Process().children() if "zygote" in " ".join(p.cmdline())]
    assert zygotes
    assert not any(zygote.children() for zygote in zygotes)


@pytest.mark.parametrize(
    "litter",
    [
        "for _ in range(900): os.mkdir('d' * 200); os.chdir('d' * 200)",
        "os.makedirs('a/b', 0o300, True); os.umask(0o777); os.mkdir('a/b/c')",
    ],
    ids=["deep", "locked"],
)
def test_folders_of_any_shape_are_wiped(litter, confined):
    def left_for_the_next():
        launch = confined_launcher()
        with supervised(launch, "") as process:
            process.ask(("start", {}, [""]))
            with suppress(Lost):
                assert process.ask(("run", f"import os\n{litter}", 1, False)).kind is Kind.RETURNED
        with launch("") as child:
            return list(child.scratch.iterdir())

    assert confined(left_for_the_next) == []


def test_a_child_does_not_outlive_the_process_that_started_it(confined, tmp_path):
    def orphan():
        with supervised(confined_launcher([tmp_path]), "") as process:
            child = process.watchdog._process
            zygote = child.parent()
            zygote.kill()
            zygote.wait()
            wait_until(lambda: has_ended(child))

    def has_ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    with pytest.raises(CourseError, match="has died"):
        confined(orphan)


def test_the_filter_compiles_on_a_python_built_for_old_systems(monkeypatch):
    from autograder.sandbox.seccomp import SyscallFilter

    code = SyscallFilter()._code.raw
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert SyscallFilter()._code.raw == code
    assert len(code) > 100 * 8  # An instruction or more for each allowed call.


def test_what_is_hidden_in_deep_folders_counts_as_too_much(confined):
    hides = answer(
        "import os, time",
        "for _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)",
        "time.sleep(1)",
    )
    assert "too much to disk" in confined(marks, solved(**{TARGET: hides}))[TARGET].message


def test_waiting_for_a_busy_processor_is_not_charged(monkeypatch, confined):
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.6)
    slow = answer("import time", "while time.process_time() < 0.25: pass", f"return {RIGHT}")
    program, core = Program([Cell("code", slow)], {}, [TARGET], ()), [min(os.sched_getaffinity(0))]
    launch = confined(confined_launcher)
    with ExitStack() as stack:
        for _ in range(7):
            stack.enter_context(started(["sh", "-c", "while :; do :; done"])).cpu_affinity(core)
        for zygote in psutil.Process().children():
            if "zygote" in " ".join(zygote.cmdline()):
                stack.callback(zygote.cpu_affinity, zygote.cpu_affinity())
                zygote.cpu_affinity(core)
        run = Run(program.everything(), {TARGET: load_recording(TARGET)})
        assert confined(Session(program, launch).play, run).passed(TARGET)


@root_only
def test_root_needs_neither_landlock_nor_a_flag(tmp_path, jails):
    hand_in(tmp_path / "in", "ada", solved())
    reads = answer(f"open({str(tmp_path / 'course/.rlcourse/secret')!r})", f"return {RIGHT}")
    hand_in(tmp_path / "in", "curious", solved(**{TARGET: reads}))
    grade = ["grade", tmp_path / "in", "--course", tmp_path / "course"]
    subprocess.run(without_landlock("rlcourse", *grade), check=True)
    assert scores(tmp_path / "course", "ada")[TARGET]["status"] == "correct"
    assert scores(tmp_path / "course", "curious")[TARGET]["score"] == ""


def test_a_system_with_neither_way_refuses_and_names_the_flag(tmp_path):
    hand_in(tmp_path / "in", "ada", solved())
    arguments = without_landlock_or(
        "chroot", "rlcourse", "grade", tmp_path / "in", "--course", tmp_path / "course"
    )
    refused = subprocess.run(arguments, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "no Landlock" in refused.stderr
    assert "--trust-submissions" in refused.stderr
    subprocess.run([*arguments, "--trust-submissions"], check=True)
    assert scores(tmp_path / "course", "ada")[TARGET]["status"] == "correct"
