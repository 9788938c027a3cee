"""Find the earlier cell whose results an experiment uses, if it has not been run."""

import builtins
import dis
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType

from rlutils.checks.notebook_file import Cell, UnreadableNotebook, read_cells
from rlutils.checks.recordings import notebook_of
from rlutils.paths import NOTEBOOKS


def missing_cell(caller: FrameType, exercises: Sequence[str]) -> str:
    """A sentence on the first name that the calling statement needs and lacks, or nothing."""
    instructions = list(_instructions(caller.f_code))
    known = {each.argval for each in instructions if each.opname in ("STORE_NAME", "STORE_GLOBAL")}
    known |= caller.f_globals.keys() | vars(builtins).keys()
    used = [each.argval for each in instructions if each.opname in ("LOAD_NAME", "LOAD_GLOBAL")]
    if not (missing := [name for name in used if name not in known]):
        return ""
    if exercises:
        cells = _cells(NOTEBOOKS / f"{notebook_of(exercises[0])}.ipynb")
    else:
        cells = _cells_before(caller.f_code)
    for name in missing:
        if place := _where_defined(name, cells):
            return f"○ This experiment needs `{name}`. First run {place}."
    return ""


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _cells(path: Path) -> list[Cell]:
    with suppress(OSError, UnreadableNotebook):
        return read_cells(path.read_bytes())
    return []


def _cells_before(experiment: CodeType) -> list[Cell]:
    """An experiment that names no exercise is known by the names in it."""
    for cells in map(_cells, sorted(NOTEBOOKS.glob("*.ipynb"))):
        for at, cell in enumerate(cells):
            words = re.findall(r"\w+", cell.source) if "if ready():" in cell.source else []
            if set(experiment.co_names).issubset(words):
                return cells[:at]
    return []


def _where_defined(name: str, handed_out: Sequence[Cell]) -> str:
    """A name of the student's own is left to Python."""
    defines = re.compile(
        rf"^ *((?:\w+, )*{name}(?:, \w+)* =|def {name}\b|.*import.* {name}\b)", re.M
    )
    where = ""
    for cell in handed_out:
        if cell.kind != "code":
            if headings := re.findall(r"^## (.+)", cell.source, re.M):
                where = f", in “{headings[-1]}”"
        elif found := defines.search(cell.source):
            return f"the cell that holds `{found[1]} …`{where}"
    return ""
