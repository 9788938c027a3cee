"""Notebook 6's claims, against closed forms and Gymnasium."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.recording import visible_recording
from autograder.specification import specifications
from rlutils import exact
from rlutils.checks.judging import judge_here
from rlutils.errors import CourseError
from rlutils.experiments import reinforce as experiments
from rlutils.worlds import short_corridor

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


def closed_form(p):
    return -2 * (2 - p) / (p * (1 - p))


def test_the_corridor_matches_its_closed_form():
    right = np.array([0.05, experiments.CORRIDOR_BEST_RIGHT, 0.95])
    assert experiments.corridor_values(right) == pytest.approx(closed_form(right))
    assert closed_form(right[1]) == pytest.approx(experiments.CORRIDOR_BEST)


def test_the_mean_update_is_the_exact_gradient():
    step_size, runs = 1e-7, 20_000
    right = experiments.corridor(update, [step_size], runs, episodes=2).right[0]
    steps = np.diff(np.log(right / (1 - right)))[:, 0] / step_size
    gradient = exact.gradient(short_corridor(), experiments.CORRIDOR_START)
    assert abs(steps.mean() - np.diff(gradient[:, 0])[0]) < 4 * steps.std() / np.sqrt(runs)


def test_figures_13_1_and_13_2():
    plain = experiments.corridor(update, [2**-12, 2**-13, 2**-14], runs=20)
    fast, middling, slow = closed_form(plain.right[..., -1]).mean(axis=1)
    assert -12 < fast > middling > slow > -17
    helped = experiments.corridor(update, [2**-9], 20, 100, update_baseline)
    assert closed_form(helped.right[0, :, 99]).mean() > -13
    assert closed_form(plain.right[0, :, 99]).mean() < -17


def test_cartpole_is_solved_on_gymnasium():
    scores = experiments.cartpole_scores(experiments.cartpole(update, standardise), episodes=10)
    assert np.sum(scores >= gymnasium.spec("CartPole-v1").reward_threshold) >= 9


def test_the_gaussian_policy_learns_and_narrows():
    result = experiments.puck(update, standardise, gaussian_scores, runs=3)
    assert result.returns[:, 0].max() < -25 and result.returns[:, -1].min() > -6
    assert result.stds[:, -1].max() < 0.2


def test_only_the_drawn_action_gives_the_gradient():
    result = experiments.clipping(gaussian_scores)
    assert result.sampled == pytest.approx(result.exact, abs=0.08)
    assert result.exact[-1] < 0 < 1 < result.clipped[-1]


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
