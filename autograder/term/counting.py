"""The one rule for which of a person's versions of a notebook counts, and as of when."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum

from autograder.entities import Form, Version, some
from autograder.term.chronology import Moment, oldest_first
from autograder.term.ledger import Channel, Choice
from autograder.term.people import Place


class _Worth(IntEnum):
    """A later version replaces an earlier one only if it is worth as much."""

    BLANK = 0
    DAMAGED = 1
    BY_PRODUCT = 2
    """A script, a checkpoint, or functions that stand in another notebook."""
    NOTEBOOK = 3


@dataclass(frozen=True)
class HandIn:
    """A version, as it came in one download."""

    id: str
    """The same for all of its authors."""
    version: Version
    download: str
    channel: Channel
    moment: Moment
    account: Place
    is_own: bool
    """Whether the download was for this notebook."""
    was_due: bool = False
    """Whether an older download was."""
    is_partners: bool = False

    @property
    def work(self) -> str:
        return self.version.work

    def __str__(self) -> str:
        origin = self.version.origin
        where = origin if origin.startswith(self.download) else f"{origin} in {self.download}"
        state = self.version.damage.partition(" (")[0] or f"{self.version.answered} answered"
        return f"{where} ({state})"


@dataclass
class Decision:
    counts: HandIn | None = None
    time: datetime | None = None
    time_is_a_bound: bool = False
    """Its own is unknown, so it has that of the version which it replaced."""
    why_maybe_late: str = ""
    is_chosen: bool = False
    doubts: list[str] = field(default_factory=list)
    """Other readings of the evidence. No LMS gets the mark until the instructor has chosen."""
    offers: list[str] = field(default_factory=list)
    """Other answers that do not count, and that the instructor may want to."""
    notes: list[str] = field(default_factory=list)


def decide(
    hand_ins: Sequence[HandIn],
    choice: Choice | None = None,
    times: Mapping[str, datetime | None] | None = None,
) -> Decision:
    """`hand_ins` are one person's, of one notebook, in the order in which they were recorded."""
    in_place = (each for each in hand_ins if each.channel is Channel.IN_PLACE and each.is_own)
    placed = max((each.moment.graded for each in in_place), default=-1)
    chosen = next((h for h in hand_ins if choice and h.work == choice.work), None)
    if choice and chosen and placed < choice.downloads_seen:
        decision = _as_chosen(chosen, hand_ins, choice.downloads_seen)
    elif choice and not choice.work:
        seen = {each.work for each in hand_ins if each.moment.graded < choice.downloads_seen}
        unseen = [each for each in hand_ins if each.work not in seen]
        decision = _with_partners(_still_in_question(unseen, placed))
    else:
        decision = _with_partners(_still_in_question(hand_ins, placed))
        decision.offers += _shown_again(hand_ins, decision)
    if decision.counts:
        _date(decision, decision.counts, hand_ins, times or {})
        decision.notes[:0] = _remarks_on(decision.counts.version)
    return decision


def _as_chosen(chosen: HandIn, hand_ins: Sequence[HandIn], seen: int) -> Decision:
    decision = Decision(chosen, is_chosen=True, notes=[f"You chose {chosen}."])
    known = {each.work for each in hand_ins if each.moment.graded < seen}
    since = {h.work: h for h in hand_ins if h.work not in known and not h.version.is_blank}
    for newer in since.values():
        if newer.version.answers != chosen.version.answers:
            listed = decision.doubts if newer.is_own else decision.offers
            listed.append(f"{newer} came after you chose a version.")
    return decision


def _still_in_question(hand_ins: Sequence[HandIn], placed: int) -> list[HandIn]:
    """What is put into `submitted/` displaces all that came before, even if that comes again."""
    displaced = {
        each.work
        for each in hand_ins
        if each.channel is Channel.SUPERSEDED or each.moment.graded < placed
    }
    return [
        each
        for each in hand_ins
        if each.channel is not Channel.SUPERSEDED
        and (each.moment.graded == placed or each.work not in displaced)
    ]


