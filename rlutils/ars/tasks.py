"""The MuJoCo tasks of the ARS paper, with its settings for V2-t."""

from typing import NamedTuple

from rlutils.ars.search import Method
from rlutils.checks.trials import Answer


class PaperSettings(NamedTuple):
    world: str
    step_size: float
    noise: float
    directions: int
    top_b: int
    threshold: float
    iterations: int  # our default budget, not the paper's
    alive_bonus: float = 0.0

    def method(self, ars_update: Answer, update_moments: Answer) -> Method:
        return Method(
            self.world,
            ars_update,
            step_size=self.step_size,
            noise=self.noise,
            directions=self.directions,
            top_b=self.top_b,
            update_moments=update_moments,
            alive_bonus=self.alive_bonus,
        )


TASKS = {
    "Swimmer": PaperSettings(
        "Swimmer-v5",
        step_size=0.02,
        noise=0.01,
        directions=1,
        top_b=1,
        threshold=325,
        iterations=600,
    ),
    "Hopper": PaperSettings(
        "Hopper-v5",
        step_size=0.01,
        noise=0.025,
        directions=8,
        top_b=4,
        threshold=3120,
        iterations=250,
        alive_bonus=1.0,
    ),
    "HalfCheetah": PaperSettings(
        "HalfCheetah-v5",
        step_size=0.02,
        noise=0.03,
        directions=32,
        top_b=4,
        threshold=3430,
        iterations=150,
    ),
}
