"""Write `grades.csv`: a row for each person, and a column for each notebook."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from autograder.records import Student, Total
from autograder.sheets.writing import write_csv

_OPEN = ("unreadable", "pending", "attention", "missing")


def export_table(totals: Sequence[Total], counted: Collection[str], out: Path) -> None:
    """Only the `counted` notebooks add up. One without a mark is empty, and `status` says why."""
    points = maxima(totals)
    header = ["student", "name", "email", "lms_user_id", *points]
    header += ["late_penalty", "total", "max_total", "status"]
    possible = sum(each for name, each in points.items() if name in counted)
    rows = []
    for student, work in by_student(totals).items():
        due = [total for total in work.values() if total.notebook in counted]
        scores = [total.score for total in due if total.score is not None]
        rows.append(
            [
                *(student.id, student.name, student.email, student.lms_user_id),
                *(work[name].score if name in work else None for name in points),
                sum(total.late_penalty for total in due),
                sum(scores) if scores else None,
                possible,
                _status(due, [name for name in work if name not in counted]),
            ]
        )
    write_csv(out, header, rows)


def maxima(totals: Sequence[Total]) -> dict[str, float]:
    return dict(sorted({total.notebook: total.max_score for total in totals}.items()))


def by_student(totals: Sequence[Total]) -> dict[Student, dict[str, Total]]:
    work: dict[Student, dict[str, Total]] = defaultdict(dict)
    for total in sorted(totals, key=lambda total: (total.student.id, total.notebook)):
        work[total.student][total.notebook] = total
    return work


def _status(due: Sequence[Total], early: Sequence[str]) -> str:
    if not early and all(total.status == "missing" for total in due):
        return "missing"
    names = {status: [each.notebook for each in due if each.status == status] for status in _OPEN}
    names["not due"] = list(early)
    return "; ".join(f"{status}: {', '.join(n)}" for status, n in names.items() if n) or "graded"
