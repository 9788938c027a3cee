"""Hold a score against the number that a notebook's challenge sets."""

import math

from rlutils.checks import explaining
from rlutils.checks.interactive import say


def challenge(score: float, to_beat: float, what: str, *, lower_is_better: bool = False) -> None:
    """Show whether `score` is strictly better. `what` names it, as in "mean return"."""
    score = float(score)
    beaten = math.isfinite(score) and (score < to_beat if lower_is_better else score > to_beat)
    # With more digits, where the usual four would show a draw that is none.
    digits = next((n for n in range(4, 17) if _shown(score, n) != _shown(to_beat, n)), 4)
    result, target = f"Your {what} is {_shown(score, digits)}", _shown(to_beat, 12)
    if beaten:
        say(f"★ {result}, which beats {target}.", explaining.GREEN)
    else:
        side = "below" if lower_is_better else "above"
        say(f"☆ {result}. Get it {side} {target}.", explaining.GREY)


def _shown(number: float, digits: int) -> str:
    whole = math.isfinite(number) and abs(number) >= 10**digits
    return (f"{number:,.0f}" if whole else f"{number:,.{digits}g}").replace("-", "−")
