"""A board of buttons, on which a person plays O against a policy."""

from functools import partial

import ipywidgets
import numpy as np

from rlutils.worlds.tic_tac_toe import CROSS, EMPTY, NOUGHT, SQUARES, START, draw_moves, positions

SYMBOLS = {EMPTY: " ", CROSS: "X", NOUGHT: "O"}
_RESULTS = {CROSS: "The agent wins.", NOUGHT: "You win!", 0: "A draw."}


class TicTacToeGame:
    """`probs` (N, 9) is how X moves in each position."""

    def __init__(self, probs: np.ndarray) -> None:
        self._probs, self._rng, self._position = probs, np.random.default_rng(), START
        self.status = ipywidgets.Label()
        self.restart = ipywidgets.Button(description="New game", layout={"width": "188px"})
        self.restart.on_click(lambda _: self._continue_from(START))
        self.squares = [
            ipywidgets.Button(
                tooltip=f"row {square // 3 + 1}, column {square % 3 + 1}",
                layout={"width": "60px", "height": "60px"},
                style={"font_size": "28px", "font_weight": "bold"},
            )
            for square in range(SQUARES)
        ]
        for square, button in enumerate(self.squares):
            button.on_click(partial(self._mark, square))
        self._continue_from(START)

    def widget(self) -> ipywidgets.Widget:
        grid = ipywidgets.GridBox(self.squares, layout={"grid_template_columns": "repeat(3, 64px)"})
        return ipywidgets.VBox([grid, self.status, self.restart])

    def _mark(self, square: int, _: object) -> None:
        # A quick second click can arrive before the browser has disabled its button.
        if positions().legal[self._position, square]:
            self._continue_from(positions().successors[self._position, square])

    def _continue_from(self, position: int) -> None:
        """Let the agent move, unless the game is over, and show the board."""
        game = positions()
        position = game.successors[position, draw_moves(self._probs[position], self._rng)]
        self._position = position
        for square, button in enumerate(self.squares):
            button.description = SYMBOLS[game.boards[position, square]]
            button.disabled = not game.legal[position, square]
        over = game.finished[position]
        self.status.value = _RESULTS[game.winner[position]] if over else "Your move: you are O."
