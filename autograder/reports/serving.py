"""Let the report's links work in JupyterLab. `rlcourse lab` serves a course's files with this."""

from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import AuthenticatedFileHandler
from tornado import web

from autograder.reports.links import VIEW
from autograder.reports.notebooks import notebook_html
from autograder.reports.pages import render

_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


class CourseFiles(AuthenticatedFileHandler):
    """Every request still needs Jupyter's login, and must come from one of this server's pages."""

    def check_referer(self) -> bool:
        # Lab shows an HTML file from a `blob:` address, which sends no Referer. The browser
        # vouches for the same fact in this header, which no page can set.
        return self.request.headers.get("Sec-Fetch-Site") == "same-origin" or (
            super().check_referer()
        )

    @property
    def content_security_policy(self) -> str:
        # Jupyter lets a file run scripts, and gives it no origin, so its links count as foreign.
        # The report gets the opposite.
        if self.request.path == f"{self.base_url}files/report.html":
            return f"{_INERT}; sandbox allow-same-origin"
        return super().content_security_policy

    @web.authenticated
    @authorized
    async def get(self, path: str, **options: Any) -> None:  # type: ignore[override]
        if not (path.endswith(".ipynb") and self.get_argument(VIEW, None)):
            return await ensure_async(super().get(path, **options))
        self.check_xsrf_cookie()
        self.path = self.parse_url_path(path)
        wanted = self.get_absolute_path(self.root, self.path)
        self.absolute_path = self.validate_absolute_path(self.root, wanted)
        if self.absolute_path:
            self.set_header("Content-Security-Policy", f"{_INERT}; sandbox")
            notebook = notebook_html(Path(self.absolute_path).read_bytes(), {})
            await self.finish(render("submitted.html", path=path, notebook=notebook))
