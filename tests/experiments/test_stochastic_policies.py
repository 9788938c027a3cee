"""Notebook 1's claims, with the solutions in its master."""

from functools import partial
from itertools import pairwise

import ipywidgets
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils.errors import CourseError
from rlutils.experiments import stochastic_policies as experiments
from rlutils.experiments.stochastic_policies.games import value_learners
from rlutils.experiments.stochastic_policies.gridworld import GRID
from rlutils.plots import rock_paper_scissors_game
from rlutils.plots import stochastic_policies as draw
from rlutils.worlds.rock_paper_scissors import PAYOFF, Opponent
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "01_stochastic_policies"
SOLVED = {name: each.reference for name, each in specifications(NOTEBOOK).items()}
softmax, epsilon_greedy = SOLVED["softmax"], SOLVED["epsilon_greedy"]
worst_case_payoff, policy_values = SOLVED["worst_case_payoff"], SOLVED["policy_values"]


on_the_page = partial(from_the_page, NOTEBOOK)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(0.01, 0.99))
def test_corridor_values_follow_the_closed_form(p):
    assert experiments.corridor_value(policy_values, p) == pytest.approx(-2 * (2 - p) / p / (1 - p))


def test_corridor_has_the_figures_of_sutton_and_barto():
    curve = experiments.corridor_curve(policy_values)
    assert curve.x[curve.values.argmax()] == pytest.approx(2 - np.sqrt(2), abs=1e-3)
    assert curve.values.max() == pytest.approx(-6 - 4 * np.sqrt(2), abs=1e-4)
    marked = experiments.corridor_epsilon_greedy(policy_values, epsilon_greedy, 0.1)
    assert marked["ε-greedy left"] == pytest.approx((0.05, -82.11), abs=0.01)
    assert marked["ε-greedy right"] == pytest.approx((0.95, -44.21), abs=0.01)


@pytest.mark.parametrize(("p", "preferred"), [(0.05, 1), (0.58, 1), (0.59, 0), (0.95, 0)])
def test_aliased_action_values_point_at_the_corridors_peak(p, preferred):
    assert experiments.corridor_action_values(policy_values, p).argmax() == preferred


def test_only_uniform_play_escapes_the_opponent():
    epsilons = [0, 0.1, 0.5, 1]
    for match in experiments.matches(epsilon_greedy, worst_case_payoff, epsilons, seeds=30, seed=1):
        assert match.unwatched[:, 150:].mean() > (0.05 if 0 < match.epsilon < 1 else -0.04)
        assert match.guarantee == pytest.approx(match.epsilon - 1)
        assert match.fixed[:, 150:].mean() == pytest.approx(match.guarantee, abs=0.05)
        if match.epsilon < 1:
            assert match.guarantee < match.learning.mean() < -0.05
        else:
            assert abs(match.learning.mean()) < 0.04


@settings(max_examples=6)
@given(st.floats(0, 1), st.sampled_from([0, 0.1, 0.5]), st.integers(0, 99))
def test_the_value_learner_on_the_page_is_the_fast_one(epsilon, step_size, seed):
    def played(learner):
        rng = np.random.default_rng(seed)
        return np.ravel(learner(Opponent(1, rng), epsilon, rng, step_size))

    fast = partial(value_learners, epsilon_greedy)
    assert (played(on_the_page("learn_to_throw")) == played(fast)).all()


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
    monkeypatch.setattr(
        rock_paper_scissors_game, "show_live", lambda widget, *_: shown.append(widget)
    )
    draw.rock_paper_scissors()
    buttons, board = shown[0].children
    assert all(isinstance(button, ipywidgets.Button) for button in buttons.children)
    for _ in range(40):
        buttons.children[0].click()
    assert ">40<" in board.value
    assert board.value.count(">lost<") == rock_paper_scissors_game.ROUNDS_SHOWN


def test_a_fair_coin_beats_every_deterministic_and_epsilon_greedy_policy():
    contest = experiments.gridworld_contest(
        SOLVED["deterministic_policies"], epsilon_greedy, policy_values
    )
    assert len(contest.deterministic) == 81
    assert contest.values["best deterministic"].mean() == pytest.approx((9 + 7.1 + 5.39 - 20) / 5)
    assert contest.by_coin.values.max() > contest.by_epsilon.values.max() + 4
    assert contest.by_coin.values.max() < contest.by_grey_epsilon.values.max() + 1
    coin = contest.policies["best stochastic"]
    steps = experiments.state_values(policy_values, GRID, coin, 1.0, np.ones((5, 3)))
    assert steps == pytest.approx([5, 4, 1, 4, 5])
    ends = experiments.walks(contest.policies, walkers=2000)["best deterministic"][-1]
    assert (ends == (2, -1)).all(axis=1).mean() == pytest.approx(3 / 5, abs=0.05)


