"""Tell the course's words from a student's, although the course's may have been revised since."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise

from rlutils.checks.notebook_file import PLACEHOLDER

POINTS = re.compile(r"\(\d+(?:\.\d+)? points?\b")
_SENTENCE_END = re.compile(r"(?:[.?!][)*\"]*|\$\$)(?= )")
_ASKS = re.compile(
    r"(?:\(\w\) )?(?:(?:What|Why|How|Which|When|Where|For wh\w+|Is|Are|Does|Do|Can|Could|Would)\b"
    r"[^.?]{0,300}\?|(?:Explain|Justify|Describe|Discuss|Derive|Show that|Give|Hint:) "
    r"[^.?]{0,300}[.?])\s*"
)
_LONGEST_LINE = 1000
_MOST_LINES = 100
_MOST_COMPARED = 10_000


def title(text: str) -> str:
    """The first line, without its marks of a heading and its points."""
    return POINTS.split(text.strip().partition("\n")[0])[0].strip("#*_ ")


def shared(text: str, original: str) -> float:
    """The share of the original's pairs of neighbouring words that the text holds."""
    wanted = _word_pairs(original[:_MOST_COMPARED])
    return len(wanted & _word_pairs(text[:_MOST_COMPARED])) / len(wanted) if wanted else 0.0


def added_to_question(text: str, question: str) -> str:
    heading, _, rest = text.strip().partition("\n")
    if heading.startswith("#") or title(heading) == title(question):
        text = rest
    if shared(text, question.partition("\n")[2]) < 0.3 and (asks := list(_ASKS.finditer(text))):
        # Rewritten since. It ends with the last paragraph that asks for something.
        return text[asks[-1].start() :].partition("\n\n")[2].strip()
    added = added_to(text, question)
    # What the question no longer asks is no answer.
    while ask := _ASKS.match(added):
        added = added[ask.end() :]
    return added


def added_to(text: str, original: str) -> str:
    """What somebody typed into `text`, which was `original` or an earlier wording of it."""
    lines = text.replace(PLACEHOLDER, "").split("\n")
    originals = [line.strip() for line in original.split("\n") if line.strip()]
    kept = [_added_to_line(line, originals, original) for line in lines[:_MOST_LINES]]
    # A short line that was changed is unlike any other, but it is part of the course's sentence.
    for at, (above, below) in enumerate(pairwise(lines[:_MOST_LINES])):
        is_short = len((kept[at] or "").split()) <= 3
        if above.strip()[-1:] not in ".?!:" and not above.startswith("#"):
            if kept[at] is None and kept[at + 1] == below and below[:1].islower():
                kept[at + 1] = "".join(re.split(r"(?<=[.?!]) ", below, maxsplit=1)[1:]) or None
            elif kept[at + 1] is None and is_short and below[:1] not in "#(-*":
                kept[at] = None
    return "\n".join(line for line in [*kept, *lines[_MOST_LINES:]] if line is not None).strip()


def _added_to_line(line: str, originals: Sequence[str], original: str) -> str | None:
    bare = line.strip()
    if bare in originals:
        return None
    if not bare or len(bare) > _LONGEST_LINE:
        return line
    # The student may have typed on, behind the line's last sentence.
    ends = [*(match.end() for match in islice(_SENTENCE_END.finditer(bare), 10)), len(bare)]
    likeness, end = max((_likeness(bare[:end], originals), end) for end in ends)
    if likeness < 0.7 or shared(original, bare[end:]) >= 0.7:
        # An earlier wording may also have been broken into lines at other places.
        end = next(end for end in ends if shared(original, bare[end:]) < 0.2)
        if shared(original, bare[:end]) < 0.6:
            return line
    return bare[end:].strip() or None


def _likeness(line: str, originals: Sequence[str]) -> float:
    closest = difflib.get_close_matches(line, originals, n=1)
    return difflib.SequenceMatcher(None, closest[0], line).ratio() if closest else 0.0


@lru_cache(maxsize=2048)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(re.findall(r"\w+", text.casefold())))
