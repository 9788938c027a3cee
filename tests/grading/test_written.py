"""No written answer is lost, and none is changed on its way to the marker."""

import base64
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.assignments import load_assignment
from autograder.grading import earlier_questions, written
from autograder.grading.answer_html import answer_html
from autograder.grading.safe_html import markdown_html
from autograder.grading.written import mark_written
from autograder.paths import notebook_names
from autograder.rubrics import model_answer
from harness.notebooks import NOTEBOOK, QUESTION, hand_in, scores, solved
from harness.processes import ROOT, rlcourse
from rlutils.checks.notebook_file import PLACEHOLDER, Cell, parse_cell
from rlutils.paths import NOTEBOOKS
from rlutils.submissions.written import find_written, questions_in
from rlutils.updating.editions import stamp

ASSIGNMENT = load_assignment(NOTEBOOK)
AT = next(at for at, cell in enumerate(ASSIGNMENT.cells) if cell.grade_id == QUESTION)
OTHER = next(task.name for task in ASSIGNMENT.tasks if task.written and task.name != QUESTION)
WORDS = "My own words, which say why."
MINE = Cell("markdown", WORDS)


def edited(inserted=None, sources=None, bare=False):
    """Cells are `inserted` before positions. A `bare` notebook has lost its ids and metadata."""
    cells = list(ASSIGNMENT.cells)
    for at, source in (sources or {}).items():
        cells[at] = replace(cells[at], source=source.replace("{}", cells[at].source))
    for at, new in sorted((inserted or {}).items(), reverse=True):
        cells[at:at] = new
    return [replace(cell, id="", grade_id=None) for cell in cells] if bare else cells


def mark(cells, assignment=ASSIGNMENT, name=QUESTION, files=None):
    return mark_written(assignment, cells, files or {})[name]


def retitled(heading):
    return heading + "\n" + ASSIGNMENT.cells[AT - 1].source.partition("\n")[2]


UNDER_THE_QUESTION = {
    "in its cell": ({}, {AT: WORDS}),
    "below the placeholder": ({}, {AT: f"{{}}\n\n{WORDS}"}),
    "in a new cell": ({AT + 1: [MINE]}, {}),
    "between question and placeholder": ({AT: [MINE]}, {}),
    "in the question's cell": ({}, {AT - 1: f"{{}}\n\n{WORDS}"}),
    "on the question's last line": ({}, {AT - 1: f"{{}} {WORDS}"}),
    "above the heading, in its cell": ({}, {AT - 1: f"{WORDS}\n\n{{}}"}),
    "under an edited heading": ({}, {AT - 1: retitled("## Done!"), AT: WORDS}),
}
ELSEWHERE = {
    "above the heading": ({AT - 1: [MINE]}, {}),
    "below the next given cell": ({AT + 2: [MINE]}, {}),
    "in the next given cell": ({}, {AT + 1: f"{{}}\n\n{WORDS}"}),
    "at the end": ({len(ASSIGNMENT.cells): [MINE]}, {}),
    "at the end, with a pointer": ({len(ASSIGNMENT.cells): [MINE]}, {AT: "See below."}),
    "as a comment": ({2: [Cell("code", f"# {WORDS}")]}, {}),
    "in a raw cell": ({2: [Cell("raw", WORDS)]}, {}),
    "as a comment in a given cell": ({}, {AT - 3: f"{{}}\n# {WORDS}"}),
    "as a comment below an exercise": ({}, {4: f"{{}}\n# {WORDS}"}),
    "as a comment beside code": ({2: [Cell("code", f"x = 1\n# {WORDS}")]}, {}),
    "typed as code": ({2: [Cell("code", f"{WORDS} It is the same in the mean.")]}, {}),
    "printed": ({2: [Cell("code", f"print('{WORDS} It is the same in the mean.')")]}, {}),
    "under a magic": ({2: [Cell("code", f"%%markdown\n{WORDS}")]}, {}),
    "in a copy of a check": ({2: [Cell("markdown", WORDS, "check_gaussian_score")]}, {}),
    "with a pointer in French": ({2: [MINE]}, {AT: "Voir plus haut."}),
}


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("place", UNDER_THE_QUESTION)
def test_an_answer_under_its_question_is_shown_alone(place, bare):
    cells = edited(*UNDER_THE_QUESTION[place], bare)
    assert (mark(cells).status, mark(cells).answer) == ("pending", f"<p>{WORDS}</p>\n")
    assert [each.name for each in find_written(ASSIGNMENT.cells, cells) if each.cells] == [QUESTION]


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("place", ELSEWHERE)
def test_prose_elsewhere_is_shown_for_an_empty_question(place, bare):
    found = mark(edited(*ELSEWHERE[place], bare))
    assert (found.status, found.score) == ("pending", None)
    assert WORDS in found.answer
    assert len(found.answer) < 200


