"""Notebook 8's claims, against closed forms and Gymnasium."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils.errors import CourseError
from rlutils.experiments import tile_coding as experiments
from rlutils.experiments.tile_coding.generalising import EARLY_SAMPLES
from rlutils.rollouts import Greedy, Softmax
from rlutils.rollouts.tiled import HIGH, LOW, evaluate_tiled, rollout_tiled, tiles_at
from tests.experiments.pages import from_the_page, number_to_beat

EXERCISES = specifications("08_tile_coding")
tiling_offsets = EXERCISES["tiling_offsets"].reference
active_tiles = EXERCISES["active_tiles"].reference
tile_update = EXERCISES["tile_update"].reference
sarsa_sweep = EXERCISES["sarsa_sweep"].reference
tile_policy_gradient = EXERCISES["tile_policy_gradient"].reference


on_the_page = partial(from_the_page, "08_tile_coding")


@pytest.fixture(scope="module")
def table():
    return experiments.mountain_car_table(tiling_offsets, active_tiles)


def in_common(tiles):
    return (tiles[:, None, :, None] == tiles[None, :, None, :]).sum(axis=(2, 3))


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 2**32))
def test_the_table_loses_nothing_of_the_students_function(table, seed):
    states = np.random.default_rng(seed).uniform(LOW, HIGH, (100, 2))
    coding = LOW, HIGH, np.array([7, 7]), tiling_offsets(8, 2)
    direct = np.array([active_tiles(state, *coding) for state in states])
    assert np.array_equal(in_common(tiles_at(table, states)), in_common(direct))


def test_any_numbering_gives_the_same_experiment():
    expected = experiments.overlaps(tiling_offsets, active_tiles, [0.2, 0.7])[-1].shared
    for variant in EXERCISES["active_tiles"].variants:
        got = experiments.overlaps(tiling_offsets, variant, [0.2, 0.7])[-1].shared
        assert np.array_equal(got, expected)


def test_the_kernel_drives_as_gymnasium_does(table):
    theta = np.random.default_rng(0).normal(size=(3, table.max() + 1))
    played = rollout_tiled(table, Greedy(theta), seed=0, episodes=1)
    env = gymnasium.make("MountainCar-v0").unwrapped
    env.state = played.states[0]
    for state, action in zip(played.states, played.actions, strict=True):
        assert env.state == pytest.approx(state, abs=1e-9)
        assert action == theta[:, tiles_at(table, state[None])[0]].sum(axis=1).argmax()
        env.step(action)


def test_a_policy_too_small_for_its_table_is_refused(table):
    for play in (rollout_tiled, evaluate_tiled):
        with pytest.raises(CourseError, match="needs"):
            play(table, Softmax(np.zeros((3, 5))), 0, 1)


def test_asymmetric_offsets_generalise_more_evenly():
    values = experiments.footprints(tiling_offsets, active_tiles, tile_update).values[8]

    def slant(picture):
        covariance = np.cov(np.indices(picture.shape).reshape(2, -1), aweights=picture.ravel())
        return abs(covariance[0, 1] / covariance[0, 0])

    assert max(map(slant, values["uniform"])) > 2 * max(map(slant, values["asymmetric"]))


def test_stripes_start_fast_and_stop_at_their_floor():
    result = experiments.stripes(tiling_offsets, active_tiles, tile_update, runs=3)
    squares, right, wrong, mixed = (errors.mean(axis=0) for errors in result.errors.values())
    early = result.samples.tolist().index(EARLY_SAMPLES)
    assert right[early] < squares[early] < wrong[early]
    assert max(squares[-1], mixed[-1]) < 0.1 < 0.3 / np.sqrt(2) < right[-1] < 0.27
    assert wrong[-1] > 1 / np.sqrt(2)


def test_averaging_washes_out_noise_unless_repeated_tiles_are_lost():
    def errors(tile_means):
        truth, estimates = experiments.averages(tiling_offsets, active_tiles, tile_means, seed=5)
        return [np.sqrt(np.mean((each - truth) ** 2)) for each in estimates.values()]

    faulty = on_the_page("tile_means", faulty=True)
    repaired = EXERCISES["tile_means"].reference
    assert errors(repaired)[-1] < 0.1 < 0.3 < min(errors(faulty))


class KernelStarts(gymnasium.Wrapper):
    """Gymnasium's MountainCar, which starts each episode where a run of the fast version does."""

    def __init__(self, table, seed):
        super().__init__(gymnasium.make("MountainCar-v0"))
        self.table, self.rng = table, np.random.default_rng(seed)

    def reset(self):
        _, info = self.env.reset()
        anyone = Greedy(np.zeros((3, self.table.max() + 1)))
        start = rollout_tiled(self.table, anyone, self.rng.integers(2**63), 1).states[0]
        self.unwrapped.state = start
        return start, info


