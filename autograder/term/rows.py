"""Find the row of an LMS's sheet that each mark belongs in. In doubt, none."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from autograder.entities import Student, Total, WorkStatus
from autograder.names import squeezed
from autograder.term.people import People, Source
from autograder.term.rosters import downloads_of
from autograder.term.term import Term, groups_of


@dataclass
class Placement:
    totals: dict[Student, list[Total]] = field(default_factory=dict)
    """By row. A notebook that is in doubt for want of its author has a total without a score."""
    messages: list[str] = field(default_factory=list)


def place_in_rows(term: Term, totals: Sequence[Total], rows: Sequence[Student]) -> Placement:
    """The sheet is one more roster, and may know more of who is who than the course does."""
    sheet = len(term.sources)
    people = People([*term.sources, Source(rows, is_roster=True)], term.ledger.decisions.kinships)
    row_of = {people.at[sheet, row.id]: row for row in rows}
    groups = groups_of(sheet, rows)
    grouped_for = assignment_of(term, rows) or _only_assignment(term, totals, groups)

    def rows_for(total: Total) -> frozenset[Student]:
        if group := groups.get(squeezed(total.student.name)):
            # Groups change from week to week, and the sheet shows those of one assignment.
            members = frozenset(row_of[people.at[place]] for place in group)
            return members if total.notebook in grouped_for else frozenset()
        places = (
            [total.account] if total.account else term.members[total.student.id].person.accounts
        )
        found = frozenset(row_of[person] for p in places if (person := people.at[p]) in row_of)
        return found if len(found) == 1 else frozenset()

    by_student = defaultdict(list)
    for total in totals:
        if total.status != WorkStatus.MISSING:
            by_student[total.student].append(total)
    placement = Placement()
    claims: dict[Student, list[Total]] = defaultdict(list)
    for student, work in by_student.items():
        targets = {rows_for(total) for total in work}
        if len(targets) == 1 and (target := targets.pop()):
            for row in target:
                claims[row] += work
        elif any(total.score is not None or total.account for total in work):
            placement.messages.append(
                f"{student} matches no single row, so has no mark in the sheet."
            )
    for row in (row for row in rows if row in claims):
        handed_in = [total for total in claims[row] if total.account or total.score is not None]
        notebooks = {total.notebook for total in handed_in}
        if len(notebooks) < len(handed_in):
            ids = " and ".join(sorted({total.student.id for total in handed_in}))
            placement.messages.append(f"{row} is left unchanged: both {ids} match that row.")
        else:
            absent = [total for total in claims[row] if total.notebook not in notebooks]
            placement.totals[row] = handed_in + absent
    return placement


def _only_assignment(term: Term, totals: Sequence[Total], groups: Collection[str]) -> list[str]:
    """The notebooks that these groups handed in, if that was for one assignment."""
    accounts = (t.account for t in totals if t.account and squeezed(t.student.name) in groups)
    assignments = {term.purposes[download].notebooks for download, _ in accounts}
    return list(assignments.pop()) if len(assignments) == 1 else []


def assignment_of(term: Term, rows: Sequence[Student]) -> list[str]:
    """The notebooks of the Moodle assignment whose participant numbers these rows have."""
    purposes = (term.purposes[number] for number in downloads_of(term.ledger, rows))
    return sorted({notebook for purpose in purposes for notebook in purpose.notebooks})
