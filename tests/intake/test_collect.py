"""LMS names here are written out from each system's format, not made by `pack`."""

import gc
import io
import json
import os
import re
import tarfile
import tracemalloc
import zipfile
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.assignments import exercises_by_notebook
from autograder.course.handed_in import Files
from autograder.entities import Student
from autograder.intake import collect, limits, read_submitted
from autograder.names import safe_id
from autograder.samples.packing import SYSTEMS, pack
from autograder.term.ledger import Download, Ledger
from autograder.term.term import Term
from harness.notebooks import hand_in, solved
from rlutils.errors import CourseError

FDSA, ARS = "02_fdsa", "10_ars_in_practice"
EXERCISES = {FDSA: ["forward", "central", "spsa", "kohl"], ARS: ["brs", "update", "moments", "act"]}


def code(topic=FDSA, answered=4):
    stub = '    """Compute it, and\n    return it."""\n    raise NotImplementedError()'
    return [
        f"def {name}(\n    x,\n):\n" + ("    return x" if i < answered else stub)
        for i, name in enumerate(EXERCISES[topic])
    ]


def notebook(topic=FDSA, answered=4, extra=()):
    cells = [{"cell_type": "code", "source": s} for s in [*code(topic, answered), *extra]]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()


GOOD, HALF, UNTOUCHED, OTHER = notebook(), notebook(answered=2), notebook(answered=0), notebook(ARS)
EDITED = notebook(extra=["# edited"])


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir() if name.endswith("/") else path.write_bytes(content)
        os.utime(path, (1e9, 1e9))
    return root


def run(path, **options):
    """What counts, by student and notebook, if the download is for every notebook; and problems."""
    stored = {}

    def keep(_, content):
        stored[str(len(stored))] = content
        return str(len(stored) - 1)

    uploads = list(collect(path, EXERCISES, keep, **options))
    found = {}
    for upload in uploads:
        term = Term(Ledger([Download("", "", (upload,), tuple(EXERCISES))]), EXERCISES)
        (member,) = term.members.values()
        for name, decision in member.decisions.items():
            version = decision.counts.version
            files = {path: stored[key] for path, key in version.files.items()}
            assert (upload.student.id, name) not in found
            found[upload.student.id, name] = SimpleNamespace(
                student=upload.student,
                origin=version.origin,
                content=files.pop(f"{name}.ipynb"),
                files=files,
                timestamp=decision.time,
                is_late=version.is_flagged_late,
                notes=decision.notes + decision.doubts,
            )
    problems = [SimpleNamespace(student=u.student, **vars(p)) for u in uploads for p in u.problems]
    return found, problems


@pytest.fixture(params=["folder", "zip", "wrapped folder", "wrapped zip"])
def download(request, tmp_path):
    def make(files):
        if "wrapped" in request.param:
            files = {f"RL 2026/{name}": content for name, content in files.items()}
        if "zip" in request.param:
            return write(tmp_path, {"download.zip": zipped(files)}) / "download.zip"
        return write(tmp_path / "download", files)

    return make


@pytest.fixture
def ada(tmp_path):
    """Collect one student's files."""

    def hand_in(files):
        found, problems = run(write(tmp_path / "ada", files).parent)
        assert {student for student, _ in found} <= {"ada"}
        return {topic: submission for (_, topic), submission in found.items()}, problems

    return hand_in


def test_moodle_keeps_namesakes_apart_in_all_three_forms(download):
    files = {
        "Ann Lee_101_assignsubmission_file/a.ipynb": GOOD,
        "Ann Lee_101_assignsubmission_onlinetext/onlinetext.html": b"hello",
        "Ann Lee_102_assignsubmission_file_/a.ipynb": HALF,
        "Smith, Jr._103_assignsubmission_file_02_fdsa (1).ipynb": GOOD,
        "=1+1_104_assignsubmission_file/work.zip": zipped({"x/a.ipynb": GOOD}),
        "Participant_105_assignsubmission_file/a.pdf": b"%PDF",
    }
    found, (problem,) = run(download(files))
    assert {(s.student.name, s.student.lms_user_id, s.content) for s in found.values()} == {
        ("Ann Lee", "101", GOOD),
        ("Ann Lee", "102", HALF),
        ("Smith, Jr.", "103", GOOD),
        ("=1+1", "104", GOOD),
    }
    assert problem.student.lms_user_id == "105" and "a.pdf" in problem.cause


