"""Derive the student notebooks, the recorded checks and the executed solutions from the masters."""

import copy
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import CheckCellMetadata, ClearSolutions, ComputeChecksums, LockCells
from nbgrader.utils import compute_checksum, is_solution

from autograder import bug_hunts
from autograder.building.executing import execute
from autograder.building.masters import closing_cell, read_master
from autograder.grading.earlier_questions import remember_questions
from autograder.paths import SOLUTIONS, master_path, notebook_names
from autograder.proving.catalogue import visible_faults
from autograder.recorder import fresh_recording, stored_recording
from autograder.specification import Exercise, specifications
from rlutils.checks.attempts import Kind, Outcome
from rlutils.checks.comparing import agree
from rlutils.checks.recordings import RECORDED, Recording, recorded_exercises
from rlutils.errors import CourseError
from rlutils.files import write_atomically
from rlutils.paths import NOTEBOOKS
from rlutils.updating.editions import stamp


def build(chosen: Sequence[str] = (), *, rerun: bool = False) -> Iterator[Path]:
    """Bring the generated files up to date, and yield each one that changed.

    A solution is executed again only if its code has changed, or if `rerun` is set.
    """
    orphans = _orphans(chosen)
    for path in [*orphans, *(NOTEBOOKS / f"{name}.ipynb" for name in notebook_names(chosen))]:
        if path.parent == NOTEBOOKS and _holds_work(path):
            raise CourseError(f"Somebody has worked in {path}. Move it elsewhere, and build again.")
    for path in orphans:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
        yield path
    for name in notebook_names(chosen):
        solution, outdated = _plan(name)
        for path, content in outdated.items():
            if path.parent == NOTEBOOKS:
                remember_questions(path, content)
            write_atomically(path, content)
            yield path
        path = SOLUTIONS / f"{name}.ipynb"
        if rerun or not _reuse_outputs(solution, path):
            execute(solution)
        if not _is_current(path, solution):
            write_atomically(path, _serialise(solution))
            yield path


def drifted(chosen: Sequence[str] = ()) -> list[Path]:
    """The generated files that `build` would change."""
    paths = _orphans(chosen)
    for name in notebook_names(chosen):
        solution, outdated = _plan(name)
        paths += outdated
        path = SOLUTIONS / f"{name}.ipynb"
        if not (_reuse_outputs(solution, path) and _is_current(path, solution)):
            paths.append(path)
    return paths


def _plan(name: str) -> tuple[NotebookNode, dict[Path, bytes]]:
    """The solution notebook, and the new content of the students' files that are out of date."""
    specified = specifications(name)
    solution = read_master(name, specified)
    outdated = {}
    for exercise in _exercises(solution, specified):
        stored, recording = _stored_recording(exercise), fresh_recording(exercise)
        if not (stored and _same_recording(stored, recording)):
            _require_sound(exercise)
            outdated[exercise.recording_path] = recording.dumps()
    student, path = _student_version(solution), NOTEBOOKS / f"{name}.ipynb"
    if not _is_current(path, student):
        outdated[path] = _serialise(student)
    return solution, outdated


def _exercises(solution: NotebookNode, specified: dict[str, Exercise]) -> list[Exercise]:
    names = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in solution.cells]
    return [specified[name] for name in names if name in specified]


def _require_sound(exercise: Exercise) -> None:
    faults = list(visible_faults(exercise))
    for notebook in set(notebook_names()) - {exercise.notebook}:
        if any((RECORDED / notebook).rglob(f"{exercise.name}.json")):
            faults.append(f"{notebook} has an exercise of the same name")
    if faults:
        raise CourseError(f"{exercise.notebook}, `{exercise.name}`: {'; '.join(faults)}.")


