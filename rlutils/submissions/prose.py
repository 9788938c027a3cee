"""Tell a student's prose from code, and guess which question it is about."""

import re
from collections.abc import Container
from itertools import pairwise
from keyword import iskeyword

from rlutils.checks.notebook_file import Cell

_MOST_WORDS_OF_A_LABEL = 5
_TEXT_CELL = re.compile(r"""%%(?:markdown|latex|html)|r?(?:\"\"\"|''')""")
# Six words in a row, or a dozen letters of a script that has no spaces.
_SENTENCE = re.compile(r"\b(?:[^\W\d_]{1,30}+ ){5}[^\W\d_]++|[\u3040-\u9fff]{12}")
_DEFINES = re.compile(r"^(?:def|class) ", re.M)
_RESULT_OR_PICTURE = re.compile(r"[\d$=]|!\[|<img", re.I)
_BREAK = re.compile(r"(?<=[.?!;])\s+|\n")
_STEM_LETTERS = 5
_LEAST_STEMS_TAKEN_UP = 2


def is_prose(cell: Cell) -> bool:
    if cell.kind != "code":
        return True
    is_text = _TEXT_CELL.match(cell.source) and len(cell.source.split()) > 1
    return bool(is_text or remarks(cell.source))


def remarks(code: str, given_lines: Container[str] = ()) -> str:
    """The comments and sentences that a student added to code, but for those inside functions."""
    lines = [line for line in code.split("\n") if line.strip() not in given_lines]
    if _DEFINES.search(code):
        lines = [line for line in lines if not line[:1].isspace()]
    lines = [line for line in lines if line.lstrip().startswith("#") or _has_sentence(line)]
    text = "\n".join(lines)
    return text if _is_substantial(text) else ""


def may_answer(prose: str, question: str, *, stands_under: str) -> bool:
    """Whether prose that stands under one question may answer another, wholly or in part.

    An answer need not share a word with its question, so only evidence to the contrary says no:
    it is a mere remark, such as "No idea", or each of its sentences is plainly about its own.
    """
    own, other = _stems(stands_under), _stems(question)
    if _stems(prose) & (other - own):
        return True
    if not (_is_substantial(prose) or _RESULT_OR_PICTURE.search(prose)):
        return False
    # Shorter words, such as "that" and "with", show nothing.
    telling = {stem for stem in own - other if len(stem) == _STEM_LETTERS}
    sentences = filter(str.strip, _BREAK.split(prose))
    return any(len(_stems(each) & telling) < _LEAST_STEMS_TAKEN_UP for each in sentences)


def _stems(text: str) -> set[str]:
    """The beginnings of its words of four letters or more, without LaTeX's commands."""
    return {word[:_STEM_LETTERS] for word in re.findall(r"(?<![\\\w])[a-z]{4,}", text.casefold())}


def _is_substantial(text: str) -> bool:
    """Whether it is more than a label or a bare result."""
    return len(text.split()) > _MOST_WORDS_OF_A_LABEL or _has_sentence(text)


def _has_sentence(text: str) -> bool:
    """Python itself never has two words in a row that are no keywords."""
    runs = (match[0].split() for match in _SENTENCE.finditer(text))
    return any(
        len(words) == 1 or any(not (iskeyword(a) or iskeyword(b)) for a, b in pairwise(words))
        for words in runs
    )