def test_canvas(download):
    files = {
        "leeann_11_901_02_fdsa.ipynb": notebook(extra=["import helpers"]),
        "leeann_11_902_helpers-1.py": b"X = 1",
        "leeann_LATE_12_903_1_2_fdsa-2.ipynb": HALF,
        "LATE_anon_aB3x9_904_a.ipynb": GOOD,
        "kimbo_14_link.html": b"<a>",
        "eve_15_905_x_7_assignsubmission_file_a.ipynb": GOOD,
    }
    found, (problem,) = run(download(files))
    assert {student for student, _ in found} == {"leeann_11", "leeann_12", "anon_aB3x9", "eve_15"}
    assert found["leeann_11", FDSA].files["helpers.py"] == b"X = 1"
    assert not found["leeann_11", FDSA].notes and not found["leeann_12", FDSA].files
    assert found["leeann_12", FDSA].is_late and not found["leeann_11", FDSA].is_late
    assert problem.student.lms_user_id == "14"


def test_blackboard_takes_the_latest_attempt_and_its_time(download):
    files = {
        "HW_1_a_lee_attempt_2026-01-05-10-00-00_a.ipynb": GOOD,
        "HW_1_a_lee_attempt_2026-01-06-10-00-00_a.ipynb": HALF,
        "HW_1_a_lee_attempt_2026-01-06-10-00-00.txt": b"Name: Ann Lee (a_lee)\r\nAssignment: HW_1",
        "HW_1_b_lee_attempt_2026-01-05-11-00-00_a.ipynb": GOOD,
    }
    found, problems = run(download(files), timezone=ZoneInfo("Europe/Berlin"))
    assert set(found) == {("a_lee", FDSA), ("b_lee", FDSA)} and not problems
    ann = found["a_lee", FDSA]
    assert (ann.student.name, ann.content) == ("Ann Lee", HALF)
    assert ann.timestamp == datetime(2026, 1, 6, 9)
    assert "2026-01-05-10-00-00" in ann.notes[0]


def test_ilias_gives_each_team_member_the_work(download):
    files = {
        "Blatt 1/Blatt 1.xlsx": b"PK",
        "Blatt 1/Abgaben/Team 7/Lee_Ann_al1_31/Verspaetete Abgabe - a.ipynb": GOOD,
        "Blatt 1/Abgaben/Team 7/Kim_Bo_bk2_32/": b"",
        "Blatt 1/Abgaben/Team 8/Roe_Cy_cr3_33/a.ipynb": HALF,
    }
    found, problems = run(download(files))
    assert {s.student.lms_user_id: s.content for s in found.values()} == {
        "al1": GOOD,
        "bk2": GOOD,
        "cr3": HALF,
    }
    assert found["Lee_Ann_al1_31", FDSA].is_late and not problems


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["ada/x/a.ipynb", "bob/02_fdsa.ipynb"], {"ada", "bob"}),
        (["ada.ipynb", "bob.ipynb", "cy_02_fdsa.ipynb"], {"ada", "bob", "cy"}),
        (["ada/rl_course_week_1/a.ipynb", "ada/rl_course_week_2/a.ipynb", "bo/a"], {"ada", "bo"}),
        (["ada/hw_1_2_a.ipynb", "bob/hw_1_2_a.ipynb"], {"ada", "bob"}),
        ([f"hw_26_1_{n}.ipynb" for n in "abc"], {"hw_26_1_a", "hw_26_1_b", "hw_26_1_c"}),
        ([f"s_{n}_{ARS}.ipynb" for n in (1, 2, 3)], {"s_1", "s_2", "s_3"}),
        (["1001/a.ipynb", "1002/a.ipynb"], {"1001", "1002"}),
        (["s1/a.ipynb", "s2/a.ipynb"], {"s1", "s2"}),
        (["Submissions/Lee_Ann_al1_31/a.ipynb"], {"Lee_Ann_al1_31"}),
        (["Ann_1_assignsubmission_file/a.ipynb", "bob/a.ipynb"], {"Ann_1", "bob"}),
        (["Ann_1_assignsubmission_file/a.ipynb"], {"Ann_1"}),
    ],
)
def test_who_is_a_student(download, files, students):
    found, problems = run(download(dict.fromkeys(files, GOOD) | {"README.md": b"hello"}))
    assert {student for student, _ in found} == students and not problems


