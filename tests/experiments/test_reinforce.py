"""Notebook 6's claims, against closed forms and Gymnasium."""

from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.recorder import visible_recording
from autograder.specification import specifications
from rlutils import exact
from rlutils.checks.judging import judge_here
from rlutils.errors import CourseError
from rlutils.experiments import reinforce as experiments
from rlutils.experiments.reinforce.short_corridor import (
    CORRIDOR_START,
)
from rlutils.experiments.targets import CORRIDOR_BEST, CORRIDOR_BEST_RIGHT
from rlutils.worlds import short_corridor
from tests.experiments.pages import from_the_page, number_to_beat

EXERCISES = specifications("06_reinforce")
update, update_baseline, standardise, gaussian_scores = (
    EXERCISES[name].reference
    for name in (
        "reinforce_update",
        "update_baseline",
        "standardised_advantages",
        "gaussian_policy_scores",
    )
)


on_the_page = partial(from_the_page, "06_reinforce")


SIZES = on_the_page("SIZES")
RECIPE = experiments.Recipe(step_size=3.0, batch=16, sizes=SIZES, advantages=standardise)


def closed_form(p):
    return -2 * (2 - p) / (p * (1 - p))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.floats(-4, 4), min_size=6, max_size=6), st.floats(0, 1))
def test_the_sum_over_states_is_the_derivative_of_the_exact_return(logits, gamma):
    result = experiments.fishing_theorem(np.reshape(logits, (2, 3)), gamma)
    with_q, with_advantages, differences = result.gradients.values()
    assert with_q == pytest.approx(differences, abs=1e-8)
    assert with_advantages == pytest.approx(differences, abs=1e-8)


def test_the_net_in_a_shoal_has_the_numbers_of_the_text():
    net = experiments.fishing_theorem(np.zeros((2, 3)), gamma=0.9).choices[3]
    assert (net.visits, net.probability, net.q, net.advantage) == pytest.approx((0.495, 0.5, 6, 2))


def test_only_the_time_limit_flattens_the_corridors_edges():
    logits = np.array([-10.0, 15.0])
    limited, unlimited = experiments.corridor_edges(logits).slopes.values()
    # With p = 1 / (1 + e⁻ˣ), the closed form is J = -6 - 4e⁻ˣ - 2eˣ.
    assert unlimited == pytest.approx(4 * np.exp(-logits) - 2 * np.exp(logits))
    assert limited[0] == pytest.approx(0.33, abs=0.005)
    # Always going right passes the middle 500 times, and a slip there saves 500 steps on average.
    assert limited[1] == pytest.approx(-(500**2) * np.exp(-15), rel=0.01)


def test_the_corridor_matches_its_closed_form():
    right = np.array([0.05, CORRIDOR_BEST_RIGHT, 0.95])
    assert experiments.corridor_values(right) == pytest.approx(closed_form(right))
    assert closed_form(right[1]) == pytest.approx(CORRIDOR_BEST)


def test_the_mean_update_is_the_exact_gradient():
    step_size, runs = 1e-7, 20_000
    right = experiments.corridor(update, [step_size], runs, episodes=2).right[0]
    steps = np.diff(np.log(right / (1 - right)))[:, 0] / step_size
    gradient = exact.gradient(short_corridor(), CORRIDOR_START)
    assert abs(steps.mean() - np.diff(gradient[:, 0])[0]) < 4 * steps.std() / np.sqrt(runs)


def test_figures_13_1_and_13_2():
    plain = experiments.corridor(update, [2**-12, 2**-13, 2**-14], runs=20)
    fast, middling, slow = closed_form(plain.right[..., -1]).mean(axis=1)
    assert -12 < fast > middling > slow > -17
    helped = experiments.corridor(update, [2**-9], 20, 100, update_baseline)
    assert closed_form(helped.right[0, :, 99]).mean() > -13
    assert closed_form(plain.right[0, :, 99]).mean() < -17


def test_at_one_step_size_a_baseline_is_no_faster_but_settles_closer():
    plain, helped = (
        np.abs(
            experiments.corridor(update, [2**-9], 100, 200, baseline, seed=1).right[0]
            - CORRIDOR_BEST_RIGHT
        )
        for baseline in (None, update_baseline)
    )
    assert helped[:, 20].mean() == pytest.approx(plain[:, 20].mean(), abs=0.05)
    assert helped[:, 150:].mean() < 0.8 * plain[:, 150:].mean()


