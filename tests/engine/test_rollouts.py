import gc
import subprocess
import sys

import gymnasium
import numba
import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from rlutils.errors import CourseError
from rlutils.rollouts import (
    Deterministic,
    Gaussian,
    Greedy,
    Softmax,
    evaluate,
    loop,
    parameter_shape,
    rollout,
    threads,
    through_gymnasium,
)
from rlutils.worlds.compiling import short_loops

STEPS = ["observations", "actions", "rewards", "scores"]
SEEDS = st.integers(0, 2**63 - 1)
quick = settings(derandomize=True, deadline=None, max_examples=15)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def assert_same(first, second, names=()):
    for name in ["returns", "lengths", "terminated", *names]:
        np.testing.assert_equal(getattr(first, name), getattr(second, name))


@pytest.mark.parametrize("play", [rollout, evaluate])
def test_softmax_draws_and_scores(play):
    theta = np.array([[1, 0], [0, 30], [-2, 0]])
    played = play("MountainCar-v0", Softmax(theta), 0, 20, record=STEPS)
    probs = scipy.special.softmax(played.observations @ theta.T, axis=1)
    surprise = np.eye(3)[played.actions] - probs
    assert (abs(surprise.mean(axis=0)) < 4 * surprise.std(axis=0) / np.sqrt(len(probs))).all()
    assert np.allclose(played.scores, surprise[:, :, None] * played.observations[:, None])


def test_softmax_survives_huge_logits():
    played = rollout("rlutils/Bandit-v0", Softmax([[-1e4], [1e4]]), 0, 50, record="scores")
    assert (played.returns == 2).all() and (played.scores == 0).all()


@pytest.mark.parametrize("play", [rollout, evaluate])
def test_gaussian_draws_and_scores(play):
    theta, std = normal(2, 4), np.array([0.5, 2])
    played = play("rlutils/PointMass-v0", Gaussian(theta, np.log(std)), 0, 100, record=STEPS)
    noise = (played.actions - played.observations @ theta.T) / std
    assert scipy.stats.kstest(noise.ravel(), "norm").pvalue > 1e-3
    assert abs(np.corrcoef(np.hstack([noise[1:], noise[:-1]]).T) - np.eye(4)).max() < 0.08
    assert np.allclose(played.scores, (noise / std)[:, :, None] * played.observations[:, None])


def test_a_normalised_network_acts_as_documented():
    theta, mean, var = normal(*parameter_shape("Pendulum-v1", 5)), normal(3), [4, 1e-9, 9]
    policy = Deterministic(theta, mean=mean, var=var, hidden=5)
    played = rollout("Pendulum-v1", policy, 0, record=["observations", "actions"])
    w1, b1, w2, b2 = np.split(theta, [15, 20, 25])
    inputs = (played.observations - mean) * [1 / 2, 0, 1 / 3]
    assert np.allclose(played.actions[:, 0], np.tanh(inputs @ w1.reshape(5, 3).T + b1) @ w2 + b2)


@pytest.mark.parametrize("play", [rollout, evaluate])
def test_records_line_up(play):
    played = play("CartPole-v1", Softmax(normal(3, 2, 4)), 0, 4, record=[*STEPS, "moments"])
    assert [r.sum() for r in played.split(played.rewards)] == played.returns.ravel().tolist()
    assert all((t == np.arange(len(t))).all() for t in played.split(played.times))
    episodes = played.split(played.observations)
    for b, (steps, mean, var) in enumerate(zip(*played.moments, strict=True)):
        seen = np.concatenate(episodes[4 * b : 4 * b + 4])
        assert steps == len(seen)
        assert np.allclose([mean, var], [seen.mean(axis=0), seen.var(axis=0)])


@quick
@given(SEEDS, st.integers(1, 40), st.integers(1, 3), st.integers(1, 500))
def test_cartpoles_lanes_match_the_general_loop(seed, batch, episodes, horizon):
    theta, mean = normal(batch, 2, 4, seed=seed), 0.01 * normal(batch, 4)
    request = "CartPole-v1", Greedy(theta, mean=mean, var=[1, 0, 0.1, 2]), seed, episodes, horizon
    assert_same(
        rollout(*request, "moments"), rollout(*request, ["moments", "actions"]), ["moments"]
    )


@quick
@given(st.lists(SEEDS, min_size=1, max_size=5), st.sampled_from([rollout, evaluate]))
def test_a_policys_episodes_do_not_depend_on_its_batch(seeds, play):
    thetas = normal(len(seeds), 2, 4)
    together = play("rlutils/PointMass-v0", Gaussian(thetas), seeds, 2).returns
    for theta, seed, returns in zip(thetas, seeds, together, strict=True):
        assert (play("rlutils/PointMass-v0", Gaussian(theta), seed, 2).returns == returns).all()


