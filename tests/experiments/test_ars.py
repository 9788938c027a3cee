from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils.ars import Method, advance, probe, start, stepped, sweep
from rlutils.ars.search import SEARCHING, generator
from rlutils.ars.tasks import TASKS
from rlutils.errors import CourseError
from rlutils.experiments import ars as experiments
from rlutils.experiments.ars import ferry, swimmer
from rlutils.experiments.ars import settings as tuning
from rlutils.experiments.ars.worlds import LQR
from rlutils.rollouts import rollout
from tests.experiments.pages import number_to_beat

PICK_WINNER = specifications("03_ars")["pick_winner"].reference
BRS, ARS, ACTION, MOMENTS, LOOP = (
    specifications("03_ars")[name].reference
    for name in ("brs_update", "ars_update", "ars_action", "update_moments", "ars_loop")
)
V2T = Method("CartPole-v1", ARS, 0.01, 0.03, 4, 2, MOMENTS)


def assert_identical(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other)


def next_episodes(method, runs):
    """The next iteration of a single run, with every state recorded."""
    rng = generator(runs.seeds[0], SEARCHING, runs.iterations[0])
    deltas, thetas, seeds = probe(runs.theta, [rng], method.directions, method.noise)
    policy = method.policy(thetas[0], runs.mean[0], runs.var[0])
    record = ["observations", "actions", "rewards"]
    return deltas[0], thetas[0], rollout(method.world, policy, seeds[0], record=record)


def test_the_worked_examples():
    deltas, plus, minus = np.array([[1, 0], [1, -2]]), np.array([5, 2]), np.array([1, 4])
    assert BRS(np.ones(2), deltas, plus, minus, 0.5).tolist() == [1.5, 2]
    assert ACTION(*map(np.array, ([[3, 5]], [7, 2], [1, 1], [4, 0]))).tolist() == [9]
    moments = MOMENTS(2, np.zeros(1), np.ones(1), np.array([[6]]))
    assert np.hstack(moments) == pytest.approx([3, 2, 26 / 3])
    moved = ARS(np.zeros(3), np.eye(3), np.array([0, 8, 7]), np.array([10, 6, 4]), 1.0, 2)
    np.testing.assert_allclose(moved, np.array([-10, 2, 0]) / (2 * np.sqrt(14)))


def test_brs_follows_the_gradient_of_a_linear_objective():
    theta, slope = np.zeros((1, 3)), np.array([3.0, -2.0, 0.5])
    deltas, thetas, _ = probe(theta, [np.random.default_rng(0)], 20_000, noise=0.1)
    step = stepped(BRS, theta, deltas, thetas @ slope, 1 / (2 * 0.1))
    np.testing.assert_allclose(step[0], slope, atol=0.15)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(0, 2**62), min_size=1, max_size=5), st.integers(0, 4))
def test_a_run_depends_on_its_own_seed_alone(seeds, pause):
    together = advance(V2T, start(V2T, seeds), 4)
    for seed, run in zip(seeds, together.each(), strict=True):
        assert_identical(run, advance(V2T, advance(V2T, start(V2T, [seed]), pause), 4 - pause))


def test_the_moments_are_those_of_every_state_seen():
    runs, seen = start(V2T, [3]), []
    for _ in range(4):
        seen.extend(next_episodes(V2T, runs)[2].observations)
        runs = advance(V2T, runs)
    assert runs.steps[0] == len(seen)
    np.testing.assert_allclose(runs.mean[0], np.mean(seen, axis=0))
    np.testing.assert_allclose(runs.var[0], np.var(seen, axis=0))


def test_the_rollout_acts_as_the_exercise_does():
    method = replace(V2T, world="Pendulum-v1")
    runs = advance(method, start(method, [0]), 2)
    _, thetas, played = next_episodes(method, runs)
    actions = [ACTION(thetas[0], s, runs.mean[0], runs.var[0]) for s in played.observations[:200]]
    np.testing.assert_allclose(played.actions[:200], actions, atol=1e-12)


def test_hopper_trains_without_its_alive_bonus():
    received = []

    def spy(theta, deltas, plus, minus, *_):
        received.extend([*plus, *minus])
        return theta

    method = TASKS["Hopper"].method(spy, MOMENTS)
    advance(method, start(method, [0]))
    _, _, played = next_episodes(method, start(method, [0]))
    assert played.terminated.all()
    # Gymnasium pays the bonus on every step but the fall.
    bonus = gymnasium.make("Hopper-v5").unwrapped.healthy_reward
    expected = [np.sum(r[:-1] - bonus) + r[-1] for r in played.split(played.rewards)]
    np.testing.assert_allclose(received, expected, atol=1e-9)