def test_an_answer_that_goes_on_elsewhere():
    long = {AT: WORDS * 4}
    assert "Note" not in mark(edited({2: [Cell("markdown", "Note to self")]}, long)).answer
    assert "more" in mark(edited({2: [Cell("markdown", "Question 2: more")]}, long)).answer


@pytest.mark.parametrize(
    ("name", "shown"), [("mine.md", WORDS), ("my scan.JPG", "<img"), ("<b>.pdf", "&lt;b&gt;.pdf")]
)
def test_an_answer_in_a_file_beside_the_notebook(name, shown):
    files = {name: WORDS.encode()}
    found = mark(edited(), files=files)
    assert found.score is None and shown in found.answer
    assert shown not in mark(edited(sources={AT: "Enough said. " * 9}), files=files).answer
    assert mark(edited({2: [Cell("code", f"open({name!r})")]}), files=files).score == 0


def test_a_document_reaches_the_marker_unless_it_is_a_printout(tmp_path):
    for student, document in (("ada", "answers.pdf"), ("bo", f"{NOTEBOOK}.pdf")):
        hand_in(tmp_path / "in", student, solved())
        hand_in(tmp_path / "in", student, b"%PDF", document)
    rlcourse("grade", tmp_path / "in", "--course", tmp_path / "course", "--trust-submissions")
    statuses = [scores(tmp_path / "course", each)[QUESTION]["status"] for each in ("ada", "bo")]
    assert statuses == ["pending", "unanswered"]


ON_THE_BONUS = "A constant bonus leaves the mean as it is. For large c the variance grows like c²."


@pytest.mark.parametrize(
    "cells",
    [
        [f"{ON_THE_BONUS}\n\nQuestion 1: see my notes."],
        [f"{ON_THE_BONUS} The sign flips once we pass two thirds."],
        [f"It flips at two thirds\n{ON_THE_BONUS}"],
        [ON_THE_BONUS, "It flips at two thirds."],
        ["Das Vorzeichen kippt, sobald wir zwei Drittel überschreiten."],
        ["超过三分之二时更新的符号就会改变"],
        ["p > 2/3"],
        ["The rule turns late."],
        ["![](attachment:both.png)"],
    ],
)
def test_an_empty_question_goes_to_the_marker_if_the_other_may_hold_its_answer(cells):
    more = {AT + 1: [Cell("markdown", text) for text in cells[1:]]}
    typed = edited(more, {AT: cells[0]})
    empty = mark(typed, name=OTHER)
    assert (empty.status, empty.score) == ("pending", None)
    assert empty.answer.endswith(mark(typed).answer)


@pytest.mark.parametrize("text", [PLACEHOLDER, "No idea, sorry.", ON_THE_BONUS])
def test_a_skipped_question_gets_0_if_the_other_plainly_does_not_answer_it(text):
    assert mark(edited(sources={AT: text}), name=OTHER).score == 0


@pytest.mark.parametrize("name", notebook_names())
def test_no_passage_of_a_model_answer_is_lost_in_the_other_questions_cell(name):
    """But for a remark of a few words, such as "Very little.", which earns nothing by itself."""
    handed_out = load_assignment(name).cells
    for empty, other in permutations(questions_in(handed_out), 2):
        answer = model_answer(name, empty).removeprefix("**Model answer.** ")
        sentences = re.split(r"(?<=[.?!])\s+", answer)
        for start, end in combinations(range(len(sentences) + 1), 2):
            text = " ".join(sentences[start:end])
            cells = [replace(c, source=text) if c.grade_id == other else c for c in handed_out]
            found = {each.name: each for each in find_written(handed_out, cells)}
            assert found[empty].elsewhere or len(text.split()) <= 5, text


