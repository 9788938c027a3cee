"""What the course itself wrote: the text that students were given, and the solutions."""

import re
from contextlib import suppress
from functools import cache, cached_property

from autograder.assignments import Assignment, Task, load_assignment
from autograder.copies.families import containment, overlap
from autograder.copies.shapes import Shape, code_shape, identity, prose_shape, statements_of
from autograder.grading.safe_html import markdown_html
from autograder.names import words
from autograder.rubrics import model_answer
from autograder.specification import specifications

FEW_LINES = 5
"""Right answers of up to so many statements are alike by nature."""
_LONG_SOLUTION = 70
_NEARLY_THE_SOLUTION = 0.85
_TELLING_COMMENT = 6
_MUCH_OF_THE_MODEL, _FRAGMENTS_OF_THE_MODEL = 0.5, 15
_MARKER = re.compile(r"#+ *(BEGIN|END) SOLUTION")
_COMMENT = re.compile(r"#(.*)")


class Given:
    """The student notebook. What an answer repeats of it shows nothing."""

    def __init__(self, assignment: Assignment) -> None:
        self.notebook = assignment.name
        self.text = _plain(" ".join(cell.source for cell in assignment.cells))
        self._prose = [cell.source for cell in assignment.cells if cell.kind != "code"]
        # An answer is shown with the earlier answers that it calls, which are compared apart.
        self.statements = set(assignment.exercises)
        for cell in (cell for cell in assignment.cells if cell.kind == "code"):
            with suppress(SyntaxError):
                self.statements.update(map(identity, statements_of(cell.source)))

    @cached_property
    def fragments(self) -> set[str]:
        return set().union(*(prose_shape(markdown_html(each)).fragments for each in self._prose))

    def shape_of(self, task: Task, text: str) -> Shape:
        if task.written:
            return prose_shape(text, self.fragments)
        return code_shape(text, task.name, self.statements)


@cache
def given_in(notebook: str) -> Given:
    return Given(load_assignment(notebook))


class PublishedAnswer:
    """One task's solution or model answer."""

    def __init__(self, given: Given, task: Task) -> None:
        self._given, self._task = given, task
        if task.written:
            self.text = markdown_html(model_answer(given.notebook, task.name))
        else:
            self.text = specifications(given.notebook)[task.name].solution
        self.shape = given.shape_of(task, self.text)

    def trace_in(self, text: str, shape: Shape) -> str:
        """Why the answer seems to come from here, or nothing."""
        if self._task.written:
            return self._trace_in_prose(shape)
        return self._trace_in_code(text, shape)

    def _trace_in_prose(self, shape: Shape) -> str:
        if shape.tokens == self.shape.tokens:
            return "the model answer, word for word"
        is_long = len(shape.fragments & self.shape.fragments) >= _FRAGMENTS_OF_THE_MODEL
        is_alike = is_long and containment(shape, self.shape) >= _MUCH_OF_THE_MODEL
        return "much of the model answer's wording" if is_alike else ""

    def _trace_in_code(self, text: str, shape: Shape) -> str:
        # The text may hold other answers, which this one calls.
        own = text[max(text.rfind(f"def {self._task.name}("), 0) :]
        own = re.split(r"\n(?=def )", own)[0]
        if _MARKER.search(own):
            return "the published solution's markers"
        if self._comments and any(each in _comments_in(own) for each in self._comments):
            return "a comment from the published solution"
        if self.shape.statements <= FEW_LINES:
            return ""
        if shape.tokens == self.shape.tokens and shape.names == self._telling_names:
            return "the published solution, with its own names"
        is_long = len(self.shape.tokens) >= _LONG_SOLUTION
        is_alike = is_long and overlap(shape, self.shape) >= _NEARLY_THE_SOLUTION
        return "the published solution, but for names or small changes" if is_alike else ""

    @cached_property
    def _comments(self) -> list[str]:
        comments = map(_plain, _COMMENT.findall(self.text))
        long = (each for each in comments if len(each.split()) >= _TELLING_COMMENT)
        return [each for each in long if each not in self._given.text]

    @cached_property
    def _telling_names(self) -> tuple[str, ...] | None:
        """The solution's names, unless the exercise suggests all or all but one."""
        suggested = _plain(f"{self._task.prompt} {self._task.stub}")
        names = self.shape.names
        return names if sum(_plain(name) not in suggested for name in names) > 1 else None


def _comments_in(code: str) -> str:
    return _plain(" ".join(_COMMENT.findall(code)))


def _plain(text: str) -> str:
    return " ".join(words(text))
