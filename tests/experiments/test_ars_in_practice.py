"""Notebook 10: its formulas against independent calculations, and its headline claims."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.neural_network import MLPClassifier

from autograder.specification import specifications
from rlutils.design import networks, problems
from rlutils.design.search import ARS, METHODS, PAREGO, RANDOM, Answers, search
from rlutils.design.surrogate import GaussianProcess
from rlutils.errors import CourseError
from rlutils.experiments import ars_in_practice as experiments
from rlutils.experiments.ars_in_practice.searches import differences
from tests.experiments.pages import from_the_page, number_to_beat

pytestmark = pytest.mark.filterwarnings("error")

NOTEBOOK = "10_ars_in_practice"
SOLUTIONS = {name: each.reference for name, each in specifications(NOTEBOOK).items()}
ANSWERS = Answers(*(SOLUTIONS[name] for name in Answers._fields))
hypervolume = SOLUTIONS["hypervolume"]
TO_BEAT = number_to_beat(NOTEBOOK)
SHORT = problems.VALLEYS._replace(budget=7)


@pytest.fixture(scope="module")
def valleys():
    return experiments.compare(problems.VALLEYS, ANSWERS, range(200, 208))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=8))
def test_hypervolume_counts_the_squares_that_the_front_dominates(rows):
    costs, reference = np.array(rows), np.array([7, 8])
    squares = sum((costs <= corner).all(axis=1).any() for corner in np.ndindex(7, 8))
    assert hypervolume(costs, reference) == squares
    assert hypervolume(costs[ANSWERS.pareto_mask(costs)], reference) == squares


def test_the_worked_example():
    costs = np.array([[1, 4], [2, 2], [3, 2], [4, 1]])
    assert ANSWERS.pareto_mask(costs).tolist() == [True, True, False, True]
    assert hypervolume(costs, np.array([5, 5])) == 11
    assert ANSWERS.expected_improvement(np.zeros(1), np.full(1, 2), 1) == pytest.approx(
        [1.396], abs=5e-4
    )
    ones = np.ones((1, 2))
    assert np.all(
        ANSWERS.competing_update(np.zeros((1, 1, 2)), np.ones((1, 2, 1, 2)), 5 * ones, ones, 1) == 2
    )
    values = ANSWERS.chebyshev(costs, np.array([0.5, 0.5]), 0.05)
    assert values[[0, 1, 3]] == pytest.approx([0.525, 0.183, 0.525], abs=5e-4)


@pytest.mark.parametrize(("mean", "std"), [(1.0, 2.0), (-0.5, 0.3), (3.0, 0.7)])
def test_expected_improvement_is_the_integral(mean, std):
    integral = stats.norm(mean, std).expect(lambda cost: 1 - cost, ub=1)
    assert ANSWERS.expected_improvement(np.array([mean]), np.array([std]), 1) == pytest.approx(
        [integral]
    )


def test_each_policy_takes_the_step_of_notebook_3():
    ars_update, rng = specifications("03_ars")["ars_update"].reference, np.random.default_rng(0)
    arrays = [rng.normal(size=shape) for shape in [(4, 2, 3), (4, 5, 2, 3), (4, 5), (4, 5)]]
    each = [ars_update(*policy, 0.1, 5) for policy in zip(*arrays, strict=True)]
    np.testing.assert_allclose(ANSWERS.competing_update(*arrays, 0.1), each)


def test_only_chebyshev_finds_compromises():
    chosen = experiments.bulging_front(ANSWERS.chebyshev).chosen
    assert set(chosen["weighted sum"]) == {0, 14}
    assert set(chosen["Chebyshev, ρ = 0"]) == set(range(15))
    assert set(range(3, 12)) <= set(chosen["Chebyshev, ρ = 0.05"]) <= set(range(15)) - {1, 13}


def test_expected_improvement_explores_and_then_finds_the_deepest_valley():
    first, *_, last = experiments.one_dimension(ANSWERS.expected_improvement).values()
    assert first.x[first.mean.argmin()] < 10 < 12 < first.x[first.improvement.argmax()]
    assert last.x[last.seen[last.truth[last.seen].argmin()]] == pytest.approx(15, abs=0.2)
    lowest = experiments.lowest_on_the_line(ANSWERS.expected_improvement)
    assert lowest["highest EI"] < 0.01 and lowest["lowest μ"] > 0.37


def test_the_band_holds_the_truth_at_every_place_of_the_slider():
    for belief in experiments.one_dimension(ANSWERS.expected_improvement).values():
        assert np.all(np.abs(belief.truth - belief.mean) <= 2 * belief.std)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32), st.integers(2, 30), st.sampled_from([SHORT, problems.NETWORKS]))
def test_the_surrogate_is_scikit_learns_gaussian_process(seed, count, problem):
    rng = np.random.default_rng(seed)
    (designs, asked), values = rng.random((2, count, problem.dimensions)), rng.normal(size=count)
    theirs = GaussianProcessRegressor(
        Matern(problem.length_scale, "fixed", nu=2.5), alpha=problem.noise
    )
    theirs.fit(designs, (values - values.max()) / values.std())
    mean, std = values.std() * np.array(theirs.predict(asked, return_std=True))
    ours = GaussianProcess(problem, designs, values).predict(asked)
    np.testing.assert_allclose(ours, [mean + values.max(), std], atol=1e-6)


@pytest.mark.parametrize("design", [(0, 0, 0, 0), (0.6, 0.3, 0.3, 1), (0.9, 0.7, 0.2, 0.5)])
def test_a_network_learns_the_weights_that_scikit_learn_does(design):
    chosen = networks.settings_of(np.array(design))
    training, *held_out = [(x[:, : chosen.pixels], y) for x, y in networks.digits()]
    theirs = MLPClassifier(
        (chosen.units,),
        alpha=chosen.penalty,
        batch_size=100,
        learning_rate_init=chosen.learning_rate,
        max_iter=12,
        shuffle=False,
        random_state=3,
    )
    with pytest.warns(match="converged"):  # Training is short on purpose.
        theirs.fit(*training)
    for ours, *layer in zip(
        networks.fit(chosen, 3), theirs.coefs_, theirs.intercepts_, strict=True
    ):
        np.testing.assert_allclose(ours, np.vstack(layer), atol=1e-4)
    errors = [1 - theirs.score(*each) for each in held_out]
    assert networks.train(chosen, 3)[1:] == pytest.approx(errors, abs=0.002)


@pytest.mark.parametrize("problem", [problems.VALLEYS, problems.NETWORKS])
def test_the_loops_on_the_page_take_the_steps_of_the_fast_ones(problem):
    short = problem._replace(budget=problem.initial + 4)
    optimise = from_the_page(NOTEBOOK, "optimise")
    designs, costs = optimise(short, seed=7)
    fast = search(short, ARS, ANSWERS, seed=7)
    np.testing.assert_allclose(designs, fast.designs, atol=1e-6)
    np.testing.assert_allclose(costs, fast.costs, atol=1e-6)


def test_few_policies_end_at_the_border(valleys):
    ends = [each.paths[:, -1] for run in valleys[ARS].values() for each in run.contests.values()]
    assert np.isin(ends, [0, 1]).any(axis=-1).mean() < 0.25


@pytest.mark.parametrize("seed", [0, 200, 201])
def test_the_feasible_front_is_more_than_a_piece_of_the_front(seed):
    costs, fits, offered = experiments.within_limits(
        SOLUTIONS["feasible_front"], ANSWERS.pareto_mask, seed
    )
    assert offered[fits].tolist() == ANSWERS.pareto_mask(costs[fits]).tolist()
    assert offered.sum() == offered[fits].sum() > np.sum(ANSWERS.pareto_mask(costs) & fits)


def test_the_challenge_is_open_and_can_be_won():
    def best_of(candidates_from):
        def propose(designs, costs, rng):
            candidates = candidates_from(designs[costs.argmin()], rng)
            belief = GaussianProcess(problems.HIDDEN_VALLEYS, designs, costs).predict(candidates)
            return candidates[ANSWERS.expected_improvement(*belief, costs.min()).argmax()]

        return experiments.hidden_valley_score(propose)

    def one_setting_changed(best, rng):
        return np.where(np.eye(8)[rng.integers(8, size=20)], rng.random((20, 8)), best)

    assert best_of(one_setting_changed) < TO_BEAT < best_of(lambda _, rng: rng.random((516, 8)))


def test_a_surrogate_beats_random_search_in_the_valleys(valleys):
    ends = {name: np.median(c[:, -1]) for name, c in experiments.lowest_costs(valleys).items()}
    assert max(ends[ARS], ends[PAREGO]) < ends[RANDOM] / 10


def test_all_methods_start_from_one_latin_hypercube(valleys):
    first, *others = (valleys[method][200].designs[:5] for method in METHODS)
    assert all(np.array_equal(first, other) for other in others)
    assert np.sort(np.floor(5 * first), axis=0).T.tolist() == [[0, 1, 2, 3, 4]] * 2


@pytest.mark.parametrize("method", [ARS, PAREGO])
def test_the_budgets_are_those_of_the_text(method):
    queries, evaluations = [], []

    def counted_improvement(mean, std, best):
        queries.append(len(mean))
        return ANSWERS.expected_improvement(mean, std, best)

    def counted_costs(design, seed):
        evaluations.append(design)
        return SHORT.costs(design, seed)

    answers = ANSWERS._replace(expected_improvement=counted_improvement)
    search(SHORT._replace(costs=counted_costs), method, answers, seed=0)
    assert (len(evaluations), sum(queries)) == (7, 2 * 516)


def test_a_shared_spread_holds_the_quiet_policies_back(valleys):
    own, shared = experiments.shared_spread(ANSWERS, valleys).values()
    quiet = own.spreads < 0.1
    assert np.median(shared.distances[quiet]) < np.median(own.distances[quiet]) / 3


def test_a_large_network_reads_digits_and_its_parameters_are_counted():
    trained = networks.train(networks.settings_of(np.array([1, 1, 0.4, 0])), 0)
    assert trained.size == 65 * 64 + 65 * 10
    assert max(trained.validation_error, trained.test_error) < 0.08


def test_the_intervals_are_those_of_a_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 12, 3))
    (difference,) = differences({"a": first, "b": second})
    interval = stats.ttest_rel(first[:, -1], second[:, -1]).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(tuple(interval))


def test_a_broken_answer_or_a_single_seed_gets_a_clear_error():
    broken = ANSWERS._replace(competing_update=lambda thetas, *_: thetas + np.nan)
    with pytest.raises(CourseError, match="NaN"):
        search(SHORT, ARS, broken, seed=0)
    with pytest.raises(CourseError, match="two different seeds"):
        experiments.compare(SHORT, ANSWERS, [0])


def test_the_pooled_fronts_are_those_of_every_network_trained():
    runs = experiments.compare(problems.NETWORKS._replace(budget=14), ANSWERS, [203, 201])
    pool = experiments.best_networks(ANSWERS.pareto_mask, runs)
    searches = [each for results in runs.values() for each in results.values()]
    costs = np.vstack([each.costs for each in searches])
    pixels = np.array([networks.settings_of(x).pixels for each in searches for x in each.designs])
    feasible = costs[(pixels <= 16) & (costs[:, 0] <= 3)]
    for found, among in (pool.front, costs), (pool.feasible_front, feasible):
        best = np.log10([trained[:2] for _, trained in found])
        np.testing.assert_allclose(
            np.unique(best, axis=0), np.unique(among[ANSWERS.pareto_mask(among)], axis=0)
        )