@settings(max_examples=40)
@given(st.lists(st.integers(0, len(ASSIGNMENT.cells)), min_size=1, max_size=3), st.booleans())
def test_no_question_gets_0_while_prose_goes_unseen(places, bare):
    cells = edited({at: [Cell("markdown", f"Thought number {at}.")] for at in places}, bare=bare)
    found = mark_written(ASSIGNMENT, cells, {}).values()
    if any(each.score == 0 for each in found):
        assert all(any(f"number {at}." in each.answer for each in found) for at in places)


@pytest.mark.parametrize("name", notebook_names())
def test_scratch_code_is_no_prose(name):
    assignment = load_assignment(name)
    scratch = [
        "# try it\nprint(1)",
        "y = [x for x in y if x is not None]",
        f"def f():\n    # {WORDS}\n    return 1",
    ]
    cells = [*(Cell("code", code) for code in scratch), Cell("markdown", " "), *assignment.cells]
    assert {each.status for each in mark_written(assignment, cells, {}).values()} == {"unanswered"}


def test_a_deleted_question_is_left_to_a_person():
    cells = [*ASSIGNMENT.cells[: AT - 1], *ASSIGNMENT.cells[AT + 1 :], MINE]
    assert (mark(cells).status, mark(cells).score) == ("error", None)
    assert WORDS in mark(cells).answer


def test_code_and_its_output_between_two_paragraphs():
    outputs = [
        {"output_type": "stream", "text": ["<b>0.25\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA\n", "text/plain": "<Figure>"}},
        {"output_type": "error", "ename": "ValueError", "evalue": "no"},
        {"output_type": "display_data", "data": {"text/html": "<script></script>"}},
    ]
    code = Cell("code", "import numpy as np\nprint(1 / 4)", outputs=outputs)
    html = mark(edited({AT + 1: [code, MINE]}, {AT: "First."})).answer
    parts = ["First.", "print(1 / 4)", "&lt;b&gt;0.25", "<img", "ValueError: no", "only in", WORDS]
    assert re.search(".*".join(map(re.escape, parts)), html, re.S)


def revised(change=lambda text: text, name=QUESTION, shift=0):
    cells = list(ASSIGNMENT.cells)
    cells[AT - 1] = replace(cells[AT - 1], source=change(cells[AT - 1].source))
    cells[AT] = replace(cells[AT], grade_id=name)
    cells[1:1] = [Cell("markdown", "A new paragraph.")] * shift
    cells = [replace(cell, id=f"cell-{number}") for number, cell in enumerate(cells, 1)]
    return replace(ASSIGNMENT, cells=tuple(cells))


REVISIONS = {
    "a word": lambda text: text.replace("Every", "Each"),
    "the heading": lambda text: "### Question · Shifts (2 points)\n" + text.partition("\n")[2],
    "the points": lambda text: text.replace("(2 points)", "(3.5 points)"),
    "the lines' length": lambda text: re.sub(r"(?<=\S)\n(?=\S)", " ", text),
    "a sentence added": lambda text: f"{text} Be brief.",
    "the last sentence removed": lambda text: re.sub(r"(?<=[.?])\s[^.?]*[.?]$", "", text),
    "everything": lambda text: "### Question · Another (1 point)\n\nWhat else is there to say?",
}


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_reworded_or_renamed_question_leaves_earlier_answers_as_they_were(revision, bare):
    assert revised(REVISIONS[revision]).cells[AT - 1] != ASSIGNMENT.cells[AT - 1]
    for cells in (edited(bare=bare), edited({AT + 1: [MINE]}, {AT: "First."}, bare)):
        for name, shift in ((QUESTION, 0), ("renamed", 1)):
            now = mark(cells, revised(REVISIONS[revision], name, shift), name)
            assert now == replace(mark(cells), task=name)