def test_the_pages_sarsa_on_gymnasium_is_the_fast_one(table):
    fast = experiments.sarsa(table, sarsa_sweep, runs=2, episodes=50, seed=40)
    page = on_the_page("train_sarsa")(KernelStarts(table, seed=41), table, episodes=50)
    assert 0 < fast.arrived[1].mean() < 1
    np.testing.assert_allclose(page, fast.weights[1, -1], atol=1e-9)


@pytest.mark.parametrize("knobs", [{}, {"shrink": 0.02}, {"hint": 0}])
def test_the_pages_reinforce_is_the_fast_one(table, knobs):
    fast = experiments.reinforce(table, tile_policy_gradient, runs=2, updates=15, seed=40, **knobs)
    page = on_the_page("train_policy")(table, np.random.default_rng(41), updates=15, **knobs)
    np.testing.assert_allclose(page, fast.weights[1, -1], atol=1e-9)


def test_the_step_cost_finds_the_flag_and_the_starting_level_does_not(table):
    def arrived(**change):
        options = {"runs": 3, "episodes": 45, "seed": 50}
        return experiments.sarsa(table, sarsa_sweep, **options, **change).arrived[..., 0]

    usual = arrived()
    assert usual.any(axis=1).all()
    assert np.array_equal(arrived(start=-1000).argmax(axis=1), usual.argmax(axis=1))
    assert not arrived(step_reward=0, flag_reward=1).any()


def test_reinforce_without_the_hint_never_moves(table):
    result = experiments.reinforce(table, tile_policy_gradient, runs=1, hint=0, seed=50)
    assert not result.weights.any()


@pytest.fixture(scope="module")
def learners(table):
    options = {"runs": 3, "seed": 200}
    return (
        experiments.sarsa(table, sarsa_sweep, **options),
        experiments.reinforce(table, tile_policy_gradient, **options),
        experiments.reinforce(table, tile_policy_gradient, shrink=0.02, **options),
    )


def test_sarsas_best_test_flatters_it_and_shrinking_costs_reinforce(learners):
    sarsa, plain, shrinking = map(experiments.tests, learners)
    assert np.median(sarsa.returns.max(axis=1)) > np.median(sarsa.late) + 5
    assert -120 < np.median(sarsa.late) < -105
    assert np.median(plain.late) > np.median(shrinking.late) + 3


def test_the_final_policies_solve_gymnasiums_mountain_car(table, learners):
    finals = learners[1].weights[:, -1]
    scores = [experiments.gymnasium_score(table, Softmax(theta), episodes=40) for theta in finals]
    assert np.median(scores) >= gymnasium.spec("MountainCar-v0").reward_threshold


def test_shrinking_puts_reinforce_on_the_other_side_of_sarsa(learners):
    sarsa, plain, shrinking = (np.median(experiments.movement(x).probability) for x in learners)
    assert plain < sarsa < shrinking


def test_the_challenge_is_open_and_can_be_won():
    def score(tiles, step_size):
        coding = LOW, HIGH, np.array(tiles), tiling_offsets(8, 2)
        return experiments.quick_start(lambda s: active_tiles(s, *coding), sarsa_sweep, step_size)

    assert (
        score([7, 7], step_size=0.4)
        < number_to_beat("08_tile_coding")
        < score([4, 4], step_size=0.35)
    )


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda state: [3, 3], "same tile twice"),
        (lambda state: None, "returned None"),
        (lambda state: [0] if state[0] < 0 else [0, 1], "shape"),
    ],
)
def test_the_challenge_refuses_what_is_no_tile_coding(features, message):
    with pytest.raises(CourseError, match=message):
        experiments.quick_start(features, sarsa_sweep, step_size=0.4)
