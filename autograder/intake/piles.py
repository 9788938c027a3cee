"""One student's files, and how each layout's are gathered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from autograder.entities import Student, System
from autograder.intake.files import File
from autograder.intake.levels import Level, below, is_folder, origin_of
from autograder.intake.lms import Label, ilias_late_name
from autograder.intake.timestamps import stamped
from autograder.names import composed, safe_id


@dataclass
class Pile:
    """Everything that one student handed in."""

    student: Student
    origin: str
    files: list[File] = field(default_factory=list)
    is_stray: bool = False
    """A loose file such as a README, which stands for a student only if it proves to be work."""
    neighbours: list[File] = field(default_factory=list)
    """What lies beside a lone notebook. None of it is graded."""
    is_among_others: bool = False
    """Whether those may be anybody's files."""
    batch: str = ""
    """The folder or zip that holds its download, among several."""


def plain_pile(name: str, origin: str, files: list[File]) -> Pile:
    """Of a student who is known only by the name of a file or folder."""
    return Pile(Student(safe_id(name), composed(name)), origin, files)


def nbgrader_pile(name: str, entry: Sequence[File]) -> Pile:
    # The gradebook knows this id already. Only a drive letter could lead out of a folder.
    student = Student(safe_id(name) if ":" in name else name, system=System.NBGRADER)
    return Pile(student, origin_of(entry), stamped(below(entry)))


def lms_piles(level: Level, labels: dict[str, Label], *, is_team: bool = False) -> Iterator[Pile]:
    """Each member of a team gets the files of all."""
    files = {name: _relabel(level[name], label) for name, label in labels.items()}
    for name, label in labels.items():
        own = [file for member in files.values() for file in member] if is_team else files[name]
        yield Pile(label.student, origin_of(level[name]), own)


def gradescope_piles(level: Level, authors: dict[str, list[Label]]) -> Iterator[Pile]:
    """Gradescope's files bear the time of the export, which says nothing of them."""
    for name, labels in authors.items():
        files = level.get(name, [])
        own = below(files) if files and is_folder(files) else files
        for label in labels:
            dated = [
                replace(file, modified=0, submitted=label.submitted, notes=label.notes)
                for file in own
            ]
            yield Pile(label.student, origin_of(files) if files else name, dated)


def _relabel(files: Sequence[File], label: Label) -> list[File]:
    """Take out of each name what the LMS put into it, and note that on the file."""
    relabelled = []
    for file in files:
        parts = ((label.name,) if label.name else ()) + file.parts[1:]
        if label.is_receipt or not parts:
            continue
        late_name = None if label.name else ilias_late_name(parts[-1])
        relabelled.append(
            replace(
                file,
                parts=(*parts[:-1], late_name or parts[-1]),
                submitted=label.submitted,
                # ILIAS numbers no uploads, but a late one came after the others.
                upload=label.upload or int(bool(late_name)),
                is_late=bool(label.late or late_name),
            )
        )
    return relabelled
