"""Deal the course's answers into decks: by question, by student, or what needs attention."""

import html
import re
import secrets
from collections.abc import Iterable, Iterator
from functools import cached_property

from autograder.assignments import Task
from autograder.course.books import Books
from autograder.course.items import Item
from autograder.course.standings import Standings
from autograder.course.work import Work
from autograder.entities import digest
from autograder.grading.safe_html import markdown_html
from autograder.marking.messages import (
    Author,
    Card,
    Deck,
    Heading,
    Question,
    State,
    VersionQuestion,
)
from autograder.marking.ordering import similar_together
from autograder.reports.notebooks import notebook_html
from autograder.rubrics import model_answer
from autograder.term.term import Member
from rlutils.errors import CourseError
from rlutils.submissions.statuses import Status

ATTENTION = "attention"
_HINTS = re.compile(r"<details>.*?</details>", re.S)

Answer = tuple[Member, Work, Item]


class Decks:
    def __init__(self, books: Books) -> None:
        self.books, self.standings = books, Standings(books)
        if "marking" not in books.documents:
            books.documents.write(
                "marking", {"course": secrets.token_hex(8), "salt": secrets.token_hex(16)}
            )
            books.gradebook.db.commit()
        keys = books.documents.read("marking", dict[str, str])
        self.course, self._salt = keys["course"], keys["salt"]

    def headings(self) -> list[Heading]:
        left = {
            f"{assignment.name}/{task.name}": 0
            for assignment in self.standings.assignments
            for task in assignment.tasks
            if task.written
        }
        attention = 0
        for _, work in self._works():
            attention += bool(work.doubts or work.offers)
            for item in work.items:
                if item.task.written:
                    left[f"{work.assignment.name}/{item.task.name}"] += _awaits_a_marker(item)
                else:
                    attention += _awaits_a_marker(item)
        headings = [Heading(key, _title(key), count) for key, count in left.items()]
        return [*headings, Heading(ATTENTION, "Needing attention", attention)]

    def of_question(self, question: str, only_open: bool = False) -> Deck:
        notebook, task = self.task(question)
        answers = [
            (member, work, item)
            for member, work in self._works(notebook)
            for item in work.items
            if item.task.name == task.name
            if item.mark.status not in (Status.DROPPED, Status.GIVEN)
            if _awaits_a_marker(item) or not only_open
        ]
        deck = self._deck(answers, group=True)
        texts = [html.unescape(re.sub(r"<[^>]*>", " ", card.answer)) for card in deck.cards]
        deck.cards = [deck.cards[at] for at in similar_together(texts)]
        return deck

    def of_student(self, text: str) -> Deck:
        member = self.books.term.find(text)
        works = [work for work in self.standings.of([member])[0].works if _can_be_marked(work)]
        deck = self._deck((member, work, item) for work in works for item in work.items)
        several = (work for work in works if len(member.versions(work.assignment.name)) > 1)
        deck.choices = [self._choice(member, work) for work in several]
        return deck

    def of_attention(self) -> Deck:
        works = list(self._works())
        answers = [
            (member, work, item)
            for member, work in works
            for item in work.items
            if not item.task.written and (_awaits_a_marker(item) or item.reason)
        ]
        deck = self._deck(
            sorted(answers, key=lambda each: (each[1].assignment.name, each[2].task.name))
        )
        deck.choices = [self._choice(m, work) for m, work in works if work.doubts or work.offers]
        for member in self.books.term.members.values():
            for problem in (each for failure in member.failures for each in failure.problems):
                advice = "Ask for the notebook, and grade that file."
                text = f"{problem.origin}: {problem.cause}. {advice}"
                deck.choices.append(VersionQuestion(text, str(member.student)))
        return deck

    def notebook_html(self, ticket: str, notebook: str, number: int = 0) -> str:
        """The version that counts, or the one with this number, without running anything."""
        member = self.member(ticket)
        versions = member.versions(notebook)
        hand_in = (
            versions[number - 1][0] if 0 < number <= len(versions) else member.counting(notebook)
        )
        if not hand_in or f"{notebook}.ipynb" not in hand_in.version.files:
            raise CourseError("No such notebook was handed in.")
        files = {name: self.books.files.read(key) for name, key in hand_in.version.files.items()}
        return notebook_html(files[f"{notebook}.ipynb"], files)

    def knows(self, ticket: str) -> bool:
        return ticket in self._by_ticket

    def member(self, ticket: str) -> Member:
        if not self.knows(ticket):
            raise CourseError("That student is no longer in the course.")
        return self._by_ticket[ticket]

    def task(self, question: str) -> tuple[str, Task]:
        notebook, _, name = question.partition("/")
        for assignment in (each for each in self.standings.assignments if each.name == notebook):
            for task in (task for task in assignment.tasks if task.name == name):
                return notebook, task
        raise CourseError(f"The course has no question {question}.")

    @cached_property
    def _by_ticket(self) -> dict[str, Member]:
        members = self.books.term.members.values()
        return {self._ticket(key): m for m in members for key in (*m.person.ids, m.student.id)}

    def _ticket(self, student: str) -> str:
        return digest(self._salt, student)[:16]

    def _works(self, notebook: str | None = None) -> Iterator[tuple[Member, Work]]:
        for standing in self.standings.each(notebook):
            yield from ((standing.member, work) for work in standing.works if _can_be_marked(work))

    def _deck(self, answers: Iterable[Answer], group: bool = False) -> Deck:
        """If `group`, the same answer with the same marks is one card, whoever gave it."""
        cards: dict[str, Card] = {}
        for member, work, item in answers:
            question = f"{work.assignment.name}/{item.task.name}"
            mark, state = item.mark, state_of(item)
            author = Author(self._ticket(member.student.id), item.answer_key, str(member.student))
            finding = mark.message if mark.status == Status.RECHECK else item.finding
            earlier = item.comment if item.comment_is_earlier else ""
            # An answer that was not found may be anywhere, so each notebook needs its own look.
            is_shared = group and (mark.answer or item.automatic is not None)
            same = " ".join(mark.answer.split()) if is_shared else author.ticket
            key = digest(question, same, repr(state), finding, earlier)
            card = Card(
                id=key,
                question=question,
                authors=[],
                state=state,
                answer=mark.answer,
                finding=finding,
                evidence=mark.evidence,
                automatic=item.automatic,
                needs_a_mark=item.needs_a_mark,
                earlier_comment=earlier,
            )
            cards.setdefault(key, card).authors.append(author)
        questions = dict.fromkeys(card.question for card in cards.values())
        return Deck({key: self._question(key) for key in questions}, list(cards.values()))

    def _question(self, key: str) -> Question:
        notebook, task = self.task(key)
        model = markdown_html(model_answer(notebook, task.name)) if task.written else ""
        prompt = markdown_html(_HINTS.sub("", task.prompt))
        rubric = self.books.rubric(notebook, task)
        return Question(_title(key), task.points, task.written, prompt, model, rubric)

    def _choice(self, member: Member, work: Work) -> VersionQuestion:
        notebook, versions = work.assignment.name, member.versions(work.assignment.name)
        works = [each[0].work for each in versions]
        return VersionQuestion(
            " ".join((*work.doubts, *work.offers)),
            str(member.student),
            self._ticket(member.student.id),
            notebook,
            [str(each[0]) for each in versions],
            works.index(work.hand_in.work) + 1 if work.hand_in else 0,
        )


def state_of(item: Item) -> State:
    """Without what was said of an earlier answer."""
    items = tuple(sorted(each.id for each in item.rubric))
    return State(
        items,
        None if items else item.entry.score,
        "" if item.comment_is_earlier else item.comment,
        item.reason if item.mark.status == Status.MARKED else "",
    )


def _awaits_a_marker(item: Item) -> bool:
    return item.is_open or item.mark.status.is_a_failure_to_run


def _can_be_marked(work: Work) -> bool:
    return bool(work.hand_in) and work.is_graded


def _title(question: str) -> str:
    notebook, name = question.split("/")
    return f"{notebook.partition('_')[0]} · {name}"
