"""What the course's `nbgrader_config.py` sets. Stored courses import it by this path."""

import sys
from pathlib import Path

from sqlalchemy import URL
from traitlets.config import Config

_PLUGINS = "autograder.course.plugins"


def configure(c: Config, config_file: str) -> None:
    c.Autograde.exporter_class = f"{_PLUGINS}.FolderExporter"
    c.Autograde.pre_convert_hook = f"{_PLUGINS}.use_standard_name"
    c.Autograde.sanitize_preprocessors = []
    c.Autograde.autograde_preprocessors = [f"{_PLUGINS}.GradeAnswers"]
    c.Autograde.force = True
    c.GenerateAssignment.exporter_class = f"{_PLUGINS}.ReleasedExporter"
    c.GenerateAssignment.preprocessors = []
    c.GenerateFeedback.exporter_class = "autograder.reports.plugin.FeedbackExporter"
    c.GenerateFeedback.preprocessors = []
    c.GenerateFeedback.force = True
    # Defaults only: an earlier line of the same file may have chosen otherwise.
    c.ExportApp.setdefault("plugin_class", f"{_PLUGINS}.SafeCsvExport")
    c.AssignLatePenalties.setdefault("plugin_class", "autograder.course.lateness.LatePenalty")
    # A saved notebook may name a kernel that only its author has, such as `conda-base-py`.
    c.Execute.setdefault("kernel_name", "python3")
    # nbgrader would put the path into a URL as it is, where `?` and `%` have meanings.
    gradebook = Path(config_file).resolve().with_name("gradebook.db")
    c.CourseDirectory.setdefault("db_url", str(URL.create("sqlite", database=str(gradebook))))
    # Only Formgrader's server needs the wrapping, and importing it would slow every other command.
    if "nbgrader.server_extensions.formgrader.base" in sys.modules:
        from autograder.course import formgrader

        formgrader.install()