def _shown_again(hand_ins: Sequence[HandIn], decision: Decision) -> list[str]:
    """Before the ledger, the order of grading decided, so a superseded version may be the newer."""
    superseded = {each.work for each in hand_ins if each.channel is Channel.SUPERSEDED}
    if not (decision.counts and decision.counts.channel is Channel.MIGRATED):
        return []
    again = [h for h in hand_ins if h.is_own and h.work in superseded - {decision.counts.work}]
    return [f"{again[-1]} was replaced before the upgrade, and does not count."] if again else []


def _with_partners(hand_ins: Sequence[HandIn]) -> Decision:
    """A partner's version counts if it is the better. Two good ones that differ are a question."""
    own = _by_rule([each for each in hand_ins if not each.is_partners])
    partners = _by_rule([each for each in hand_ins if each.is_partners])
    mine, theirs = own.counts, partners.counts
    if not (mine and theirs):
        return own if mine else partners
    are_both_meant = all(each.is_own and _is_gradable(each.version) for each in (mine, theirs))
    if are_both_meant and mine.version.answers != theirs.version.answers:
        own.doubts.append(f"The partners handed in different answers: {mine}, and {theirs}.")
        return own

    def rank(hand_in: HandIn) -> tuple[bool, bool, _Worth]:
        return _is_gradable(hand_in.version), hand_in.is_own, _worth(hand_in.version)

    if rank(mine) >= rank(theirs):
        return own
    if mine.version.damage:
        partners.doubts.append(f"{mine} may be what was meant. For now {theirs} counts.")
    return partners


def _by_rule(hand_ins: Sequence[HandIn]) -> Decision:
    uploads = defaultdict(list)
    for each in hand_ins:
        uploads[each.moment.graded, each.account, each.version.submitted].append(each)
    ranked = [_best_first(versions) for versions in uploads.values()]
    decision = Decision()
    last_seen: dict[tuple[str, Channel], str] = {}
    for best, *others in oldest_first(ranked, lambda versions: versions[0].moment):
        if best.is_own:
            # A download shows again what the LMS still holds. That is not a new hand-in.
            slot = best.account[1], best.channel
            if last_seen.get(slot) == best.work:
                continue
            last_seen[slot] = best.work
        decision = _after(decision, best, others)
    return decision


def _after(before: Decision, new: HandIn, beside: Sequence[HandIn]) -> Decision:
    """Where things stand once `new`, the best of its upload, has followed `before`."""
    old = before.counts
    if old is None or (old.version.damage and not new.is_own):
        can_be_added = _is_gradable(new.version) and new.version.form is not Form.CHECKPOINT
        return _begin(new, beside, old) if new.is_own or can_be_added else before
    differs = new.version.answers != old.version.answers
    if new.work == old.work:
        if not new.is_own:
            return before
        # Handed in again, so whatever came in between was not meant.
        again = _begin(new, beside, None)
        return replace(before, doubts=again.doubts) if old.is_own else again
    if not new.is_own:
        if differs and _worth(new.version) is _Worth.NOTEBOOK:
            before.offers = [f"Newer work came with another assignment, and does not count: {new}."]
    elif differs and _may_be_older(new, old):
        before.doubts.append(f"{new} may be older than what counted before the upgrade: {old}.")
    elif _worth(new.version) >= _worth(old.version):
        return _begin(new, beside, old)
    elif new.version.is_blank:
        before.notes.append(f"An untouched copy came later, and was passed over: {new}.")
    elif differs:
        before.doubts.append(f"{new} came later. For now the earlier {old} counts.")
    return before


def _may_be_older(new: HandIn, old: HandIn) -> bool:
    """Of a migrated version, only the time at which it was filed may be known."""
    if old.channel is not Channel.MIGRATED or new.channel is Channel.MIGRATED:
        return False
    has_times = new.moment.submitted and old.moment.submitted
    was_saved_before = new.moment.saved < old.version.modified
    return not has_times and _is_gradable(new.version) and was_saved_before