def test_the_climber_needs_a_softmax_to_find_the_coin_and_aliasing_to_want_it():
    def climbed(rule, **options):
        return experiments.learn_gridworld(
            SOLVED["hill_climb"], rule, policy_values, seeds=8, seed=1, **options
        )

    result = climbed(softmax)
    assert np.median(np.abs(result.east[:, -1] - 0.5)) < 0.03
    assert np.median(result.objective[:, -1]) == pytest.approx(result.best_stochastic, abs=0.05)
    greedy = climbed(experiments.row_by_row(epsilon_greedy, 0.1))
    assert greedy.objective.max() < result.best_stochastic - 4
    seeing = climbed(softmax, observations=range(5))
    assert np.median(seeing.east[:, -1]) > 0.99
    assert np.median(seeing.objective[:, -1]) == pytest.approx(
        (9 + 2 * 7.1 + 2 * 5.39) / 5, abs=0.02
    )


@pytest.mark.parametrize(("seed", "step_size"), [(1, 0.5), (2, 0.1)])
def test_the_climber_on_the_page_is_the_one_in_the_figures(seed, step_size):
    policy, value = on_the_page("climb_gridworld")(GRID, np.random.default_rng(seed), step_size, 60)
    many = experiments.learn_gridworld(
        SOLVED["hill_climb"],
        softmax,
        policy_values,
        seeds=1,
        step_size=step_size,
        proposals=60,
        seed=seed,
    )
    assert (many.objective[0, -1], many.east[0, -1]) == pytest.approx((value, policy[1, 1]))


def test_only_long_steps_under_aliasing_make_the_corridor_worse():
    improve = on_the_page("improve_corridor")
    assert improve(step_size=1, iterations=6)[:, 1] == pytest.approx([-44.21, -82.11] * 3, abs=0.01)
    assert improve(step_size=0.1, iterations=40)[5:, 1].min() > -12
    seeing = experiments.improve_with_true_states(policy_values, epsilon_greedy, iterations=6)
    assert all(before <= after for before, after in pairwise(seeing))
    assert seeing[0] == pytest.approx(-44.21, abs=0.01) and seeing[-1] > -4


def test_a_coin_tossed_once_traps_walkers_and_one_tossed_afresh_does_not():
    hunt = specifications(NOTEBOOK)["walk_length"]
    faulty, repaired = (
        experiments.walk_lengths(each, policy_values, episodes=100, seed=1)
        for each in (hunt.faulty, hunt.reference)
    )
    # Two starts in five are trapped for 100 steps. The others need 1, 2 and 3.
    assert faulty.played.mean() == pytest.approx((200 + 6) / 5, abs=7)
    assert repaired.played.mean() == pytest.approx(repaired.exact.mean(), abs=0.7)
    assert repaired.exact.min() == pytest.approx((5 + 4 + 1 + 4 + 5) / 5)


def test_the_challenge_falls_to_a_player_who_keeps_the_opponents_counts():
    def one_step_ahead(history, rng):
        sequels = [after[0] for before, after in pairwise(history) if before == history[-1]]
        return (np.bincount(sequels, minlength=3).argmax() + 2) % 3 if sequels else rng.integers(3)

    assert abs(experiments.tournament(on_the_page("my_throw"))) < 0.05
    assert experiments.tournament(one_step_ahead) > number_to_beat(NOTEBOOK)


@pytest.mark.parametrize("throw", [None, 3, -1, 0.5, "rock", np.ones(3) / 3])
def test_a_throw_that_does_not_exist_is_refused(throw):
    with pytest.raises(CourseError, match="A throw is 0, 1 or 2"):
        experiments.tournament(lambda history, rng: throw)


def test_probabilities_that_do_not_sum_to_one_are_explained():
    def careless(q_values, epsilon):
        return np.full(3, 0.5)

    with pytest.raises(CourseError, match=r"`careless`.*sum to 1"):
        experiments.matches(careless, worst_case_payoff, [0.1])
