"""Tell the course's words from a student's, although the course's may have been revised since."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from rlutils.checks.notebook_file import PLACEHOLDER

POINTS = re.compile(r"\(\d+(?:\.\d+)? points?\b")
_SENTENCE_END = re.compile(r"[.?!:)$*](?= )")
_LONGEST_LINE = 1000
_MOST_LINES = 200


def title(text: str) -> str:
    """The first line, without its marks of a heading and its points."""
    return POINTS.split(text.strip().partition("\n")[0])[0].strip("#*_ ")


def shared(text: str, original: str) -> float:
    """The share of the original's pairs of neighbouring words that the text holds."""
    wanted = _word_pairs(original)
    return len(wanted & _word_pairs(text)) / len(wanted) if wanted else 0.0


def added_to(text: str, original: str) -> str:
    """What somebody typed into `text`, which was `original` or an earlier wording of it."""
    lines = text.replace(PLACEHOLDER, "").split("\n")
    originals = [line.strip() for line in original.split("\n") if line.strip()]
    kept = [_added_to_line(line, originals, original) for line in lines[:_MOST_LINES]]
    return "\n".join(line for line in [*kept, *lines[_MOST_LINES:]] if line is not None).strip()


def _added_to_line(line: str, originals: Sequence[str], original: str) -> str | None:
    bare = line.strip()
    if bare in originals:
        return None
    if not bare or len(bare) > _LONGEST_LINE:
        return line
    # The student may have typed on, behind the line's last sentence.
    ends = [len(bare), *(match.end() for match in _SENTENCE_END.finditer(bare))][:20]
    likeness, end = max((_likeness(bare[:end], originals), end) for end in ends)
    # An earlier wording may also have been broken into lines at other places.
    if shared(original, bare) >= 0.7 and likeness < 1:
        return None
    return (bare[end:].strip() or None) if likeness >= 0.7 else line


def _likeness(line: str, originals: Sequence[str]) -> float:
    closest = difflib.get_close_matches(line, originals, n=1)
    return difflib.SequenceMatcher(None, closest[0], line).ratio() if closest else 0.0


@lru_cache(maxsize=2048)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(re.findall(r"\w+", text[:10_000].casefold())))