def _begin(new: HandIn, beside: Sequence[HandIn], old: HandIn | None) -> Decision:
    decision = Decision(new)
    if not new.is_own:
        decision.notes.append(f"It came with another assignment: {new}.")
    if old:
        decision.notes.append(f"It replaced a version: {old}.")
    others = [other for other in beside if _deserves_mention(other.version, new.version)]
    if rivals := [other for other in others if _is_rival(other.version, new.version)]:
        decision.doubts.append(f"{new} counts for now, but {some(rivals)} may be what was meant.")
    elif others:
        decision.notes.append(f"Used {new}; passed over {some(others)}.")
    return decision


def best_of(versions: Sequence[Version]) -> Version:
    """Choose among the versions within one upload."""
    recencies = {_recency(each) for each in versions if _worth(each) is _Worth.NOTEBOOK}

    def rank(version: Version) -> tuple[object, ...]:
        is_newest = len(recencies) > 1 and _recency(version) == max(recencies)
        return (
            _worth(version),
            version.form is not Form.CHECKPOINT,
            is_newest and version.has_own_name,
            version.answered,
            -version.unwritten,
            _recency(version),
            version.has_own_name,
            -version.origin.count("/"),
            version.origin,
        )

    return max(versions, key=rank)


def _best_first(hand_ins: Sequence[HandIn]) -> list[HandIn]:
    best = best_of([each.version for each in hand_ins])
    return sorted(hand_ins, key=lambda each: each.version is not best)


def _worth(version: Version) -> _Worth:
    if version.is_blank:
        return _Worth.BLANK
    if version.damage:
        return _Worth.DAMAGED
    return _Worth.NOTEBOOK if version.form is Form.NOTEBOOK else _Worth.BY_PRODUCT


def _is_gradable(version: Version) -> bool:
    return _worth(version) > _Worth.DAMAGED


def _recency(version: Version) -> tuple[float, ...]:
    return version.upload_number, version.modified, version.copy_number


def _deserves_mention(other: Version, best: Version) -> bool:
    is_by_product = other.form is not Form.NOTEBOOK and other.answered <= best.answered
    return other.work != best.work and not is_by_product


def _is_rival(other: Version, best: Version) -> bool:
    """Whether the student may well have meant `other`."""
    if other.is_blank or other.answers == best.answers:
        return False
    if other.damage or other.form is not Form.NOTEBOOK:
        return _recency(other) >= _recency(best) or _worth(best) < _Worth.NOTEBOOK
    if _recency(other) != _recency(best):
        return _recency(other) > _recency(best) or other.has_own_name > best.has_own_name
    return other.answered >= best.answered or other.has_own_name > best.has_own_name


def _date(
    decision: Decision,
    counts: HandIn,
    hand_ins: Sequence[HandIn],
    times: Mapping[str, datetime | None],
) -> None:
    """The earliest time known for a version counts. A later assignment's says nothing of it."""
    in_order = oldest_first(hand_ins, lambda each: each.moment)
    copies = [each for each in in_order if each.work == counts.work]
    if corrected := [times[each.id] for each in hand_ins if each in copies and each.id in times]:
        decision.time = corrected[-1]
        return
    first_own = next((at for at, each in enumerate(copies) if each.is_own), 0)
    telling = [each for at, each in enumerate(copies) if each.is_own or at <= first_own]
    decision.time = min(filter(None, (each.moment.submitted for each in telling)), default=None)
    if decision.time:
        return
    earlier = [each for each in in_order[: in_order.index(copies[0])] if each.is_own]
    known = (times.get(each.id, each.moment.submitted) for each in earlier)
    decision.time = max(filter(None, known), default=None)
    decision.time_is_a_bound = decision.time is not None
    if all(each.version.is_flagged_late for each in telling):
        decision.why_maybe_late = "The LMS marks it as late"
    elif all(each.was_due and not each.is_own for each in telling):
        decision.why_maybe_late = "It came with a later assignment"


def _remarks_on(version: Version) -> list[str]:
    remarks = list(version.notes)
    if version.is_blank:
        remarks.append(f"{version.origin} seems to answer nothing.")
    if version.form is Form.CHECKPOINT:
        remarks.append(f"Jupyter's checkpoint {version.origin} was used, for want of a notebook.")
    if version.form is Form.SCRIPT:
        remarks.append(f"{version.origin} is a script, not a notebook: its code was graded.")
    return remarks
