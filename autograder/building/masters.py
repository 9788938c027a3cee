"""Read a master, and give its cells the metadata that nbgrader needs."""

import ast
import re
from collections.abc import Collection
from typing import NamedTuple, NoReturn

import jupytext
import nbformat
from nbformat import NotebookNode

from autograder import bug_hunts
from autograder.assignments import cell_metadata, check_id, master_digest
from autograder.paths import master_path, topic
from autograder.rubrics import master_rubrics, without_rubrics
from rlutils.errors import CourseError
from rlutils.libraries import imports_torch

_POINTS = re.compile(r"^#+ .*\((\d+(?:\.\d+)?) points?\b", re.M)
_CHECK = re.compile(r"""check\(["'](\w+)["']\)""")
_MARKER = re.compile(r"^.*(BEGIN|END)\s+SOLUTION.*$", re.M | re.I)
_RUBRIC_ITEM = re.compile(r"^- `\w+` \([-+−]?[\d.]+\): ", re.M)
_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_PROVIDE_TORCH = """\
# This notebook uses PyTorch. If you do not have it yet, this cell installs it, which takes a while.
from rlutils.libraries import provide_torch

provide_torch()"""
_CLOSING = """\
# Save the notebook, then run this cell. It checks the saved file, and says what to hand in.
from rlutils.handing_in import check_saved

check_saved("{name}")"""


class Listing(NamedTuple):
    """How the site's front page lists a notebook."""

    summary: str
    elective_after: int | None
    """The number of the notebook that it builds on. None for one of the core."""


def read_master(name: str, specified: Collection[str]) -> NotebookNode:
    """Return the solution notebook, not yet executed. `specified` are the known exercises."""
    master_rubrics(name)  # Refuses one that is malformed.
    cells = _cells_of(name)
    _provide_torch_before_its_import(cells)
    _Annotator(name, specified).annotate(cells)
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    metadata["rlcourse"] = {"notebook": name, "master": master_digest(name)}
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(metadata))


def listing_of(name: str) -> Listing:
    """As the line that opens the master's first cell states it."""
    options = _cells_of(name)[0].metadata
    return Listing(options.get("summary", ""), options.get("elective_after"))


def _cells_of(name: str) -> list[NotebookNode]:
    text = without_rubrics(master_path(name).read_text(encoding="utf-8"))
    return jupytext.reads(text, fmt="py:percent").cells


def _provide_torch_before_its_import(cells: list[NotebookNode]) -> None:
    for at, cell in enumerate(cells):
        if cell.cell_type == "code" and imports_torch(cell.source):
            cells.insert(at, nbformat.v4.new_code_cell(_PROVIDE_TORCH))
            return


def closing_cell(notebook: NotebookNode) -> NotebookNode:
    """The last cell of every student notebook."""
    source = _CLOSING.format(name=notebook.metadata.rlcourse.notebook)
    return nbformat.v4.new_code_cell(source, id=f"cell-{len(notebook.cells) + 1}")


class _Annotator:
    def __init__(self, notebook: str, specified: Collection[str]) -> None:
        self.notebook, self.specified = notebook, specified
        self.ids: set[str] = set()
        self.points: float | None = None
        """Of the last heading, until an answer takes them."""
        self.unchecked: dict[str, tuple[float | None, str]] = {}
        """The points and the place of each answer whose check is still to come."""
        self.above = ""
        """The text cell directly above, if there is one."""
        self.where = "at its start"
        self.has_graded_exercise = False

    def annotate(self, cells: list[NotebookNode]) -> None:
        for number, cell in enumerate(cells, 1):
            first_line = cell.source.strip().partition("\n")[0][:60]
            self.where = f"cell {number} ({first_line!r})"
            if unread := cell.metadata.get("incorrectly_encoded_metadata"):
                self._fail(f'write `{unread}` like `name="some text"` or `name=2`')
            question, cell.metadata = cell.metadata.get("answer"), NotebookNode()
            cell.id = f"cell-{number}"
            if cell.cell_type == "code":
                self._code(cell)
            elif question:
                self._mark(cell, str(question), solution=True, points=self._take_points())
            elif _RUBRIC_ITEM.search(cell.source):
                self._fail("students would see this rubric: open its cell with `rubric`")
            elif _MARKER.search(cell.source) or cell.source.startswith("**Model answer"):
                self._fail('students would see this answer: open its cell with `answer="a_name"`')
            elif heading := _POINTS.search(cell.source):
                self.points = float(heading[1])
            self.above = cell.source if cell.cell_type == "markdown" else ""
        for name, (_, where) in self.unchecked.items():
            self.where = where
            self._fail(f'no cell after it holds just check("{name}")')
        if not self.has_graded_exercise:
            self._fail("by its end a notebook needs an exercise with points, to be recognised by")

    def _code(self, cell: NotebookNode) -> None:
        try:
            statements = ast.parse(cell.source).body
        except SyntaxError as error:
            self._fail(f"{error.msg}, in line {error.lineno}")
        if markers := list(_MARKER.finditer(cell.source)):
            lines = [marker[0].strip() for marker in markers]
            if lines != ["### BEGIN SOLUTION", "### END SOLUTION"]:
                self._fail("it needs one line `### BEGIN SOLUTION`, then one `### END SOLUTION`")
            names = [each.name for each in statements if isinstance(each, ast.FunctionDef)]
            if len(names) != 1:
                self._fail("an answer cell defines exactly one function")
            if names[0] not in self.specified:
                module = f"autograder/exercises/{topic(self.notebook)}.py"
                self._fail(f"`{names[0]}` has no specification in {module}")
            self.unchecked[names[0]] = self._points_of(names[0]), self.where
            self._mark(cell, names[0], solution=True)
        elif check := _CHECK.fullmatch(cell.source.strip()):
            if check[1] not in self.unchecked:
                self._fail(f"no answer cell above it defines `{check[1]}` between solution markers")
            points, _ = self.unchecked.pop(check[1])
            self.has_graded_exercise |= points is not None
            self._mark(cell, check_id(check[1]), solution=False, points=points)

    def _points_of(self, exercise: str) -> float | None:
        if not bug_hunts.HEADING.search(self.above):
            return self._take_points()
        if not bug_hunts.faulty_function(self.above, exercise):
            self._fail(
                f"the bug hunt above it needs a ```python block that starts `def {exercise}(`"
            )
        return None

    def _take_points(self) -> float:
        points, self.points = self.points, None
        if points is None:
            self._fail("it needs a heading above it that gives its points, like `(2 points)`")
        return points

    def _mark(
        self, cell: NotebookNode, name: str, *, solution: bool, points: float | None = None
    ) -> None:
        if name in self.ids or not re.fullmatch(r"\w+", name, re.A):
            self._fail(f"the name {name!r} is used twice, or is not made of letters, digits and _")
        self.ids.add(name)
        cell.metadata = nbformat.from_dict(cell_metadata(name, solution=solution, points=points))

    def _fail(self, problem: str) -> NoReturn:
        raise CourseError(f"solutions/{self.notebook}.py, {self.where}: {problem}.")