def _orphans(chosen: Sequence[str]) -> list[Path]:
    """Generated files whose master is gone, and those of `chosen` whose exercise is."""
    paths: list[Path] = []
    for name in recorded_exercises():
        if not master_path(name).exists():
            paths += [RECORDED / name, NOTEBOOKS / f"{name}.ipynb", SOLUTIONS / f"{name}.ipynb"]
        elif name in notebook_names(chosen):
            specified = specifications(name)
            asked = _exercises(read_master(name, specified), specified)
            recorded = set((RECORDED / name).rglob("*.json"))
            paths += sorted(recorded - {exercise.recording_path for exercise in asked})
    return [path for path in paths if path.exists()]


def _holds_work(path: Path) -> bool:
    """Whether an answer cell differs from the checksum that it was generated with."""
    answers = filter(is_solution, _stored_cells(path))
    return any(compute_checksum(cell) != cell.metadata.nbgrader.get("checksum") for cell in answers)


def _stored_cells(path: Path) -> list[NotebookNode]:
    try:
        return nbformat.read(path, as_version=4).cells if path.is_file() else []
    except (ValueError, nbformat.ValidationError):
        raise _damaged(path) from None


def _stored_recording(exercise: Exercise) -> Recording | None:
    try:
        return stored_recording(exercise)
    except ValueError:
        raise _damaged(exercise.recording_path) from None


def _damaged(path: Path) -> CourseError:
    return CourseError(
        f"{path} is damaged, perhaps by a merge. Restore either version of it, and build again."
    )


def _student_version(solution: NotebookNode) -> NotebookNode:
    notebook = copy.deepcopy(solution)
    for step in (LockCells, ClearSolutions):
        notebook, _ = step().preprocess(notebook, {})
    _plant_bugs(notebook)
    for step in (ComputeChecksums, CheckCellMetadata):
        notebook, _ = step().preprocess(notebook, {})
    notebook.cells.append(closing_cell(notebook))
    stamp(notebook)
    return notebook


def _plant_bugs(notebook: NotebookNode) -> None:
    for statement, answer in pairwise(notebook.cells):
        if is_solution(answer) and bug_hunts.HEADING.search(statement.source):
            name = answer.metadata.nbgrader.grade_id
            answer.source = bug_hunts.faulty_function(statement.source, name)
            statement.source = bug_hunts.without_function(statement.source, name)


def _reuse_outputs(solution: NotebookNode, path: Path) -> bool:
    """Copy the outputs of the stored solution, if its code is the same."""
    old = [cell for cell in _stored_cells(path) if cell.cell_type == "code"]
    new = [cell for cell in solution.cells if cell.cell_type == "code"]
    if [cell.source for cell in old] != [cell.source for cell in new]:
        return False
    for source, target in zip(old, new, strict=True):
        target.outputs, target.execution_count = source.outputs, source.execution_count
    return True


def _same_recording(stored: Recording, fresh: Recording) -> bool:
    """Equal but for what varies between machines: rounding, and the wording of NumPy's errors."""

    def values(outcomes: list[Outcome]) -> list[object]:
        return [None if each.kind is Kind.RAISED else each.value for each in outcomes]

    def essence(recording: Recording) -> list[object]:
        inputs = [*recording.cases, *(probe.case for probe in recording.probes)]
        cases = [[c.label, c.edge, c.arguments, c.accepted, c.steps] for c in inputs]
        probes = [[str(p.purpose), p.origin, p.argument] for p in recording.probes]
        mistakes = [[m.name, m.message, values(m.outcomes)] for m in recording.mistakes]
        # A tolerance is so small that any two would agree, and their inverses do not.
        settings = [recording.trial, 1 / recording.tolerance, recording.draws]
        symptoms = [[each.text, each.fails, each.passes] for each in recording.symptoms]
        return [
            settings,
            cases,
            probes,
            mistakes,
            symptoms,
            values(recording.bug),
            recording.table and recording.table.digest,
        ]

    return agree(essence(fresh), essence(stored), fresh.tolerance / 10)


def _is_current(path: Path, notebook: NotebookNode) -> bool:
    return path.is_file() and path.read_text(encoding="utf-8").encode() == _serialise(notebook)


def _serialise(notebook: NotebookNode) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()
