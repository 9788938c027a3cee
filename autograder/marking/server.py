"""Serve the marking page on loopback. The course is locked only while a request is answered."""

import asyncio
import hmac
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from tornado import httpserver, netutil, web

from autograder.course import grading_run
from autograder.course.books import open_books
from autograder.grading.workers import in_this_process
from autograder.marking.decks import ATTENTION, Decks
from autograder.marking.messages import Batch
from autograder.marking.page import page
from autograder.marking.saving import save
from autograder.marking.shares import MAX_RETURNED_BYTES
from rlutils.errors import CourseError

PORT = 8799
"""The same each time, since a browser keeps unsaved marks by address."""


class _Request(msgspec.Struct):
    deck: str = ""
    student: str = ""
    ticket: str = ""
    notebook: str = ""
    version: int = 0


class MarkingServer:
    def __init__(self, root: Path, marker: str, trusted: bool) -> None:
        self.root, self.token, self._trusted = root, secrets.token_urlsafe(24), trusted
        self.worker = ThreadPoolExecutor(1)
        with open_books(root) as books:
            grading_run.require_current(books)
            self.page = page({"course": Decks(books).course, "marker": marker})

    def answer(self, action: str, body: bytes) -> Any:
        with open_books(self.root) as books:
            decks = Decks(books)
            if action == "save":
                return save(decks, msgspec.json.decode(body, type=Batch))
            request = msgspec.json.decode(body, type=_Request)
            if action == "headings":
                return decks.headings()
            if action == "notebook":
                return decks.notebook_html(request.ticket, request.notebook, request.version)
            if action == "choose":
                books.choose(decks.member(request.ticket), request.notebook, str(request.version))
                books.save()
                workers = in_this_process(self._trusted, [books.course.root])
                return grading_run.grade_outstanding(books, workers)
            if request.student:
                return decks.of_student(request.student)
            if request.deck == ATTENTION:
                return decks.of_attention()
            return decks.of_question(request.deck)

    async def serve(self, port: int | None, announce: Callable[[str], None]) -> None:
        routes: list[Any] = [
            (r"/", _PageHandler),
            (r"/api/(headings|deck|notebook|choose|save)", _ApiHandler),
        ]
        application = web.Application(routes, marking=self, log_function=lambda _: None)
        sockets = None
        with suppress(OSError):
            sockets = netutil.bind_sockets(PORT if port is None else port, "127.0.0.1")
        if not sockets and port:
            raise CourseError(f"Port {port} cannot be used. Name another.")
        sockets = sockets or netutil.bind_sockets(0, "127.0.0.1")
        httpserver.HTTPServer(application, max_body_size=MAX_RETURNED_BYTES).add_sockets(sockets)
        announce(f"http://127.0.0.1:{sockets[0].getsockname()[1]}/?token={self.token}")
        await asyncio.Event().wait()


class _Handler(web.RequestHandler):
    def prepare(self) -> None:
        self.marking: MarkingServer = self.settings["marking"]
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Frame-Options", "DENY")
        token = self.request.headers.get("Authorization") or self.get_query_argument("token", "")
        if not hmac.compare_digest(token.encode(), self.marking.token.encode()):
            self.refuse(403, "Open the address that `rlcourse mark` printed when it last started.")

    def refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)


class _PageHandler(_Handler):
    def get(self) -> None:
        self.write(self.marking.page)


class _ApiHandler(_Handler):
    async def post(self, action: str) -> None:
        work = self.marking.worker.submit(self.marking.answer, action, self.request.body)
        try:
            reply = await asyncio.wrap_future(work)
        except (CourseError, OSError, msgspec.DecodeError) as error:
            self.refuse(400, str(error))
        else:
            self.set_header("Content-Type", "application/json")
            self.write(msgspec.json.encode(reply))
