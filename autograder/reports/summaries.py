"""What a piece of work lost, for the top of its page and for the worksheet's comment."""

from autograder.course.items import Item
from autograder.course.work import Work


def losses(work: Work) -> list[tuple[Item, float]]:
    """The largest first. A mark that is still open has lost nothing yet."""
    settled = (item for item in work.items if not item.is_open)
    lost = ((item, round(item.task.points - (item.mark.score or 0.0), 2)) for item in settled)
    return sorted(((item, points) for item, points in lost if points > 0), key=lambda p: -p[1])


def lost_by_name(work: Work) -> dict[str, float]:
    late = {"lateness": work.lateness.penalty} if work.lateness.penalty else {}
    return {item.task.name: points for item, points in losses(work)} | late