def test_several_downloads_in_one_folder_beside_a_students_zip(tmp_path):
    first = {"ann_1_11_a.ipynb": GOOD, "bob_2_12_a.ipynb": GOOD}
    files = {"hw1.zip": zipped(first), "cy.zip": zipped({"a.ipynb": GOOD})}
    files |= {"hw2/ann_1_21_a.ipynb": OTHER, "hw2/bob_2_22_a.ipynb": OTHER}
    found, _ = run(write(tmp_path, files))
    assert set(found) == {(s, n) for s in ("ann_1", "bob_2") for n in EXERCISES} | {("cy", FDSA)}


def test_nbgrader_tree_keeps_ids_and_times(tmp_path):
    files = {
        f"a+b/{FDSA}/x.ipynb": GOOD,
        f"a+b/{FDSA}/timestamp.txt": b"2026-01-05 10:00:00.5 +0100\n",
        f"a_b_c_1/{FDSA}/x.ipynb": GOOD,
        f"a_b_c_1/{FDSA}/timestamp.txt": b"yesterday",
    }
    root = write(tmp_path / "submitted", files)
    found, problems = run(root, skip=[tmp_path])
    stamp = datetime(2026, 1, 5, 9, 0, 0, 500_000)
    assert found["a+b", FDSA].timestamp == stamp and not problems
    assert "holds no time" in found["a_b_c_1", FDSA].notes[0]
    (version,) = read_submitted(root / "a+b" / FDSA, FDSA, EXERCISES, lambda *_: "").versions
    assert (version.notebook, version.submitted) == (FDSA, stamp)
    assert run(root / "a+b" / FDSA / "x.ipynb")[0]["a+b", FDSA].timestamp == stamp


def test_a_student_cannot_date_their_own_lms_upload(download):
    files = {f"{n}_assignsubmission_file/x/a.ipynb": GOOD for n in ("A_1", "B_2")}
    files["A_1_assignsubmission_file/x/timestamp.txt"] = b"2001-01-01 00:00:00 UTC"
    assert [s.timestamp for s in run(download(files))[0].values()] == [None, None]


def test_one_notebook_takes_only_the_modules_it_imports(tmp_path):
    files = {"ada.ipynb": notebook(extra=["import mine"]), "mine.py": b"", "other.py": b""}
    write(tmp_path, files | {"leeann_11_901_a.ipynb": GOOD})
    assert run(tmp_path / "ada.ipynb")[0]["ada", FDSA].files == {"mine.py": b""}
    assert list(run(tmp_path / "leeann_11_901_a.ipynb")[0]) == [("leeann_11", FDSA)]


