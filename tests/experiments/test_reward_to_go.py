import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from autograder.specification import specifications
from rlutils import exact
from rlutils.errors import CourseError
from rlutils.experiments import reward_to_go as experiments
from rlutils.experiments.reward_to_go.batches import UNIFORM
from rlutils.experiments.reward_to_go.learning import learning_paths
from rlutils.worlds import short_corridor
from rlutils.worlds.woodcutter import woodcutter
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "05_reward_to_go"
SOLVED = {name: spec.reference for name, spec in specifications(NOTEBOOK).items()}
ESTIMATORS = {
    "full": from_the_page(NOTEBOOK, "estimate_with_full_return"),
    "to go": from_the_page(NOTEBOOK, "estimate_with_gamma_t"),
    "baseline": from_the_page(NOTEBOOK, "estimate_with_baseline"),
    "dropped": from_the_page(NOTEBOOK, "estimate_without_gamma_t"),
}


def test_circling_and_walking_are_worth_2_and_126_75():
    assert experiments.circle_or_end(SOLVED["discounted_return"])[0] == ("0.5", 2, 2, 126.75)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=50), st.floats(0, 1))
def test_rewards_to_go_are_a_linear_filter_run_backwards(rewards, gamma):
    filtered = signal.lfilter([1], [1, -gamma], rewards[::-1])[::-1]
    assert SOLVED["rewards_to_go"](np.array(rewards), gamma) == pytest.approx(filtered)


def test_past_rewards_have_no_signal_but_some_noise():
    mean, std = experiments.credit_terms(5)
    past = np.tril_indices(5, -1)
    assert mean[past] == pytest.approx(0, abs=1e-12)
    assert std[past].min() > std[np.triu_indices(5)].max()
    truth = exact.gradient(woodcutter(5), UNIFORM)
    assert mean.sum() == pytest.approx(truth[1, 1])


@pytest.mark.parametrize("name", ["full", "to go", "baseline"])
def test_estimators_are_exactly_unbiased_over_all_pairs_of_unequal_episodes(name):
    world, theta, gamma = short_corridor(), np.array([[0.3], [-0.4]]), 0.8
    paths = exact.trajectories(world, theta, horizon=4)
    assert len({len(path.rewards) for path in paths}) > 1
    mean = sum(
        a.probability
        * b.probability
        * ESTIMATORS[name]([a.scores, b.scores], [a.rewards, b.rewards], gamma)
        for a in paths
        for b in paths
    )
    assert mean == pytest.approx(exact.gradient(world, theta, gamma, horizon=4))


def test_dropping_the_discount_factor_learns_the_worst_policy():
    trap = experiments.spring_the_trap({k: ESTIMATORS[k] for k in ("to go", "dropped")}, runs=9)
    assert trap.pushes["to go"] == pytest.approx(1)
    assert trap.pushes["dropped"] == pytest.approx(1 - 4 * (1 - trap.gammas))
    assert np.median(trap.values["to go"][:, -1]) > 0.85
    assert np.median(trap.values["dropped"][:, -1]) < 0.15


def test_the_batch_mean_shrinks_the_gradient_and_leaving_one_out_does_not():
    sizes, shares = experiments.compare_baselines(
        {"mean": lambda g: np.full(len(g), g.mean()), "others": SOLVED["leave_one_out_baseline"]}
    )
    assert shares["others"].mean(axis=0) == pytest.approx(1, abs=0.12)
    assert shares["mean"] == pytest.approx(shares["others"] * (sizes - 1) / sizes)


def test_variance_falls_from_full_return_to_baseline_and_only_dropping_is_biased():
    sweep = experiments.horizon_sweep(ESTIMATORS, SOLVED["bias_and_variance"], 0.9, runs=60)
    full, to_go, baseline, _ = sweep.variance.values()
    assert (full > to_go).all()
    assert (to_go > baseline).all()
    assert full[-1] > 10 * to_go[-1] > 50 * baseline[-1]
    *unbiased, dropped = sweep.bias.values()
    assert np.max(unbiased) < 4 < 10 < dropped[-1]