@settings(max_examples=40)
@given(st.data())
def test_any_one_word_of_a_question_may_change(data):
    question = ASSIGNMENT.cells[AT - 1].source
    word = data.draw(st.sampled_from(list(re.finditer(r"\w+", question))))
    new = data.draw(st.sampled_from(["", "altogether", "a quite different"]))
    changed = revised(lambda text: text[: word.start()] + new + text[word.end() :])
    cells = edited(*UNDER_THE_QUESTION[data.draw(st.sampled_from(sorted(UNDER_THE_QUESTION)))])
    assert mark(cells, changed) == mark(cells)


def test_the_build_remembers_a_question_so_that_any_part_of_it_may_go(tmp_path, monkeypatch):
    monkeypatch.setattr(earlier_questions, "SOLUTIONS", tmp_path)
    monkeypatch.setattr(
        written, "earlier_questions", earlier_questions.earlier_questions.__wrapped__
    )
    built = NOTEBOOKS / f"{NOTEBOOK}.ipynb"
    earlier_questions.remember_questions(built, built.read_bytes())
    assert not list(tmp_path.iterdir())
    earlier_questions.remember_questions(built, built.read_bytes().replace(b"Every trip", b"x"))
    heading, body = ASSIGNMENT.cells[AT - 1].source.split("\n\n", 1)
    for sentence in re.split(r"(?<=[.?])\s", body):
        shorter = revised(lambda _, gone=sentence: f"{heading}\n\n{body.replace(gone, '')}")
        for place in ({}, {}), *UNDER_THE_QUESTION.values():
            assert mark(edited(*place), shorter) == mark(edited(*place))


def test_a_cell_that_has_lost_paragraphs_since_is_the_courses_until_a_student_adds_to_it():
    longer = f"{ASSIGNMENT.cells[0].source}\n\nA remark that a later edition has left out."
    handed_out = {"cell_type": "markdown", "source": longer, "id": "cell-1", "metadata": {}}
    stamp({"cells": [handed_out], "metadata": {"rlcourse": {}}})
    first, rest = parse_cell(handed_out), ASSIGNMENT.cells[1:]
    assert mark([first, *rest]).status == "unanswered"
    assert mark([replace(first, source=f"{longer}\n\n{WORDS}"), *rest]).status == "pending"


@pytest.mark.parametrize("is_stamped", [True, False])
def test_an_answer_is_found_in_any_cell_of_an_earlier_edition(is_stamped):
    notebook = json.loads((ROOT / "tests/students/version-1.0.ipynb").read_bytes())
    name = notebook["metadata"]["rlcourse"]["notebook"]
    # Take the student's own work out.
    notebook["cells"] = [c for c in notebook["cells"] if c["id"].startswith("cell-")]
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"]).partition("\n\nNote to self")[0]
        if cell["cell_type"] == "markdown" and "nbgrader" in cell["metadata"]:
            cell.update(source=PLACEHOLDER, attachments={})
    if is_stamped:
        stamp(notebook)
    cells = list(map(parse_cell, notebook["cells"]))

    def shown(cells):
        return "".join(m.answer for m in mark_written(load_assignment(name), cells, {}).values())

    assert shown(cells) == ""
    for at, cell in enumerate(cells):
        if cell.kind == "markdown":
            typed = replace(cell, source=f"{cell.source}\n\nBecause the zebra has mean zero.")
            assert "zebra" in shown([*cells[:at], typed, *cells[at + 1 :]]), cell.source


def test_a_revised_paragraph_of_the_course_is_not_the_students_prose():
    cells = edited()
    cells[AT + 1] = replace(cells[AT + 1], source="What this cell said in an earlier year.")
    assert mark(cells).status == "unanswered"
    replaced = re.sub(r"[^.\n]*\.$", " Here stood another sentence.", ASSIGNMENT.cells[0].source)
    assert replaced != ASSIGNMENT.cells[0].source
    assert mark(edited(sources={0: replaced})).status == "unanswered"
    assert WORDS in mark(edited(sources={0: f"{replaced}\n\n{WORDS}"})).answer
    assert PLACEHOLDER not in mark(edited(sources={AT: f"{{}} {WORDS}"})).answer


