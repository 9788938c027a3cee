"""Notebook 1's claims, with the solutions in its master."""

import ipywidgets
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils.errors import CourseError
from rlutils.experiments import stochastic_policies as experiments
from rlutils.plots import stochastic_policies as draw
from rlutils.worlds.rock_paper_scissors import PAYOFF, Opponent

SOLVED = {name: each.reference for name, each in specifications("01_stochastic_policies").items()}
softmax, epsilon_greedy = SOLVED["softmax"], SOLVED["epsilon_greedy"]
worst_case_payoff, policy_values = SOLVED["worst_case_payoff"], SOLVED["policy_values"]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(0.01, 0.99))
def test_corridor_values_follow_the_closed_form(p):
    assert experiments.corridor_value(policy_values, p) == pytest.approx(-2 * (2 - p) / p / (1 - p))


def test_corridor_has_the_figures_of_sutton_and_barto():
    curve = experiments.corridor_curve(policy_values)
    assert curve.x[curve.y["J"].argmax()] == pytest.approx(2 - np.sqrt(2), abs=1e-3)
    assert curve.y["J"].max() == pytest.approx(-6 - 4 * np.sqrt(2), abs=1e-4)
    marked = experiments.corridor_epsilon_greedy(policy_values, epsilon_greedy, 0.1)
    assert marked["ε-greedy left"] == pytest.approx((0.05, -82.11), abs=0.01)
    assert marked["ε-greedy right"] == pytest.approx((0.95, -44.21), abs=0.01)


@pytest.mark.parametrize(("p", "preferred"), [(0.05, 1), (0.58, 1), (0.59, 0), (0.95, 0)])
def test_aliased_action_values_point_at_the_corridors_peak(p, preferred):
    assert experiments.corridor_action_values(policy_values, p).argmax() == preferred


def test_only_uniform_play_escapes_the_opponent():
    for match in experiments.matches(epsilon_greedy, worst_case_payoff, [0, 0.1, 0.5, 1], seeds=30):
        assert match.guarantee == pytest.approx(match.epsilon - 1)
        assert match.fixed[:, 150:].mean() == pytest.approx(match.guarantee, abs=0.05)
        if match.epsilon < 1:
            assert match.guarantee < match.learning.mean() < -0.05
        else:
            assert abs(match.learning.mean()) < 0.04


def test_the_opponent_does_not_see_the_current_throw():
    throws = [Opponent(50, np.random.default_rng(0)).play(np.full(50, ours)) for ours in range(3)]
    assert (throws[0] == throws[1:]).all()


def test_the_safest_policy_is_uniform():
    policies, payoffs = experiments.guarantees(worst_case_payoff)
    assert policies[payoffs.argmax()] == pytest.approx(1 / 3)
    assert (PAYOFF == -PAYOFF.T).all()


def test_the_buttons_play_a_match(monkeypatch):
    shown = []
    monkeypatch.delenv("RLCOURSE_STILL", raising=False)
    monkeypatch.setattr(draw, "show_live", lambda widget, *_: shown.append(widget))
    draw.rock_paper_scissors()
    buttons, board = shown[0].children
    assert all(isinstance(button, ipywidgets.Button) for button in buttons.children)
    for _ in range(40):
        buttons.children[0].click()
    assert ">40<" in board.value
    assert board.value.count(">lost<") == draw.ROUNDS_SHOWN


def test_a_fair_coin_beats_every_deterministic_and_epsilon_greedy_policy():
    contest = experiments.gridworld_contest(
        SOLVED["deterministic_policies"], epsilon_greedy, policy_values
    )
    assert len(contest.deterministic) == 81
    assert contest.values["best deterministic"].mean() == pytest.approx((9 + 7.1 + 5.39 - 20) / 5)
    assert contest.by_coin.y["J"].max() > contest.by_epsilon.y["J"].max() + 4
    coin = contest.policies["best stochastic"]
    steps = experiments.state_values(policy_values, experiments.GRID, coin, 1.0, np.ones((5, 3)))
    assert steps == pytest.approx([5, 4, 1, 4, 5])
    ends = experiments.walks(contest.policies, walkers=2000)["best deterministic"][-1]
    assert (ends == (2, -1)).all(axis=1).mean() == pytest.approx(3 / 5, abs=0.05)


def test_the_hill_climber_finds_the_fair_coin():
    result = experiments.learn_gridworld(SOLVED["hill_climb"], softmax, policy_values, seeds=8)
    assert np.median(np.abs(result.east[:, -1] - 0.5)) < 0.03
    assert np.median(result.objective[:, -1]) == pytest.approx(result.best_stochastic, abs=0.05)


def test_probabilities_that_do_not_sum_to_one_are_explained():
    def careless(q_values, epsilon):
        return np.full(3, 0.5)

    with pytest.raises(CourseError, match=r"`careless`.*sum to 1"):
        experiments.matches(careless, worst_case_payoff, [0.1])
