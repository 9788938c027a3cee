"""A student may drop a case from a notebook's comparison, or add one."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from rlutils.experiments import policy_churn, stochastic_policies
from rlutils.experiments.ppo.corridor import Climb
from rlutils.experiments.reward_to_go.learning import Day
from rlutils.experiments.stochastic_policies.gridworld import coin_policy
from rlutils.plots import fdsa, ppo
from rlutils.plots.policy_churn import flicker
from rlutils.plots.reward_to_go import woodcutting_days
from rlutils.plots.stochastic_policies import walks

RUNS = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def panels(monkeypatch):
    """The axes that a test draws on."""
    made, subplots = [], Figure.subplots

    def noting(*arguments, **options):
        grid = subplots(*arguments, **options)
        made.extend(np.ravel(grid))
        return grid

    monkeypatch.setattr(Figure, "subplots", noting)
    return made


def test_comparisons_of_a_single_case_are_drawn(panels, shown):
    fdsa.running_means({"coins": RUNS}, truth=3)
    flicker({"learner": policy_churn.policy_gradient(updates=8, runs=1)})
    walks(stochastic_policies.walks({"coin": coin_policy(0.5)}, steps=1))
    woodcutting_days({"day": Day(*np.zeros((3, 2), dtype=int))})
    titles = [axes.get_title() or axes.get_title("left") for axes in panels]
    assert [title.split()[0] for title in titles] == ["coins:", "learner", "coin", "day:"]
    assert len(shown) == 3


@pytest.mark.parametrize("names", ["a", "abcde"])
def test_each_schedule_gets_a_panel(panels, names):
    fdsa.schedules({name: {"symmetric": RUNS} for name in names})
    assert [axes.get_title() for axes in panels if axes.axison] == list(names)


def test_a_further_climb_gets_a_colour_of_its_own(panels):
    ppo.climbs(dict.fromkeys(["plain", "clipped", "ε = 0.5"], Climb(2, -RUNS)))
    lines, labels = panels[0].get_legend_handles_labels()
    assert labels[1:] == ["plain", "clipped", "ε = 0.5"]
    assert len({line.get_color() for line in lines}) == len(lines)