def test_files_come_along_as_they_lay_and_a_lone_notebook_gets_the_same(tmp_path):
    used = {"lib/a/mine.py": b"open('t.csv')", "t.csv": b"1", "my-helpers.ipynb": b'{"cells": []}'}
    others = {"unused.txt": b"", "page.html": b"", "venv/x.py": b"", f"{ARS}.ipynb": OTHER}
    own = {"a.ipynb": notebook(extra=["import lib.a.mine", "%run my-helpers.ipynb"])}
    folder = write(tmp_path / "in" / "Ann_1_assignsubmission_file" / "rl", own | used | others)
    for source in (tmp_path / "in", folder / "a.ipynb"):
        assert run(source)[0]["Ann_1", FDSA].files == used | {"unused.txt": b""}
    elsewhere = write(tmp_path / "downloads", own | used | others)
    assert run(elsewhere / "a.ipynb")[0]["a", FDSA].files == used


@pytest.mark.parametrize(
    ("files", "student"),
    [
        (["Abgaben/Lee_Ann_al1_31/a.ipynb", "Abgaben/Kim_Bo_bk2_32/a.ipynb"], "Lee_Ann_al1_31"),
        (["x_y_z_1/ada.ipynb"], "ada"),
        (["leeann_11_901_a.ipynb", "leeann_11_902_mine.py", "kimbo_12_903_mine.py"], "leeann_11"),
    ],
)
def test_whose_a_lone_notebook_is(tmp_path, files, student):
    contents = {name: GOOD if name.endswith(".ipynb") else name.encode() for name in files}
    ((key, found),) = run(write(tmp_path, contents) / files[0])[0].items()
    assert key == (student, FDSA)
    assert list(found.files.values()) == [b"leeann_11_902_mine.py"] * (student == "leeann_11")


def test_course_directory_and_links_are_not_entered(tmp_path):
    write(tmp_path, {"in/ada/a.ipynb": HALF, "in/course/x/a.ipynb": GOOD, "out/a.ipynb": GOOD})
    (tmp_path / "in/bob").symlink_to(tmp_path / "out")
    (tmp_path / "in/ada/b.ipynb").symlink_to(tmp_path / "out/a.ipynb")
    found, problems = run(tmp_path / "in", skip=[tmp_path / "in/course"])
    assert [s.content for s in found.values()] == [HALF]
    assert [p.origin for p in problems if "link" in p.cause] == ["ada/b.ipynb", "bob"]


@pytest.mark.parametrize("name", ["x", "X.IPYNB", "x.ipynb.json", "x.txt", "x.pdf", f"{ARS}.ipynb"])
def test_recognised_by_content(ada, name):
    extras = {"data.json": b'{"metadata": 1}', "a.png": b"", "__MACOSX/._x.ipynb": b"\0"}
    found, problems = ada({name: b"\xef\xbb\xbf" + GOOD} | extras)
    assert list(found) == [FDSA] and not problems


def test_borrowing_is_not_merging(ada):
    files = {"a.ipynb": notebook(extra=code(ARS)[:2]), "utils.py": code(ARS)[0].encode()}
    assert list(ada(files)[0]) == [FDSA]
    assert list(ada({"a.ipynb": notebook(extra=code(ARS))})[0]) == [FDSA, ARS]


@pytest.mark.parametrize(
    ("files", "winner", "note"),
    [
        ({"a.ipynb": HALF, f"{FDSA} (1).ipynb": UNTOUCHED}, "a.ipynb", "(1).ipynb (0 answered)"),
        ({"old/a.ipynb": GOOD, "new/a.ipynb": HALF}, "old/a.ipynb", "new/a.ipynb"),
        ({"a (10).ipynb": EDITED, "a (9).ipynb": GOOD}, "a (10).ipynb", "a (9).ipynb"),
        ({"a.ipynb": HALF, "b.ipynb": GOOD[:-30]}, "a.ipynb", "cut off"),
        ({"a.ipynb": UNTOUCHED, "b.ipynb": GOOD[:-30]}, "b.ipynb", "a.ipynb"),
        ({"a.ipynb": HALF, ".ipynb_checkpoints/a.ipynb": GOOD}, "a.ipynb", "4 answered"),
        ({".ipynb_checkpoints/a.ipynb": GOOD}, ".ipynb_checkpoints/a.ipynb", "checkpoint"),
        ({"a.ipynb": GOOD, ".ipynb_checkpoints/a.ipynb": HALF}, "a.ipynb", None),
        ({"a.ipynb": GOOD, "z.zip": zipped({"a.ipynb": GOOD})}, "a.ipynb", None),
        ({"a.ipynb": GOOD, "a.py": "\n".join(code()).encode()}, "a.ipynb", None),
        ({f"{FDSA}.ipynb": b""}, f"{FDSA}.ipynb", None),
    ],
)
def test_which_version_counts(ada, files, winner, note):
    found, problems = ada(files)
    assert found[FDSA].origin == f"ada/{winner}" and not problems
    assert note in " ".join(found[FDSA].notes) if note else not found[FDSA].notes


