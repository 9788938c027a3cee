"""Sort shapes into families of near-equal ones, without comparing every pair."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from autograder.copies.shapes import Shape

Likeness = Callable[[Shape, Shape], float]

# These two bound the work for one answer, whatever the size of the class.
_INDEX_ENTRIES_READ = 600
_HEADS_COMPARED = 5


class Families:
    """Each shape joins the family whose first member it is most like, or founds one."""

    def __init__(self, shapes: Iterable[Shape], likeness: Likeness, threshold: float) -> None:
        self.members: list[list[Shape]] = []
        self._having: dict[str, list[int]] = defaultdict(list)
        for shape in dict.fromkeys(shapes):
            scores = [(likeness(shape, self.members[n][0]), n) for n in self._candidates(shape)]
            score, number = max(scores, default=(0.0, 0))
            if score >= threshold:
                self.members[number].append(shape)
                continue
            for fragment in shape.fragments:
                self._having[fragment].append(len(self.members))
            self.members.append([shape])

    def unusual(self, fragments: Iterable[str], few: int, share: float) -> int:
        """How many of these fragments only `few` families have, and that `share` of the rest."""
        most = few + share * len(self.members)
        return sum(len(self._having.get(fragment, ())) <= most for fragment in fragments)

    def _candidates(self, shape: Shape) -> list[int]:
        """The families that hold most of its rarest fragments."""
        votes, room = Counter[int](), _INDEX_ENTRIES_READ
        known = sorted(fragment for fragment in shape.fragments if fragment in self._having)
        for families in sorted((self._having[fragment] for fragment in known), key=len):
            votes.update(families[:room])
            if (room := room - len(families)) <= 0:
                break
        return [number for number, _ in votes.most_common(_HEADS_COMPARED)]


def overlap(first: Shape, second: Shape) -> float:
    """The share of all their fragments that both have."""
    shared = len(first.fragments & second.fragments)
    return shared / (len(first.fragments) + len(second.fragments) - shared or 1)


def containment(first: Shape, second: Shape) -> float:
    """The share of the shorter one's fragments that the longer has, so padding hides nothing."""
    shorter = min(len(first.fragments), len(second.fragments))
    return len(first.fragments & second.fragments) / (shorter or 1)
