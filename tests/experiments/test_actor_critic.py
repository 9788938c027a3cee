"""Notebook 12's claims, against closed forms, enumeration and Gymnasium, on other seeds."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils import exact
from rlutils.errors import CourseError
from rlutils.experiments import actor_critic as experiments
from rlutils.experiments.actor_critic import wall
from rlutils.experiments.actor_critic.moments import estimate_moments
from rlutils.experiments.actor_critic.online import best_climb
from rlutils.experiments.targets import CARTPOLE_SOLVED
from rlutils.rollouts import Segments, evaluate
from rlutils.worlds import TabularMDP
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "12_actor_critic"
EXERCISES = specifications(NOTEBOOK)
SEED = 100
quick = settings(derandomize=True, deadline=None, max_examples=25)
seeds, shares = st.integers(0, 2**32), st.floats(0, 1)


on_the_page = partial(from_the_page, NOTEBOOK)


visits, theorem, td_errors, gae, one_step, actor_critic = map(
    on_the_page,
    [
        "discounted_visits",
        "theorem_gradient",
        "td_errors",
        "gae",
        "one_step_actor_critic",
        "actor_critic",
    ],
)


def test_the_statements_worked_numbers():
    a, no, last = np.array, np.array([False, False]), np.array([False, True])
    two_states = a([1, 0]), a([[[0, 1]], [[0, 0.5]]]), np.ones((2, 1))
    assert visits(*two_states, 0.5) == pytest.approx([1, 2 / 3])
    assert theorem(a([2]), a([[0.25, 0.75]]), a([[4, 0]]), a([[[0.75], [-0.25]]])) == [1.5]
    assert td_errors(a([2]), a([2]), a([8]), no[:1], no[:1], 0.5) == [4]
    stepped = on_the_page("update_critic")(a([1, 0]), a([[1, 0], [1, 2]]), a([3, 0]), 0.5)
    assert stepped.tolist() == [1.25, -0.5]
    steps = a([2, 6]), a([2, 2]), a([2, 8])
    assert gae(*steps, last, no, 0.5, 0.5).tolist() == [2, 4]
    assert gae(*steps, no, last, 0.5, 0.5).tolist() == [3, 8]


def test_the_walls_numbers():
    assert wall.coin_values()[[0, 4, 6]] == pytest.approx([3.46, 5.58, 7.61], abs=0.005)
    plain, discounted = experiments.visits(visits, 20_000, SEED)
    assert plain.solved.sum() == pytest.approx(13.7, abs=0.05)
    assert plain.solved[-1] == pytest.approx(1)
    assert (np.diff(discounted.solved / plain.solved) < 0).all()
    for each in (plain, discounted):
        assert each.counted == pytest.approx(each.solved, rel=0.03)


def test_the_theorem_gives_the_gradient_only_with_discounted_visits():
    discounted, undiscounted, numerical = experiments.theorem(visits, theorem)
    np.testing.assert_allclose(discounted, numerical, atol=1e-6)
    assert np.sum(discounted**2) == pytest.approx(0.09, abs=0.005)
    assert (undiscounted[:, :-1] / discounted[:, :-1] > 1.5).all()


def test_td_errors_have_the_advantages_mean_and_less_spread():
    step, leap = experiments.signals(td_errors, hold=4, episodes=10_000, seed=SEED)
    assert leap.advantage == pytest.approx(-0.22, abs=0.005)
    for result in (step, leap):
        assert len(np.unique(result.td_errors)) == 2
        for samples in (result.td_errors, result.from_returns):
            assert abs(samples.mean() - result.advantage) < 4 * samples.std() / len(samples) ** 0.5
    assert step.from_returns.std() > 5 * step.td_errors.std()
    assert leap.td_errors.std() < leap.from_returns.std() < 2 * leap.td_errors.std()


@pytest.mark.parametrize("seed", range(SEED, SEED + 3))
def test_the_critic_learns_the_true_values_only_with_two_flags(seed):
    learn = partial(on_the_page("learn_values"), updates=400, step_size=1.0, seed=seed)
    history = learn()
    assert np.flatnonzero(next(filter(np.any, history))).tolist() == [7]
    np.testing.assert_allclose(history[-1], wall.coin_values(), atol=0.4)
    assert learn(merge_the_flags=True)[-1][0] < wall.coin_values()[0] / 4


def test_the_bug_shows_only_under_a_time_limit():
    def worst_error(collect, limit):
        settled = experiments.settled_values(collect, limit, 20_000, SEED)
        return abs(settled - wall.coin_values()).max()

    hunt = EXERCISES["collect_steps"]
    assert worst_error(hunt.faulty, 6) > 2
    assert worst_error(hunt.faulty, 1000) < 0.4 and worst_error(hunt.reference, 6) < 0.4


@quick
@given(seeds, shares, shares)
def test_gae_is_the_papers_average_of_n_step_estimates(seed, gamma, lam):
    rng = np.random.default_rng(seed)
    rewards, values, next_values = rng.normal(size=(3, 12))
    terminated, truncated = rng.random((2, 12)) < 0.2
    goes_on = np.append(~(terminated | truncated)[:-1], False)
    next_values[goes_on] = np.roll(values, -1)[goes_on]
    for t, got in enumerate(gae(rewards, values, next_values, terminated, truncated, gamma, lam)):
        n = np.arange(1, np.argmin(goes_on[t:]) + 2)
        ahead = gamma**n * (next_values * ~terminated)[t + n - 1]
        estimates = np.cumsum(gamma ** (n - 1) * rewards[t + n - 1]) + ahead - values[t]
        weights = lam ** (n - 1) * np.where(n == n[-1], 1, 1 - lam)
        assert got == pytest.approx(weights @ estimates, abs=1e-9)


@quick
@given(seeds, shares, shares)
def test_the_exact_moments_are_those_of_the_enumerated_episodes(seed, gamma, lam):
    rng = np.random.default_rng(seed)
    forwards = np.triu(np.ones((4, 4)), 1)[:, None] * rng.dirichlet(np.ones(4), (4, 2))
    tables = rng.dirichlet(np.ones(4)), forwards, rng.normal(size=(4, 2)), rng.normal(size=(4, 3))
    mdp, theta, critic = TabularMDP(*tables, 9), rng.normal(size=(2, 3)), rng.normal(size=4)
    episodes, estimates = exact.trajectories(mdp, theta), []
    for episode in episodes:
        t, values = np.arange(len(episode.states)), critic[episode.states]
        steps = episode.rewards, values, np.roll(values, -1), t == t[-1], t < 0
        estimates.append(np.tensordot(gamma**t * gae(*steps, gamma, lam), episode.scores, 1))
    chances = [episode.probability for episode in episodes]
    mean = np.tensordot(chances, estimates, 1)
    variance = np.tensordot(chances, (estimates - mean) ** 2, 1).sum()
    moments = estimate_moments(mdp, theta, critic, gamma, lam)
    np.testing.assert_allclose(moments.mean, mean, atol=1e-9)
    assert moments.variance == pytest.approx(variance)


def test_bias_and_variance_against_lambda():
    true, wrong = (wall.exact_errors(wall.corrupted(error)) for error in (0, 1))
    assert true.squared_bias.max() < 1e-20 and wrong.squared_bias[-1] < 1e-20
    assert (np.diff(wrong.squared_bias) < 0).all() and wrong.squared_bias[0] > 1
    assert true.variance[-1] / true.variance[0] == pytest.approx(6, abs=0.2)
    assert (wrong.variance > true.variance).all()
    assert wrong.lambdas[wrong.variance.argmin()] == pytest.approx(0.4)
    sampled = experiments.bias_and_variance(gae, [1], 5000, SEED)[1]
    np.testing.assert_allclose(sampled.variance, wrong.variance[::8], rtol=0.1)
    np.testing.assert_allclose(sampled.squared_bias, wrong.squared_bias[::8], rtol=0.15, atol=0.02)


def test_worse_critics_and_larger_batches_favour_a_larger_lambda():
    curves = [wall.exact_errors(wall.corrupted(error)) for error in (0, 0.2, 0.6, 1, 2)]
    small, large = (
        np.array([c.lambdas[np.argmin(c.squared_bias + c.variance / batch)] for c in curves])
        for batch in (20, 200)
    )
    assert small[0] < 0.1 and (np.diff(small) > 0).all() and (large > small)[1:].all()


def test_the_one_step_agent_climbs_only_with_a_critic():
    climb = partial(experiments.climb_online, one_step, actor_step=0.05, seed=SEED)
    learnt, frozen = climb(1000, critic_step=0.1, runs=4), climb(200, critic_step=0, runs=1)
    start, (best, leaps) = wall.coin_values()[0], best_climb()
    assert leaps.tolist() == [1, 1, 1, 0, 0, 0, 0]
    assert start + 0.8 * (best - start) < np.median(learnt.values[:, -1]) < best
    assert learnt.leaps[:, 0].min() > 0.9 and learnt.leaps[:, 6].max() < 0.1
    np.testing.assert_allclose(frozen.values, start)


def test_a_blind_critic_drives_the_corridors_actor_to_the_edge():
    result = experiments.blind_critic(one_step, 150, 0.005, 0.1, runs=5, seed=SEED)
    assert result.right[:, -1].min() > 0.9
    p = result.grid
    # The last step earns a bonus of -J, and its score is 1 - p.
    np.testing.assert_allclose(result.blind, 2 * (2 - p) / p)
    slope = 2 * (p**2 - 4 * p + 2) / (p * (1 - p))
    for pushes in (result.gradient, result.blind_baseline, result.sighted):
        np.testing.assert_allclose(pushes, slope)


def test_a_small_lambda_needs_a_good_critic_on_cartpole():
    tried = [(critic_step, lam) for critic_step in (8, 64) for lam in (0, 0.8, 1)] + [(0, 1)]
    result = experiments.compare_on_cartpole(
        actor_critic, tried, runs=5, seed=SEED, updates=150, steps=32, actor_step=0.3
    )
    late = {setting: np.median(runs[:, -3:]) for setting, runs in result.returns.items()}
    assert result.steps[-1] == 38_400
    assert late[8, 0] < 100 < late[0, 1] / 2 and 200 < late[8, 0.8] < 350
    assert late[64, 0] > 2 * late[8, 0] and late[64, 0.8] > late[8, 0.8] + 75
    for critic_step in (8, 64):
        assert late[critic_step, 1] > CARTPOLE_SOLVED
        assert result.returns[critic_step, 1].mean() > result.returns[0, 1].mean() + 40


def test_the_pages_run_balances_gymnasiums_own_pole():
    segments = Segments("CartPole-v1", SEED, environments=8)
    theta = actor_critic(segments, 150, 32, lam=0.95, actor_step=0.3, critic_step=64)[-1]
    assert evaluate("CartPole-v1", experiments.policy(theta), 0, 10).returns.mean() > 475


def test_the_challenge_is_open_and_can_be_met_within_its_budget():
    def score(*settings, boldness=1):
        return experiments.challenge_score(lambda s: boldness * actor_critic(s, *settings)[-1])

    assert (
        score(16, 32, 0.8, 0.3, 8) < number_to_beat(NOTEBOOK) < score(64, 8, 1, 0.5, 64, boldness=5)
    )
    with pytest.raises(CourseError, match="budget is 4,096"):
        score(17, 32, 0.8, 0.3, 8)


def test_a_function_of_the_wrong_shape_is_named():
    def gae(*_):
        return math.nan

    with pytest.raises(CourseError, match="`gae` returned shape"):
        experiments.bias_and_variance(gae, [0], 5)
