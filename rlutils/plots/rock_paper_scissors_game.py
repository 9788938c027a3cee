"""Rock-paper-scissors with buttons, against the opponent that adapts."""

import ipywidgets
import numpy as np
from IPython.display import display

from rlutils.plots.live import interactive, show_live
from rlutils.plots.tables import newest_first
from rlutils.worlds.rock_paper_scissors import PAYOFF, THROWS, Opponent

ROUNDS_SHOWN = 9
COLUMNS = ("round", "you", "opponent", "result")
RESULTS = {-1: "lost", 0: "drawn", 1: "won"}


def rock_paper_scissors() -> None:
    """Buttons that play against the adaptive opponent. Readers see a sample match instead."""
    rival = Opponent(1, np.random.default_rng(0))
    cycle = [(number % 3, rival.play([number % 3])[0]) for number in range(30)]
    sample = "<p>Jupyter shows three buttons here. This player threw in a cycle:</p>"
    sample += _scoreboard(cycle)
    if not interactive():
        text = "A sample match of rock-paper-scissors"
        display({"text/html": sample, "text/plain": text}, raw=True)
        return
    opponent, board = Opponent(1, np.random.default_rng()), ipywidgets.HTML("Choose a throw.")
    rounds: list[tuple[int, int]] = []

    def click(button: ipywidgets.Button) -> None:
        ours = THROWS.index(button.description)
        rounds.append((ours, opponent.play([ours])[0]))
        board.value = _scoreboard(rounds)

    buttons = [ipywidgets.Button(description=name) for name in THROWS]
    for button in buttons:
        button.on_click(click)
    show_live(ipywidgets.VBox([ipywidgets.HBox(buttons), board]), sample, "play")


def _scoreboard(rounds: list[tuple[int, int]]) -> str:
    payoffs = [PAYOFF[ours, theirs] for ours, theirs in rounds]
    lost, drawn, won = map(payoffs.count, RESULTS)
    summary = f"Won {won}, drawn {drawn}, lost {lost}: <b>{np.mean(payoffs):+.2f}</b> a round."
    rows = [
        (number, THROWS[ours], THROWS[theirs], RESULTS[PAYOFF[ours, theirs]])
        for number, (ours, theirs) in enumerate(rounds, start=1)
    ]
    table = newest_first(COLUMNS, rows, ROUNDS_SHOWN, "text-align:center;padding:0 12px")
    return f"<p>{summary}</p>{table}"