def test_v1_ignores_the_scale_of_the_rewards_and_brs_does_not():
    results = experiments.reward_scales(BRS, ARS, range(8))
    np.testing.assert_allclose(results[100]["V1"].thetas, results[1]["V1"].thetas, atol=1e-9)
    assert results[100]["BRS"].scores[:, -1].mean() < 350 < results[1]["BRS"].scores[:, -1].mean()


def test_v1_nears_the_riccati_optimum_and_brs_does_not():
    result = experiments.regulator(BRS, ARS, range(5))
    assert result.best_cost == pytest.approx(0.137287, abs=1e-6)
    assert (result.best_cost < result.costs[:, -1]).all()
    assert (result.costs[:, -1] < 1.1 * result.best_cost).all()
    v1, *basic = (np.median(each.scores[:, -1]) for each in result.curves.values())
    assert max(basic) < 2 * v1


@pytest.mark.parametrize("step_size", [1e-13, 1e-11, 1e-9])
def test_no_other_power_of_ten_serves_brs_on_the_regulator(step_size):
    method = Method(LQR, BRS, step_size=step_size, noise=0.01, directions=8)
    curves = sweep(method, range(100, 109), iterations=60, every=60, test_episodes=1)
    assert np.median(curves.scores[:, -1]) < -100  # A good controller costs about 40.


def test_a_v2_policy_needs_its_moments():
    trained, loaded = experiments.saved_weights(ARS, MOMENTS, range(10)).scores.values()
    assert np.median(trained) > -160 and np.median(loaded) == -200


def test_the_whole_loop_balances_gymnasiums_cartpole():
    play = experiments.player("CartPole-v1", ACTION)
    update, rng = experiments.with_settings(ARS, 0.01, 3), np.random.default_rng(0)
    policy = LOOP(play, update, MOMENTS, np.zeros((2, 4)), 5, 8, 0.03, rng)
    assert np.mean([play(*policy)[0] for _ in range(3)]) > 300


def test_a_loop_may_hand_lists_to_the_functions_that_it_receives():
    total, states = experiments.player("CartPole-v1", ACTION)([[0] * 4] * 2, [0] * 4, [1] * 4)
    count, mean, var = experiments.accepting_lists(MOMENTS)(0, [0] * 4, [1] * 4, states.tolist())
    assert count == total
    assert mean == pytest.approx(states.mean(axis=0)) and var == pytest.approx(states.var(axis=0))


def test_the_students_loop_and_the_fast_one_take_the_same_steps():
    episode_seeds, iterations = [], iter(range(4))

    def same_directions(shape):
        rng = generator(7, SEARCHING, next(iterations))
        drawn = probe(np.zeros((1, *shape[1:])), [rng], shape[0], V2T.noise)
        episode_seeds.extend(drawn.episode_seeds[0])
        return drawn.deltas[0]

    def play(theta, mean, var):
        policy = V2T.policy(theta, mean, var)
        played = rollout(V2T.world, policy, episode_seeds.pop(0), record="observations")
        return played.returns[0], played.observations

    update = experiments.with_settings(ARS, V2T.step_size, V2T.top_b)
    rng = SimpleNamespace(standard_normal=same_directions)
    plain = LOOP(play, update, MOMENTS, np.zeros((2, 4)), 4, V2T.directions, V2T.noise, rng)
    fast = advance(V2T, start(V2T, [7]), 4)
    for ours, theirs in zip(plain, (fast.theta, fast.mean, fast.var), strict=True):
        np.testing.assert_allclose(ours, theirs[0], atol=1e-12)


def test_both_halves_of_normalising_help_a_random_driver():
    states = experiments.mountain_car_states()
    raw, centred, scaled, both = experiments.random_drivers(
        states.mean(0), states.var(0), seed=1
    ).values()
    assert max(raw, centred) < scaled / 2 < both / 4


def test_only_the_repaired_contest_keeps_its_promises():
    def faulty(returns):
        winner, _ = PICK_WINNER(returns)
        return winner, returns[winner].mean()

    returns = experiments.lucky_rollouts(seed=1)
    honest, lucky = (experiments.overstatements(f, returns, seed=1) for f in (PICK_WINNER, faulty))
    error = honest.std() / np.sqrt(len(honest))
    assert abs(honest.mean()) < 3 * error and lucky.mean() > 10 * error


def test_the_noise_matters_on_pendulum_and_hardly_on_mountain_car():
    def medians(world, episodes):
        usual = tuning.usual_v2t(world, ARS, MOMENTS)
        methods = (replace(usual, noise=usual.noise * factor) for factor in (0.1, 1, 10))
        return [np.median(tuning.final_scores(each, range(200, 208), episodes)) for each in methods]

    assert min(medians("MountainCar-v0", tuning.MOUNTAIN_CAR_EPISODES)) > -160
    small, usual, large = medians("Pendulum-v1", tuning.PENDULUM_EPISODES)
    assert max(small, large) < usual - 250