def test_the_newer_of_two_filled_versions_counts(tmp_path):
    write(tmp_path, {"ada/draft.ipynb": EDITED, "ada/final.ipynb": GOOD})
    os.utime(tmp_path / "ada/draft.ipynb", (2e9, 2e9))
    assert run(tmp_path)[0]["ada", FDSA].content == EDITED


def test_a_script_becomes_a_valid_notebook(ada):
    found, _ = ada({"export.py": "\n# In[1]:\n".join(code()).encode()})
    converted = nbformat.reads(found[FDSA].content.decode(), 4)
    nbformat.validate(converted)
    assert [cell.source for cell in converted.cells] == code()


def test_tar_in_zip_with_its_module(ada):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in {"../../a.ipynb": GOOD, "../../mine.py": b"X = 1"}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    found, _ = ada({"a.zip": zipped({"b.tar.gz": stream.getvalue()})})
    assert (found[FDSA].content, found[FDSA].files) == (GOOD, {"mine.py": b"X = 1"})


def encrypted():
    content = bytearray(zipped({"a.ipynb": GOOD}))
    content[content.index(b"PK\1\2") + 8] |= 1
    return bytes(content)


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"a.ipynb": GOOD})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", encrypted(), "password"),
        ("a.zip", zipped({"a.ipynb": GOOD})[:-30], "damaged"),
        ("a.zip", nested(3), "nested"),
        ("a.zip", zipped({"a.ipynb": b" " * 2**21}), "larger than the limit"),
        ("a.zip", zipped({f"{i}.ipynb": b" " * 10**6 + b"{}" for i in range(5)}), "unpack to more"),
        ("a.zip", zipped(dict.fromkeys(map(str, range(51)), b"")), "50 files"),
        ("a.tar", b"junk", "damaged"),
        ("a.rar", b"Rar!", "cannot be opened"),
        ("a.html", b"<p>def forward(", "only a.html"),
        ("a.ipynb", b"", "empty"),
        ("a.ipynb", b'{"cells": []}', "none of the course's exercises"),
        ("", b"", "no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_problem_is_only_that_students(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    monkeypatch.setattr(limits, "STUDENT_BYTES", 2**21)
    monkeypatch.setattr(limits, "STUDENT_FILES", 50)
    found, problems = run(write(tmp_path, {f"ada/{name}": content, "bob/a.ipynb": GOOD}))
    assert list(found) == [("bob", FDSA)]
    assert {p.student.id for p in problems} == {"ada"} and cause in problems[-1].cause


def test_a_pdf_in_place_of_one_notebook_is_reported(ada):
    _, problems = ada({"a.ipynb": GOOD, f"{FDSA}.pdf": b"%PDF", f"{ARS}.pdf": b"%PDF"})
    assert [problem.origin for problem in problems] == [f"ada/{ARS}.pdf"]


@pytest.mark.parametrize("raw", [b"M\x81ller", "Müller".encode(), "Mu\u0308ller".encode()])
def test_names_in_any_zip_encoding_give_one_id(tmp_path, raw):
    placeholder = "X" * len(raw)
    content = zipped({f"{placeholder}_1_assignsubmission_file/a.ipynb": GOOD})
    write(tmp_path, {"d.zip": content.replace(placeholder.encode(), raw)})
    assert list(run(tmp_path / "d.zip")[0]) == [("Müller_1", FDSA)]


def test_ids_differ_beyond_case(tmp_path):
    names = ["ada", "Ada", "ADA", "a+b", "a*b", "a_b"]
    write(tmp_path, {"d.zip": zipped({f"{name}/a.ipynb": GOOD for name in names})})
    assert len({student.casefold() for student, _ in run(tmp_path / "d.zip")[0]}) == len(names)


def test_nothing_to_read_is_said(tmp_path):
    assert run(tmp_path) == ({}, [])
    for name in ("absent", "cut.zip"):
        with pytest.raises(CourseError, match=name):
            run(write(tmp_path, {"cut.zip": b"PK\3\4"}) / name)


@pytest.mark.parametrize("lms", SYSTEMS)
def test_pack_is_read_back(tmp_path, lms):
    students = [Student(f"student{n:03}", f"Student {n:03}", str(100 + n)) for n in (1, 2)]
    work = {FDSA: GOOD, ARS: OTHER}
    pack(lms, [(s, f"{n}.ipynb", work[n]) for s in students for n in work], tmp_path / "d.zip")
    found, problems = run(tmp_path / "d.zip")
    assert len(found) == 4 and not problems
    assert all(submission.content == work[topic] for (_, topic), submission in found.items())


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=150) | st.sampled_from(["CON", "nul.txt", "..", "a."]))
def test_any_name_gives_a_safe_id(name):
    student_id = safe_id(name)
    assert 0 < len(student_id.encode()) <= 100 and safe_id(student_id) == student_id
    assert not re.search(r'(?i)[<>:"/\\|?*\[\]+\0]|^\.|[. ]$|^(con|nul)(\.|$)', student_id)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(position=st.integers(0, 10**4), byte=st.integers(0, 255))