def test_a_finished_episode_stays_in_the_baseline_as_zero():
    returns = [np.array([9, 6, 2]), np.array([7, 4]), np.array([3])]
    scores = [np.eye(3), np.zeros((2, 3)), np.zeros((1, 3))]
    weights = 3 * SOLVED["leave_one_out_gradient"](scores, returns, 1.0)
    assert returns[0] - weights == pytest.approx([5, 2, 0])


def test_the_next_states_value_is_no_baseline_and_this_states_is():
    def estimates(function):
        answers = SOLVED["rewards_to_go"], SOLVED["reward_to_go_gradient"]
        result = experiments.state_baseline(function, *answers, seed=1)
        return *result.estimates.values(), result.truth

    plain, right, truth = estimates(SOLVED["better_than_usual"])
    assert right.mean() == pytest.approx(truth, abs=0.2)
    assert right.std() < plain.std() / 3
    _, wrong, _ = estimates(from_the_page(NOTEBOOK, "better_than_usual", faulty=True))
    assert wrong.max() < 0 < truth


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 2**40), st.floats(0.5, 1), st.integers(2, 5))
def test_many_runs_do_exactly_what_the_loop_on_the_page_does(first, gamma, episodes):
    world, seeds = woodcutter(12), first + np.arange(30).reshape(3, 10)
    options = {"gamma": gamma, "episodes": episodes, "step_size": 0.05}
    plain = [from_the_page(NOTEBOOK, "learn_in_batches")(world, row, **options) for row in seeds]
    fast = learning_paths(ESTIMATORS["baseline"], world, seeds, **options)
    np.testing.assert_allclose(fast, plain, atol=1e-12)


def test_noise_strands_runs_at_a_large_step_size_and_not_at_a_small_one():
    rivals = {name: ESTIMATORS[name] for name in ("full", "baseline")}
    large, small = (experiments.race(rivals, size, runs=24, seed=1) for size in (0.02, 0.002))
    assert 0.25 < np.mean(large.values["full"][:, -1] < 60) < 0.75
    assert np.mean(small.values["full"][:, -1] < 60) < 0.2
    assert small.noiseless[-1] < large.noiseless[-1] - 5
    for race in (large, small):
        assert race.values["baseline"].mean(axis=0) == pytest.approx(race.noiseless, abs=2.5)


def test_the_challenge_is_won_by_accepting_some_bias():
    def shortsighted(scores, rewards):
        returns = [SOLVED["rewards_to_go"](each, 0.8) for each in rewards]
        return SOLVED["leave_one_out_gradient"](scores, returns, 1.0)

    start = experiments.estimation_challenge(from_the_page(NOTEBOOK, "my_estimate"))
    assert start > number_to_beat(NOTEBOOK) > experiments.estimation_challenge(shortsighted)
    assert experiments.estimation_challenge(lambda *_: np.zeros((2, 2))) == pytest.approx(1)


@pytest.mark.parametrize(("result", "fault"), [(np.full((2, 2), np.nan), "NaN"), (0.0, "shape")])
def test_a_bad_gradient_is_reported_under_its_own_name(result, fault):
    def reward_to_go_gradient(scores, returns, gamma):
        return result

    def wrapper(*batch):
        return experiments.for_the_batch(reward_to_go_gradient, *batch)

    with pytest.raises(CourseError, match=f"`reward_to_go_gradient` returned {fault}"):
        experiments.race({"wrapped": wrapper}, step_size=0.02, runs=1)


def test_an_answer_that_is_no_pair_is_named():
    with pytest.raises(CourseError, match="must return a pair"):
        experiments.horizon_sweep(ESTIMATORS, lambda estimates, truth: 0.0, 1.0, runs=2)