def test_a_word_changed_in_any_of_the_courses_cells_is_not_the_students_prose():
    for at, cell in enumerate(ASSIGNMENT.cells):
        if cell.kind == "markdown" and not cell.grade_id:
            earlier = re.sub(r"\b(?:the|a|is)\b", "one", cell.source, count=1)
            assert mark(edited(sources={at: earlier})).status == "unanswered"


def data_url(kind, content):
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><use href="#a"/></svg>'


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        (
            Cell("markdown", f"![]({data_url('png', bytes(30_000))})"),
            data_url("png", bytes(30_000)),
        ),
        (Cell("markdown", "![](attachment:a)", None, {"a": {"image/webp": "AAAA"}}), "webp;base64"),
        (
            Cell("markdown", "![](attachment:a)", None, {"a": {"image/svg+xml": SVG.decode()}}),
            "<img",
        ),
        (Cell("markdown", f'<img width=9 src="{data_url("svg+xml", SVG)}">'), '<img src="data'),
        (Cell("markdown", "![my sketch](./figures/a%20b.JPG)"), data_url("jpeg", b"photo")),
        (Cell("markdown", "![](gone.png)"), "gone.png was not handed in"),
        (Cell("markdown", "![](attachment:gone.png)"), "gone.png was not handed in"),
        (Cell("markdown", "![](attachment:a)", None, {"a": {"image/heic": "AAAA"}}), "left out"),
        (Cell("markdown", f"![]({data_url('svg+xml', b'<svg onload=x>')})"), "left out"),
        (Cell("markdown", "word " * 5000), "only in the submitted file"),
    ],
    ids=range(10),
)
def test_a_picture_is_shown_or_said_to_be_missing(cell, shown):
    assert shown in answer_html([cell], {"figures/a b.JPG": b"photo"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$\cancel{x}$", '<mrow style="background:linear-gradient'),
        (r"$\boxed{x}$", '<mrow style="border:1px solid'),
        (r"$\binom{n}{k}$", 'linethickness="0"'),
        ("$$a % why\n+ z$$", "<mi>a</mi><mo>+</mo><mi>z</mi>"),
        ("$50% + z$", "<mi>z</mi>"),
        ("$ a*b*c $", "<mi>b</mi>"),
        (r"\(a*b*c\)", "<mi>b</mi>"),
        ("\\begin{align}\nu &= v*w*z\n\\end{align}", "<mi>w</mi>"),
        ("x<sup>2</sup><br/>y<sub>t</sub>", "x<sup>2</sup><br>y<sub>t</sub>"),
        ("~~wrong~~ right", "<del>wrong</del> right"),
        ("[a]: unbiased", "[a]: unbiased"),
        ("- [^1]: noisy", "[^1]: noisy"),
        ("2. second", '<ol start="2">'),
        ("`$$a$$`", "<code>$$a$$</code>"),
        ("if a<b and c>d", "a&lt;b and c&gt;d"),
        ("<b onclick=x>bold", "&lt;b onclick=x&gt;bold"),
    ],
)
def test_markup_keeps_its_meaning(text, shown):
    assert shown in markdown_html(text)


class Inert(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "a", "iframe", "style", "svg", "div", "link")
        for name, value in attributes:
            assert not name.startswith("on") and name != "href" and "url(" not in value
            assert name != "src" or re.fullmatch(r"data:image/[\w+]+;base64,[\w+/=\s]+", value)


HOSTILE = ["<script>", "<img src=x onerror=y>", "![](", "data:image/png;base64,", '"', "$", "$$"]
HOSTILE += [r"\text{", r"\href{x}", r"\style{background:url(x)}", "}", "<b>", "\n\n", ")", "`", "<"]
HOSTILE += ['<mrow style="background:url(x)">', "</div>", "<img src='", "'>", "[x](y)", "%", "A"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(HOSTILE), max_size=12).map("".join))
def test_a_students_text_stays_text(text):
    outputs = [
        {"text": text},
        {"data": {"image/png": text}},
        {"data": {f"image/{text}": "AAAA"}},
        1,
    ]
    cells = [
        Cell("markdown", text, None, {"a": {"image/png": text}}),
        Cell("code", text, outputs=outputs),
    ]
    Inert().feed(answer_html(cells, {}))
