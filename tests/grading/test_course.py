"""From a folder of submissions to marks, with real nbgrader beside us."""

import hashlib
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest
from nbgrader.api import Gradebook

from autograder.samples.sample_class import filled_notebook
from harness.notebooks import (
    NOTEBOOK,
    QUESTION,
    TARGET,
    WRONG,
    answer,
    encoded,
    hand_in,
    points,
    rows,
    scores,
    solved,
)
from harness.processes import command, run, started, wait_until
from tests.support import linux_only
from tests.term.classroom import remembering_engine, run_here

pytestmark = linux_only
STOCK_EXPORT = "--exporter=nbgrader.plugins.export.CsvExportPlugin"
mistaken = solved(**{TARGET: answer("return 0")})
with_essay = solved(**{QUESTION: "The mean score is zero."})


def rlcourse(*arguments, **options):
    with remembering_engine():
        return run_here(*arguments, **options)


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def mark_by_hand(course, student, cell, score, comment=None):
    """As Formgrader's handlers do."""
    with gradebook(course) as book:
        grade = book.find_grade(cell, NOTEBOOK, NOTEBOOK, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            book.find_comment(cell, NOTEBOOK, NOTEBOOK, student).manual_comment = comment
        book.db.commit()


def exported(course, *options):
    run("nbgrader", "export", *options, cwd=course)
    return {r["student_id"]: r for r in rows(course / "grades.csv") if r["assignment"] == NOTEBOOK}


def totals(course):
    rlcourse("export", "--course", course)
    return {row["student"]: row for row in rows(course / "grades.csv")}


def digest(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("graded")
    hand_in(root / "in", "ada", with_essay)
    hand_in(root / "in", "bo", mistaken, "week four (1).ipynb")
    hand_in(root / "in", "cy", encoded(solved())[:9000])
    hand_in(root / "in", "di", b"%PDF-1.4", "answers.pdf")
    (root / "roster.csv").write_text(
        "login;name\nada;=1+1\nbo;Smith, Jr.\ncy;C\ndi;D\ned;Ed Absent\n"
    )
    before = digest(root / "in")
    run(
        "rlcourse",
        "grade",
        root / "in",
        "--course",
        root / "course",
        "--roster",
        root / "roster.csv",
    )
    assert digest(root / "in") == before
    return root


@pytest.fixture
def inbox(graded, tmp_path):
    return shutil.copytree(graded / "in", tmp_path / "in")


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded / "course", tmp_path / "course")


def test_scores_tell_zero_unreadable_missing_and_pending_apart(course):
    header = (course / "scores.csv").read_text().splitlines()[0]
    assert header == "student,notebook,exercise,score,max_score,status,message"
    found = {s: scores(course, s)[TARGET] for s in ("ada", "bo", "cy", "di", "ed")}
    assert {s: (row["score"], row["status"]) for s, row in found.items()} == {
        "ada": (str(points(TARGET)), "correct"),
        "bo": ("0.0", "wrong"),
        "cy": ("", "unreadable"),
        "di": ("", "unreadable"),
        "ed": ("", "missing"),
    }
    assert scores(course, "ada")[QUESTION]["status"] == "pending"
    report = (course / "report.html").read_text("utf-8")
    assert "answers.pdf" in report
    assert "cut off" in report


def test_every_export_agrees_and_keeps_names_as_text(course):
    stock, safe, ours = exported(course, STOCK_EXPORT), exported(course), totals(course)
    for student, score in {"ada": points(), "bo": points() - points(TARGET)}.items():
        assert float(stock[student]["score"]) == float(safe[student]["score"]) == score
        assert float(ours[student]["total"]) == score
    assert (ours["ada"]["name"], ours["bo"]["name"]) == ("'=1+1", "Smith, Jr.")
    assert (safe["ada"]["last_name"], safe["ada"]["status"]) == ("'=1+1", "pending")
    assert (safe["ed"]["score"], safe["ed"]["status"]) == ("", "missing")


def test_nbgrader_autograde_gives_the_same_marks_confined(course):
    before = rows(course / "scores.csv")
    tree, spy = course / "submitted", answer(f"open({str(course / 'gradebook.db')!r})", "return 0")
    hand_in(
        tree / "fay", NOTEBOOK, b"\xef\xbb\xbf" + encoded(solved(**{TARGET: spy})), "x (1).ipynb"
    )
    hand_in(tree / "fay", NOTEBOOK, b"<script></script>", "page.html")
    hand_in(tree / "bo", NOTEBOOK, solved())
    run("nbgrader", "autograde", NOTEBOOK, cwd=course)
    stock = exported(course, STOCK_EXPORT)
    assert float(stock["bo"]["score"]) == points()
    assert float(stock["fay"]["score"]) == points() - points(TARGET)
    assert not list((course / "autograded").rglob("*.html"))
    assert "graded: 0." in rlcourse("grade", tree, "--course", course)
    assert "PermissionError" in scores(course, "fay")[TARGET]["message"]
    unchanged = [row for row in rows(course / "scores.csv") if row["student"] not in ("bo", "fay")]
    assert unchanged == [row for row in before if row["student"] != "bo"]


def test_manual_marks_survive_a_regrade_and_a_changed_answer_is_flagged(course, inbox):
    mark_by_hand(course, "ada", QUESTION, 1.5, "Say *why* it is zero.")
    hand_in(
        inbox, "ada", solved(**{QUESTION: "The mean score is zero.", TARGET: answer("return 0")})
    )
    assert "graded: 1. Unchanged: 2." in rlcourse("grade", inbox, "--course", course)
    assert float(totals(course)["ada"]["total"]) == points() - points(TARGET) + 1.5
    assert scores(course, "ada")[QUESTION]["status"] == "marked"
    assert "Say <em>why</em>" in (course / "feedback" / "ada" / "feedback.html").read_text("utf-8")
    assert (course / "superseded" / "ada" / NOTEBOOK / "1" / f"{NOTEBOOK}.ipynb").is_file()

    hand_in(inbox, "ada", solved(**{QUESTION: "Something else."}))
    rlcourse("grade", inbox, "--course", course)
    row = scores(course, "ada")[QUESTION]
    assert (row["score"], row["status"]) == ("1.5", "recheck")


def test_a_version_that_cannot_be_read_leaves_no_stale_score(course):
    hand_in(course / "submitted" / "ada", NOTEBOOK, encoded(solved())[:9000])
    rlcourse("grade", "--course", course)
    assert totals(course)["ada"][NOTEBOOK] == ""
    assert float(exported(course, STOCK_EXPORT)["ada"]["score"]) == 0


def test_a_problem_that_was_put_right_is_no_longer_listed(course, tmp_path):
    hand_in(tmp_path / "late", "di", solved())
    assert "answers.pdf" not in rlcourse("grade", tmp_path / "late", "--course", course)
    assert scores(course, "di")[TARGET]["status"] == "correct"


def test_a_problem_outlasts_the_next_download_and_an_earlier_mark(course, inbox):
    shutil.rmtree(inbox)
    hand_in(inbox, "ada", solved("05_reward_to_go"), "05.ipynb")
    hand_in(inbox, "bo", b"Rar!", "fixed.rar")
    assert "fixed.rar" in rlcourse("grade", inbox, "--course", course)
    assert scores(course, "di")[TARGET]["status"] == "unreadable"


def test_handing_in_the_same_work_again_does_not_make_it_late(tmp_path):
    def attempt(day, notebook, zone):
        hand_in(tmp_path, day, notebook, f"Sheet_ann_attempt_2027-01-{day}-23-30-00_work.ipynb")
        output = rlcourse("grade", tmp_path / day, "--course", course, "--timezone", zone)
        return float(totals(course)["ann"]["late_penalty"]), output

    course = tmp_path / "course"
    attempt("10", solved(), "UTC")
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.LatePenalty.percent_per_day = 10")
    rlcourse(
        "deadline", "04", "2027-01-10 23:59", "--course", course, "--timezone", "Europe/Berlin"
    )
    assert attempt("10", solved(), "Europe/Berlin")[0] == 0
    assert attempt("17", solved() | {"metadata": {"run": "again"}}, "Europe/Berlin")[0] == 0
    penalty, output = attempt("17", with_essay, "Europe/Berlin")
    assert penalty > 0
    assert "replaced a version" in output


def test_notebooks_graded_one_by_one_stay_apart(inbox, tmp_path):
    for student in ("ada", "cy"):
        rlcourse("grade", inbox / student / f"{NOTEBOOK}.ipynb", "--course", tmp_path / "course")
    assert {row["student"] for row in rows(tmp_path / "course" / "scores.csv")} == {"ada", "cy"}


def test_untouched_notebooks_in_a_students_folder_change_nobodys_marks(course, tmp_path):
    week = tmp_path / "week5"
    hand_in(week, "ada", solved("05_reward_to_go"), "05.ipynb")
    for name in (NOTEBOOK, "06_reinforce"):
        hand_in(week, "ada", filled_notebook(name, {}), f"{name}.ipynb")
    rlcourse("grade", week, "--course", course)
    assert scores(course, "ada")[TARGET]["status"] == "correct"
    assert {row["notebook"] for row in scores(course, "bo").values()} == {
        NOTEBOOK,
        "05_reward_to_go",
    }
    sheet = tmp_path / "canvas.csv"
    sheet.write_text("Student,ID,Login,Section,Week 4 (7)\nPoints Possible,,,,20\nA,1,ada,,\n")
    assert "06_reinforce" not in rlcourse("export", "--course", course, "--into", sheet)
    hand_in(tmp_path / "late", "di", solved())
    rlcourse("grade", tmp_path / "late", "--course", course)
    assert "--notebook" in rlcourse("export", "--course", course, "--into", sheet, fails=True)


def test_one_person_with_two_moodle_numbers_is_one_row_and_never_missing(tmp_path):
    course = tmp_path / "course"
    for number, name in ((101, NOTEBOOK), (202, "05_reward_to_go")):
        week, roster = tmp_path / name, tmp_path / f"{name}.csv"
        hand_in(week, f"Ann Lee_{number}_assignsubmission_file", solved(name), "work.ipynb")
        roster.write_text(f"ID,Name,Email\n{number},Ann Lee,ann@example.org\n")
        assert "attention" not in rlcourse("grade", week, "--course", course, "--roster", roster)
    assert "missing" not in {row["status"] for row in rows(course / "scores.csv")}
    (row,) = totals(course).values()
    assert (float(row[NOTEBOOK]), row["status"]) == (points(), "graded")


def test_due_dates_penalties_and_extensions(course):
    def deadline(due, *options):
        rlcourse("deadline", "04", due, "--course", course, "--timezone", "Europe/Berlin", *options)

    (course / "submitted" / "ada" / NOTEBOOK / "timestamp.txt").write_text("2027-01-11 23:30 UTC")
    config = course / "nbgrader_config.py"
    config.write_text(config.read_text().replace("percent_per_day = 0", "percent_per_day = 10"))
    rlcourse("grade", "--course", course)
    deadline("2027-01-10 23:59")
    mark_by_hand(course, "ada", QUESTION, 2)
    # Half past midnight in Berlin: the second day has begun. The penalty covers the manual mark.
    assert float(exported(course)["ada"]["score"]) == pytest.approx(0.8 * (points() + 2))
    assert float(exported(course, STOCK_EXPORT)["ada"]["score"]) == pytest.approx(
        0.8 * (points() + 2)
    )
    deadline("2027-01-12 00:30", "--student", "ada")
    deadline("2027-01-09 12:00")
    assert float(totals(course)["ada"]["total"]) == points() + 2


def test_feedback_holds_the_students_code_and_mistake_but_no_solution(course, inbox):
    own = answer("return sum(v * s for v, s in zip(values, scores))  # <b>mine</b>")
    hand_in(inbox, "bo", solved(**{TARGET: own}))
    rlcourse("grade", inbox, "--course", course)
    page = (course / "feedback" / "bo" / "feedback.html").read_text("utf-8")
    name = scores(course, "bo")[TARGET]["message"].partition(".")[0]
    assert "&lt;b&gt;mine" in page
    assert name in page
    assert name.lower() in (course / "report.html").read_text("utf-8").lower()
    assert WRONG not in page
    assert "Model answer" not in page


def test_an_existing_nbgrader_course_keeps_its_settings(tmp_path, inbox):
    course = tmp_path / "theirs"
    course.mkdir()
    (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'rl101'")
    rlcourse("grade", inbox / "ada" / f"{NOTEBOOK}.ipynb", "--course", course)
    assert (course / "nbgrader_config.py").read_text().startswith("c.CourseDirectory.course_id")
    assert [float(row["score"]) for row in exported(course).values()] == [points()]


@pytest.mark.parametrize("lms", ["moodle", "canvas", "ilias", "blackboard"])
def test_the_sample_class_from_download_to_upload(tmp_path, lms):
    folder = tmp_path / "my trial"
    advice = rlcourse("sample", folder, "--lms", lms, "--students", 6, "--notebook", "04")
    for line in re.findall("rlcourse .*", advice):
        assert "no row" not in rlcourse(*shlex.split(line)[1:])
    assert len({row["student"] for row in rows(folder / "course" / "scores.csv")}) == 6


def test_killed_and_concurrent_runs_end_with_the_marks_of_one_clean_run(tmp_path):
    def done():
        with closing(sqlite3.connect(course / "gradebook.db")) as db:
            return db.execute("SELECT count(*) FROM rlcourse_result").fetchone()[0]

    course, clean = tmp_path / "course", tmp_path / "clean"
    slow = answer("import time", "time.sleep(0.005)", f"return {WRONG}")
    for number in range(40):
        own = {TARGET: f"{slow}# {number}"} if number % 2 else {QUESTION: f"Essay {number}."}
        hand_in(tmp_path / "in", f"s{number}", solved(**own))
    grade = ("grade", tmp_path / "in", "--workers", 2, "--course")
    for moment in (
        lambda: (course / "gradebook.db").exists(),
        lambda: (course / "submitted").exists(),
        done,
    ):
        with started(command("rlcourse", *grade, course)) as process:
            wait_until(moment)
            family = process.children(recursive=True)
            process.kill()
        wait_until(lambda family=family: not any(map(alive, family)))
    assert 0 < done() < 40
    runs = [subprocess.Popen(command("rlcourse", *grade, course)) for _ in range(2)]
    assert [each.wait() for each in runs] == [0, 0]
    shutil.copytree(course / ".rlcourse", clean / ".rlcourse")
    run("rlcourse", *grade, clean)
    assert rows(course / "scores.csv") == rows(clean / "scores.csv")
    assert done() == 40


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("folder", ["RL 2027?", "RL%202027", "RL #1 é"])
def test_a_course_in_a_folder_that_is_no_url(tmp_path, inbox, folder):
    course = tmp_path / "above" / folder / "a"
    rlcourse("grade", inbox / "ada" / f"{NOTEBOOK}.ipynb", "--course", course)
    assert float(exported(course, STOCK_EXPORT)["ada"]["score"]) == points()
    assert list((tmp_path / "above").iterdir()) == [course.parent]
    assert list(course.parent.iterdir()) == [course]


def test_nbgraders_exchange_from_release_to_fetched_feedback(tmp_path):
    course, home, exchange = tmp_path / "course", tmp_path / "home", tmp_path / "exchange"
    settings = f"c.CourseDirectory.course_id = 'rl'\nc.Exchange.root = {str(exchange)!r}\n"
    settings += f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    for folder in (course, home):
        folder.mkdir()
        (folder / "nbgrader_config.py").write_text(settings)
    exchange.mkdir(0o777)
    rlcourse("deadline", "04", "2099-01-01 00:00", "--course", course)
    run("nbgrader", "release_assignment", NOTEBOOK, cwd=course)
    run("nbgrader", "fetch_assignment", NOTEBOOK, cwd=home)
    hand_in(home, NOTEBOOK, mistaken)
    run("nbgrader", "submit", NOTEBOOK, cwd=home)
    for step in ("collect", "autograde", "generate_feedback", "release_feedback"):
        run("nbgrader", step, NOTEBOOK, cwd=course)
    run("nbgrader", "fetch_feedback", NOTEBOOK, cwd=home)
    (fetched,) = (home / NOTEBOOK / "feedback").rglob("*.html")
    before = digest(course / "submitted")
    shutil.rmtree(course / "feedback")
    assert "graded: 0." in rlcourse("grade", "--course", course)
    assert digest(course / "submitted") == before
    (ours,) = (course / "feedback").glob(f"*/{NOTEBOOK}/*.html")
    assert fetched.read_bytes() == ours.read_bytes()
    assert f"{points() - points(TARGET):g} / 20" in ours.read_text("utf-8")
    run("nbgrader", "release_feedback", NOTEBOOK, cwd=course)