def test_only_equal_seeds_share_random_numbers():
    twins = Gaussian(np.zeros((2, 2, 4)))
    common, *others = (rollout("rlutils/PointMass-v0", twins, s, 5) for s in ([0, 0], 1, 2, [3, 4]))
    assert (common.returns[0] == common.returns[1]).all()
    assert len(np.unique([other.returns for other in others])) == 30


@pytest.mark.parametrize(("policy", "record"), [(Softmax, STEPS), (Greedy, ["moments"])])
def test_threads_and_memory_change_nothing(monkeypatch, policy, record):
    request = "CartPole-v1", policy(normal(101, 2, 4)), 0, 3, None, record
    monkeypatch.setattr(threads, "THREADS", 1)
    alone = rollout(*request)
    monkeypatch.setattr(threads, "THREADS", 7)
    monkeypatch.setattr(threads, "SECONDS_PER_THREAD", 1e-9)
    assert_same(alone, rollout(*request), record)
    monkeypatch.setattr(loop, "MAX_RESERVED_BYTES", 0)
    assert_same(alone, rollout(*request), record)


def test_worker_processes_change_nothing(monkeypatch):
    # Only this process has registered the id, as when a notebook does.
    entry_point = gymnasium.spec("Acrobot-v1").entry_point
    monkeypatch.setitem(
        gymnasium.registry, "Mine-v0", gymnasium.envs.registration.EnvSpec("Mine-v0", entry_point)
    )
    request = "Mine-v0", Softmax(normal(3, 3, 6)), 0, 7, 20, [*STEPS, "moments"]
    alone = rollout(*request)
    monkeypatch.setattr(through_gymnasium, "THREADS", 2)
    monkeypatch.setattr(through_gymnasium, "_worth_sharing", lambda *_: True)
    assert_same(alone, rollout(*request), [*STEPS, "moments"])


def test_discrete_observations_are_one_hot():
    played = rollout("FrozenLake-v1", Softmax(np.zeros((4, 16))), 0, 5, record="observations")
    assert (played.observations.sum(axis=1) == 1).all()
    assert played.observations[played.starts, 0].all()


def test_a_huge_horizon_costs_nothing():
    played = rollout("rlutils/ShortCorridor-v0", Softmax([[0], [0]]), 0, 9, 10**15, "states")
    assert played.terminated.all()
    assert all(states[0] == 0 and states[-1] == 2 for states in played.split(played.states))


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting):
    gc.enable() if collecting else gc.disable()
    try:
        assert numba.njit(lambda: short_loops())() is None
        assert gc.isenabled() == collecting
        with pytest.raises(numba.TypingError):
            numba.njit(lambda: short_loops(1))()
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_a_new_process_loads_the_kernel_from_disk():
    rollout("CartPole-v1", Softmax(np.zeros((2, 4))), 0)
    code = """if True:
        from rlutils.rollouts import Softmax, loop, rollout
        from rlutils.worlds import cartpole
        rollout("CartPole-v1", Softmax([[0] * 4] * 2), 0)
        assert loop.episode_kernel(cartpole).stats.cache_hits
    """
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"world": "CartPoll-v1"}, "cannot make"),
        ({"world": 3}, "Gymnasium id"),
        ({"world": "CliffWalking-v1", "policy": Greedy(np.zeros((4, 48)))}, "give a `horizon`"),
        ({"policy": np.zeros((2, 4))}, r"Softmax\(theta\)"),
        ({"policy": Gaussian(np.zeros((2, 4)))}, "discrete"),
        ({"policy": Greedy(np.zeros((4, 2)))}, r"must be \(2, 4\)"),
        ({"policy": Greedy(np.full((2, 4), np.nan))}, "NaN"),
        ({"policy": Greedy(np.zeros((2, 4)), mean=np.zeros(4))}, "both"),
        ({"policy": Greedy(np.zeros((2, 4)), mean=np.zeros(3), var=1)}, "`mean` has shape"),
        ({"seed": [1, 2]}, "`seed`"),
        ({"seed": 0.5}, "`seed`"),
        ({"episodes": 0}, "`episodes`"),
        ({"episodes": 10**12}, "at most"),
        ({"record": "reward"}, "Cannot record"),
        ({"record": "scores"}, "linear Softmax"),
    ],
)
def test_bad_requests_are_explained(change, message):
    with pytest.raises(CourseError, match=message):
        rollout(**{"world": "CartPole-v1", "policy": Greedy(np.zeros((2, 4))), "seed": 0} | change)


def test_asking_for_what_was_not_recorded_is_explained():
    with pytest.raises(CourseError, match="record="):
        _ = rollout("CartPole-v1", Greedy(np.zeros((2, 4))), 0).rewards