def test_a_damaged_zip_is_graded_or_reported(tmp_path_factory, position, byte):
    content = bytearray(zipped({"a.ipynb": GOOD}))
    content[position % len(content)] = byte
    found, problems = run(write(tmp_path_factory.mktemp("class"), {"ada/a.zip": content}))
    assert [s.content for s in found.values()] == [GOOD] or problems


def test_a_students_files_are_let_go_without_a_collection(tmp_path):
    notebook = solved()
    notebook["metadata"]["padding"] = "x" * 2**20
    for number in range(20):
        hand_in(tmp_path, f"s{number}", notebook)
    gc.disable()
    tracemalloc.start()
    try:
        assert len(list(collect(tmp_path, exercises_by_notebook(), lambda name, _: name))) == 20
        assert tracemalloc.get_traced_memory()[0] < 5 * 2**20
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize("is_zipped", [True, False])
def test_several_processes_find_and_store_what_one_does(tmp_path, is_zipped):
    files = {
        f"Student {n}_{n}_assignsubmission_file/{name}": content
        for n in range(1, 141)
        for name, content in {
            "a.ipynb": notebook(extra=[f"# {n}"]),
            "b.zip": zipped({"b.ipynb": OTHER}) if n % 7 else b"PK",
            "data.csv": b"the same for all",
        }.items()
    }
    source = write(tmp_path / "in", {"week.zip": zipped(files)} if is_zipped else files)
    one, two = (
        list(collect(source, EXERCISES, Files(tmp_path / str(n)).keep, processes=n)) for n in (1, 2)
    )
    assert len(two) == 140
    assert two == one
    stored = [{p.name: p.read_bytes() for p in tmp_path.glob(f"{n}/*/[!.]*")} for n in (1, 2)]
    assert len(stored[0]) > 140
    assert stored[0] == stored[1]
