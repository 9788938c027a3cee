"""Let `nbgrader generate_feedback` write the course's own page, for the one notebook."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter

from autograder.course.books import open_books
from autograder.course.grading_run import require_current
from autograder.course.plugins import member_with_id
from autograder.course.standings import Standings
from autograder.reports.feedback import feedback_page, give_exchange_its_files


class FeedbackExporter(Exporter):
    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        student, notebook = (resources["nbgrader"][key] for key in ("student", "assignment"))
        # nbgrader has changed into the course's root.
        with open_books(Path.cwd()) as books:
            require_current(books)
            (standing,) = Standings(books).of([member_with_id(books, student)], notebook)
            give_exchange_its_files(books.course, student, notebook)
        page = feedback_page(standing.student, standing.works)
        return page.decode(), resources | {"output_extension": ".html"}