def test_many_workers_finish_sooner_and_play_more_episodes():
    workers, rounds = experiments.more_workers(ARS, MOMENTS, range(200, 240))
    wait = np.median(rounds, axis=0)
    episodes = wait * workers
    assert wait[-1] < wait[0] / 4 and episodes[-1] > 4 * episodes[0] > 2 * episodes[2]


FERRY_STEPS = partial(ferry.ars_step, ARS), ferry.reinforce_step


@pytest.mark.parametrize("step", FERRY_STEPS)
@pytest.mark.parametrize("horizon", [1, 16])
def test_both_ferries_step_towards_the_best_policy_on_average(step, horizon):
    ones, best = np.ones((1000, 1)), ferry.wind_weights(3)
    theta = ones * [0.2, 0, -0.1]  # So small that the rudder stays within its limits.
    setup = ferry.Setup(horizon, step_size=ones, noise=0.2 * ones, rng=np.random.default_rng(1))
    moved = (step(theta, setup) - theta).mean(axis=0)
    gap = best - theta[0]
    assert moved @ gap > 0.98 * np.linalg.norm(moved) * np.linalg.norm(gap)


def test_steps_favour_ars_and_parameters_favour_reinforce():
    def ratio(horizon, dimension):
        """ARS's episodes over REINFORCE's."""
        rng = np.random.default_rng(200)
        ars, rival = (ferry.tuned_episodes(each, horizon, dimension, rng) for each in FERRY_STEPS)
        return np.median(ars) / np.median(rival)

    assert ratio(1, 8) > 2 and ratio(512, 8) < 0.8
    assert ratio(64, 2) <= 1 and ratio(64, 16) > 2


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32), st.integers(2, 5), st.integers(1, 6))
def test_the_swimmers_rival_credits_each_action_with_what_follows_it(seed, episodes, steps):
    rng = np.random.default_rng(seed)
    scores, rewards = rng.normal(size=(episodes, steps, 2, 3)), rng.normal(size=(episodes, steps))
    total = sum(
        (rewards[e, t:].sum() - rewards[:, t:].sum() / episodes) * scores[e, t]
        for e, t in np.ndindex(episodes, steps)
    )
    expected = total * np.sqrt(total.size) / np.linalg.norm(total)
    np.testing.assert_allclose(swimmer.reinforce_direction(scores, rewards), expected, atol=1e-9)


def test_both_swimmers_start_alike_and_get_the_same_episodes(monkeypatch):
    monkeypatch.setattr(swimmer, "ITERATIONS", 2)
    monkeypatch.setattr(swimmer, "BETWEEN_TESTS", 2)
    monkeypatch.setattr(swimmer, "HORIZON", 20)
    shares = []

    def counted(count, mean, var, states):
        shares.append(count / len(states))
        return MOMENTS(count, mean, var, states)

    result = experiments.swimming_race(ARS, counted, [9])
    (ars,), (rival,) = result.scores.values()
    assert ars[0] == rival[0] != rival[1]
    assert sorted(shares) == [0, 0, 1, 1] and result.episodes.tolist() == [0, 16]


def test_the_challenge_is_open_and_can_be_won():
    def calming(theta, deltas, plus, minus, step_size, top_b):
        swings_up = max(plus.mean(), minus.mean()) > -600
        return ARS(theta, deltas, plus, minus, step_size * (0.3 if swings_up else 1), top_b)

    entry = tuning.usual_v2t("Pendulum-v1", ARS, MOMENTS)
    better = replace(entry, update=calming, step_size=0.6, directions=4, hidden=16)
    assert (
        experiments.pendulum_score(entry)
        < number_to_beat("03_ars")
        < experiments.pendulum_score(better)
    )
    for changes in {"world": "CartPole-v1"}, {"horizon": 201}, {"directions": 601}:
        with pytest.raises(CourseError, match="at most"):
            experiments.pendulum_score(replace(entry, **changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"update": lambda theta, *_: theta * np.nan}, "NaN"),
        ({"update": lambda theta, *_: theta.ravel()}, "shape"),
        ({"update_moments": lambda count, mean, var, states: (mean, var)}, "three things"),
        ({"top_b": 5}, "top_b"),
        ({"directions": 0}, "directions"),
    ],
)
def test_bad_methods_get_a_clear_error(changes, message):
    with pytest.raises(CourseError, match=message):
        sweep(replace(V2T, **changes), range(2), 2)


@pytest.mark.parametrize("seeds", [[], [-1], [0.5], 10])
def test_bad_seeds_get_a_clear_error(seeds):
    with pytest.raises(CourseError, match="seeds"):
        sweep(V2T, seeds, 2)
