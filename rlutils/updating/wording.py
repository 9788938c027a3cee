"""Tell the course's words from a student's, although the course's may have been revised since."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from rlutils.checks.notebook_file import PLACEHOLDER

POINTS = re.compile(r"\(\d+(?:\.\d+)? points?\b")
# Up to a full stop, a line that ends in a colon or a formula, or the end of a paragraph.
_SENTENCE = re.compile(r'.+?(?:[.?!][)*"]*\s+|(?::|\$\$) *\n\s*|\n *\n\s*|\Z)', re.S)
_ASKS = re.compile(
    r"(?:\(\w\) )?(?:(?:What|Why|How|Which|When|Where|For wh\w+|Is|Are|Does|Do|Can|Could|Would)\b"
    r"[^.?]{0,300}\?|(?:Explain|Justify|Describe|Discuss|Derive|Show that|Give|Hint:) "
    r"[^.?]{0,300}[.?])\s*"
)
_MOST_COMPARED = 10_000


def title(text: str) -> str:
    """The first line, without its marks of a heading and its points."""
    return POINTS.split(text.strip().partition("\n")[0])[0].strip("#*_ ")


def shared(text: str, original: str) -> float:
    """The share of the original's pairs of neighbouring words that the text holds."""
    wanted = _word_pairs(original[:_MOST_COMPARED])
    return len(wanted & _word_pairs(text[:_MOST_COMPARED])) / len(wanted) if wanted else 0.0


def added_to_question(text: str, question: str) -> str:
    """What somebody typed into `text`, which was the question or an earlier wording of it."""
    lines = text.strip().split("\n")
    headings = [at for at, line in enumerate(lines) if _is_heading(line, question)]
    if headings or lines[0].startswith("#"):
        del lines[min(headings, default=0)]
    text, body = "\n".join(lines), question.partition("\n")[2]
    if shared(text, body) < 0.3 and (asks := list(_ASKS.finditer(text[:_MOST_COMPARED]))):
        # Rewritten since. It ends with the last paragraph that asks for something.
        return text[asks[-1].start() :].partition("\n\n")[2].strip()
    added = _added_sentences(text, body)
    # What the question no longer asks is no answer.
    while ask := _ASKS.match(added):
        added = added[ask.end() :]
    return added


def added_to_text(text: str, original: str) -> str:
    """The same for the course's other cells. In a revised one, only a new paragraph counts."""
    if shared(text, original) == 1:
        return _added_sentences(text, original)
    paragraphs, originals = (each.strip().split("\n\n") for each in (text, original))
    has_grown = len(paragraphs) > len(originals) or originals[-1] in paragraphs[:-1]
    unknown = (each for each in paragraphs if each not in original and shared(original, each) < 0.2)
    return "\n\n".join(unknown) if has_grown else ""


def _is_heading(line: str, question: str) -> bool:
    return title(line) == title(question) or (line[:1] == "#" and bool(POINTS.search(line)))


def _added_sentences(text: str, original: str) -> str:
    text = text.replace(PLACEHOLDER, "").strip()
    sentences, rest = _SENTENCE.findall(text[:_MOST_COMPARED]), text[_MOST_COMPARED:]
    added = dict(enumerate(sentences))
    revised = [s for s in _SENTENCE.findall(original.strip()) if not _remove(s, added)]
    for sentence in revised:
        likeness = {at: _likeness(each, sentence) for at, each in added.items()}
        if likeness and likeness[closest := max(likeness, key=likeness.__getitem__)] >= 0.35:
            del added[closest]
    for at in reversed(list(added)) if revised else ():
        # A sentence was split in two, or replaced in the middle of one of the course's paragraphs.
        goes_on = at + 1 < len(sentences) and at + 1 not in added and "\n" not in sentences[at][-2:]
        is_apart = at > 0 and sentences[at - 1].endswith("\n\n")
        if goes_on or (not is_apart and shared(" ".join(revised), added[at]) >= 0.7):
            del added[at]
    gaps = ("\n\n" if each.endswith("\n\n") else "" for each in sentences)
    return ("".join(added.get(at, gap) for at, gap in enumerate(gaps)) + rest).strip()


def _remove(sentence: str, sentences: dict[int, str]) -> bool:
    """Take it from the start of the first of the `sentences` that has it, however it is wrapped."""
    pattern = re.compile(r"\s*" + r"\s+".join(map(re.escape, sentence.split())))
    for at, each in sentences.items():
        if match := pattern.match(each):
            sentences[at] = each[match.end() :].lstrip()
            if not sentences[at]:
                del sentences[at]
            return True
    return False


def _likeness(first: str, second: str) -> float:
    words, others = (re.findall(r"\w+|\?", each) for each in (first, second))
    return SequenceMatcher(None, words, others).ratio()


@lru_cache(maxsize=2048)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(re.findall(r"\w+", text.casefold())))