@pytest.mark.parametrize("seed", [1, 2])
def test_the_loop_on_the_page_is_the_fast_one(seed):
    theta, curve = on_the_page("train_cartpole")(seed=seed)
    fast = experiments.cartpole(update, RECIPE, episodes=640, runs=1, seed=seed)
    assert fast.returns[0].tolist() == curve
    assert fast.parameters[0] == pytest.approx(theta)


def test_cartpole_is_solved_on_gymnasium():
    thetas = experiments.cartpole(update, RECIPE, episodes=640, seed=1).parameters
    scores = experiments.cartpole_scores(thetas, SIZES, episodes=10)
    assert np.sum(scores >= gymnasium.spec("CartPole-v1").reward_threshold) >= 9


def test_scaling_alone_does_more_than_the_other_two_changes():
    recipes = {
        "plain": (experiments.Recipe(), [1e-5, 3e-5, 1e-4, 3e-4, 1e-3]),
        "batch": (experiments.Recipe(batch=16), [1e-3, 3e-3]),
        "all": (RECIPE, [3, 10, 30, 100]),
    }
    plain, batch, full = experiments.ablation(update, recipes, SIZES, episodes=640, seed=1).values()

    def solved(finals):
        return np.sum(finals >= 475, axis=1)

    assert solved(plain.scaled)[:3].min() > 5
    assert solved(full.raw)[0] == 0
    assert np.sum(solved(full.raw) > 5) <= 1 and np.sum(solved(plain.raw) > 5) <= 1
    assert solved(full.scaled)[:3].mean() >= 9 > solved(batch.scaled).mean()


def test_the_challenge_can_be_beaten_but_not_by_its_starting_entry():
    better = replace(RECIPE, step_size=30, sizes=[2, 1, 0.05, 0.25])
    start, best = (experiments.challenge_score(update, entry) for entry in (RECIPE, better))
    assert start < number_to_beat("06_reinforce") < best


@pytest.mark.parametrize("batch", [0, 2.5, 49])
def test_a_batch_must_fit_the_challenges_budget(batch):
    with pytest.raises(CourseError, match="batch"):
        experiments.challenge_score(update, replace(RECIPE, batch=batch))


def test_the_gaussian_policy_narrows_and_gains_by_it():
    free, held = (
        experiments.puck(update, standardise, gaussian_scores, learn_std, runs=3, seed=1)
        for learn_std in (True, False)
    )
    assert free.returns[:, 0].max() < -25 and free.returns[:, -1].min() > -6
    assert free.stds[:, -1].max() < 0.2
    assert (held.stds == 1).all() and held.returns[:, -1].max() < -8


def test_only_the_drawn_action_gives_the_gradient():
    result = experiments.clipping(EXERCISES["try_forces"].reference, gaussian_scores, seed=1)
    assert result.estimates["yours"] == pytest.approx(result.exact, abs=0.08)
    assert result.exact[-1] < 0 < 1 < result.estimates["as handed out"][-1]
    assert result.paths["yours"][:, -1] == pytest.approx(result.best, abs=0.1)
    assert result.paths["as handed out"][:, -1].min() > 100


def test_the_curve_of_the_original_is_that_of_the_code_that_students_get():
    result = experiments.clipping(EXERCISES["try_forces"].faulty, gaussian_scores, updates=1)
    assert result.estimates["yours"] == pytest.approx(result.estimates["as handed out"], abs=0.1)


def test_a_training_mistake_is_named_whatever_its_random_numbers():
    exercise = EXERCISES["train_reinforce"]

    def reseeded(answer, *arguments):
        return answer(*arguments[:-1], arguments[-1].spawn(1)[0])

    for mistake in exercise.mistakes:
        verdict = judge_here(visible_recording(exercise), partial(reseeded, mistake.answer))
        assert verdict.mistake.name == mistake.name


def test_a_diverging_update_gets_a_message():
    with pytest.raises(CourseError, match="NaN"):
        experiments.corridor(lambda theta, *_: theta * np.nan, [0.1], runs=2)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=6), st.floats(0.1, 100), st.floats(-99, 99))
def test_advantages_ignore_the_scale_and_level_of_returns(lengths, scale, level):
    lengths = np.array(lengths)
    returns = np.random.default_rng(0).normal(size=(len(lengths), lengths.max()))
    expected = standardise(returns, lengths)
    assert standardise(scale * returns + level, lengths) == pytest.approx(expected, abs=1e-6)
