"""Find, for each cell that a student was given, its place in the current edition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rlutils.checks.notebook_file import PLACEHOLDER, Cell, bindings, member, parse_cell
from rlutils.updating.editions import COURSE_ID, Json, digest
from rlutils.updating.wording import shared, title

_BLANK_ANSWER = digest({"source": PLACEHOLDER})
_LEAST_FIT = 0.5


@dataclass(eq=False)
class Entry:
    """A cell of either notebook."""

    json: Json
    given: str | None
    """The digest that the course gave it."""
    place: int | None = None
    """Of a student's cell: the position of its successor in the current edition."""

    def __post_init__(self) -> None:
        self.cell: Cell = parse_cell(self.json)
        self.is_untouched = digest(self.json) == self.given
        is_solution = member(self.json, "metadata", "nbgrader", "solution")
        self.is_answer = bool(is_solution) or self.given == _BLANK_ANSWER
        self.is_numbered = bool(COURSE_ID.fullmatch(self.cell.id))

    @property
    def names(self) -> set[str]:
        """Those that its code defines."""
        is_code = self.cell.kind == "code"
        return {name for name, _ in bindings(self.cell.source)} if is_code else set()


def match(old: Sequence[Entry], new: Sequence[Entry]) -> None:
    """Set the places of `old`, by the surest signs first. No two get the same."""
    _disown_copies(old)
    handed_out = [entry for entry in old if entry.given or entry.cell.grade_id]
    handed_out.sort(key=lambda entry: not entry.is_numbered)

    def pair(entries: Sequence[Entry], fit: Callable[[Entry, Entry], float]) -> None:
        free = sorted(set(range(len(new))) - {entry.place for entry in old})
        for entry in (entry for entry in entries if entry.place is None):
            fits = {at: fit(entry, new[at]) for at in free}
            if fits and fits[best := max(fits, key=fits.__getitem__)] >= _LEAST_FIT:
                entry.place = best
                free.remove(best)

    pair(handed_out, _has_same_grade_id)
    pair(handed_out, _was_given_the_same)
    pair(old, _defines_the_exercise)
    _pair_prompts(old, new)
    pair(handed_out, _likeness)
    _pair_followers(old, new)


def _disown_copies(old: Sequence[Entry]) -> None:
    """Jupyter copies a cell with its stamp, but under a new id. The copy is the student's."""
    seen = set()
    for entry in sorted(old, key=lambda entry: not entry.is_numbered):
        identity = entry.given, entry.cell.grade_id
        if identity in seen and not entry.is_numbered and identity != (_BLANK_ANSWER, None):
            entry.given, entry.is_untouched = None, False
        seen.add(identity)


def _has_same_grade_id(entry: Entry, successor: Entry) -> bool:
    return bool(entry.cell.grade_id) and entry.cell.grade_id == successor.cell.grade_id


def _was_given_the_same(entry: Entry, successor: Entry) -> bool:
    """All written answers begin alike, so that is no sign for them."""
    return entry.given == successor.given and entry.given != _BLANK_ANSWER


def _defines_the_exercise(entry: Entry, successor: Entry) -> bool:
    """An answer cell that has lost nbgrader's marks still has its number and its function."""
    return successor.is_answer and entry.is_numbered and successor.cell.grade_id in entry.names


def _pair_prompts(old: Sequence[Entry], new: Sequence[Entry]) -> None:
    """However it was reworded, a task's text is the course's cell above its answer."""
    above = None
    for entry in (entry for entry in old if entry.given):
        if above and above.place is None and entry.is_answer and entry.place:
            _take(above, entry.place - 1, old, new)
        above = entry


def _pair_followers(old: Sequence[Entry], new: Sequence[Entry]) -> None:
    """What is left was rewritten, if its neighbour is now followed by a new cell of its kind."""
    last = -1
    for entry in old:
        if entry.given and entry.place is None:
            _take(entry, last + 1, old, new)
        last = last if entry.place is None else entry.place


def _take(entry: Entry, place: int, old: Sequence[Entry], new: Sequence[Entry]) -> None:
    if place >= len(new) or any(other.place == place for other in old):
        return
    successor = new[place]
    if entry.is_answer or successor.is_answer:
        fits = entry.given == successor.given
    else:
        fits = entry.cell.kind == successor.cell.kind and not successor.cell.grade_id
    if fits:
        entry.place = place


def _likeness(entry: Entry, successor: Entry) -> float:
    a, b = entry.cell, successor.cell
    if a.kind != b.kind or a.grade_id or b.grade_id or entry.is_answer:
        return 0
    same_heading = a.kind != "code" and a.source[:1] == "#" and title(a.source) == title(b.source)
    # The student's cell must hold the new wording, and may well hold more.
    overlap = min(shared(a.source, b.source), 2 * shared(b.source, a.source))
    return overlap + 1 if same_heading else overlap
