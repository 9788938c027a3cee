"""CartPole with buttons, each of which makes one call to Gymnasium and shows what it returns."""

import gymnasium
import ipywidgets
import numpy as np
from IPython.display import display

from rlutils.plots.figures import captured, figure, picture_html
from rlutils.plots.live import interactive, show_live
from rlutils.plots.scenes.stages import CartPole
from rlutils.plots.tables import newest_first

CALLS_SHOWN = 5
COLUMNS = (
    "call",
    "position",
    "velocity",
    "angle",
    "ang. velocity",
    "reward",
    "terminated",
    "truncated",
)


class CartPoleGame:
    def __init__(self, time_limit: int, seed: int | None = None) -> None:
        self._env = gymnasium.make("CartPole-v1", max_episode_steps=time_limit)
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._observation, _ = self._env.reset(seed=seed)
        self._calls = [["reset()", *self._numbers(), "", "", ""]]
        self.ending = ""

    def push(self, action: int) -> None:
        # A quick click can arrive before the browser has disabled its button.
        if self.ending:
            return
        self._observation, reward, terminated, truncated, _ = self._env.step(action)
        results = map(str, (reward, terminated, truncated))
        self._calls.append([f"step({action})", *self._numbers(), *results])
        if terminated or truncated:
            self.ending = "Terminated: you lost it." if terminated else "Truncated: you lasted!"

    def html(self) -> str:
        """The cart, and the latest calls with the newest first."""
        table = newest_first(COLUMNS, self._calls, CALLS_SHOWN, "text-align:right;padding:0 6px")
        status = f"<p>Rewards so far: <b>{len(self._calls) - 1}</b>. {self.ending}</p>"
        return f"{picture_html(*captured(self._draw))}{status}{table}"

    def _numbers(self) -> list[str]:
        return [f"{number:+.3f}" for number in self._observation]

    def _draw(self) -> None:
        degrees = np.degrees(self._observation[2])
        with figure(f"The cart, with its pole at {degrees:+.0f} degrees", size=(6, 1.9)) as axes:
            CartPole(axes).pose(self._observation)


def cartpole_by_hand(time_limit: int) -> None:
    """Buttons that play CartPole. Readers see a sample episode instead."""
    sample = CartPoleGame(time_limit, seed=0)
    while not sample.ending:
        sample.push(1)
    still = f"<p>Jupyter shows buttons here. This player always pushed right:</p>{sample.html()}"
    if not interactive():
        display({"text/html": still, "text/plain": "A sample episode of CartPole"}, raw=True)
        return
    game = CartPoleGame(time_limit)
    board = ipywidgets.HTML(game.html())
    names = "← push left", "push right →", "new episode"
    *pushes, restart = buttons = [ipywidgets.Button(description=name) for name in names]

    def click(button: ipywidgets.Button) -> None:
        if button is restart:
            game.reset()
        else:
            game.push(pushes.index(button))
        board.value = game.html()
        for push in pushes:
            push.disabled = bool(game.ending)

    for button in buttons:
        button.on_click(click)
    show_live(ipywidgets.VBox([ipywidgets.HBox(buttons), board]), still, "play")
