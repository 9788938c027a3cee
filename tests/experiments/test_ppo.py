"""Notebook 13's claims, against closed forms, autodiff and Gymnasium, on seeds of their own."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils import exact, ppo
from rlutils.errors import CourseError
from rlutils.experiments import ppo as experiments
from rlutils.experiments.ppo import corridor, geometry
from rlutils.experiments.targets import corridor_return
from rlutils.rollouts import evaluate
from rlutils.worlds import short_corridor
from tests.experiments.pages import number_to_beat

EXERCISES = specifications("13_ppo")
surrogate_loss, kl, fisher_matrix, natural_step, clip_loss = (
    EXERCISES[name].reference
    for name in (
        "surrogate_loss",
        "categorical_kl",
        "fisher_matrix",
        "natural_step",
        "ppo_clip_loss",
    )
)
UNCLIPPED = experiments.ignoring_clip(surrogate_loss)
PENDULUM = {"steps": 128, "hidden": (32, 32), "step_size": 0.012, "anneal": True}
PENDULUM |= {"gamma": 0.9, "lam": 0.9, "reward_scale": 0.1}
quick = settings(max_examples=15, deadline=None, derandomize=True)


def logs(*probabilities):
    return torch.tensor(probabilities).log()


def test_the_worked_numbers():
    plain = surrogate_loss(logs(0.6, 0.1), logs(0.5, 0.2), torch.tensor([2.0, -1]))
    assert plain == pytest.approx(-0.95)
    even, skewed = logs(0.5, 0.5)[None], logs(0.9, 0.1)[None]
    assert (kl(even, skewed), kl(skewed, even)) == pytest.approx((0.511, 0.368), abs=5e-4)
    scores = torch.tensor([[[-0.2], [0.8]]])
    assert fisher_matrix(torch.tensor([[0.8, 0.2]]), scores).item() == pytest.approx(0.16)
    step = natural_step(torch.ones(2), torch.tensor([1.0, 4]).diag(), 0.1, 0.0)
    assert step.tolist() == pytest.approx([0.4, 0.1])
    clipped = clip_loss(logs(1.5, 1.5, 0.5), torch.zeros(3), torch.tensor([1.0, -1, -3]), 0.2)
    assert clipped == pytest.approx(0.9)


@quick
@given(st.integers(0, 2**32))
def test_the_fisher_matrix_is_the_divergences_hessian(seed):
    rng = np.random.default_rng(seed)
    features, theta = torch.tensor(rng.normal(size=(4, 3, 5))), torch.tensor(rng.normal(size=5))
    logits = features @ theta
    hessian = torch.autograd.functional.hessian(lambda new: kl(logits, features @ new), theta)
    scores = torch.autograd.functional.jacobian(lambda at: (features @ at).log_softmax(1), theta)
    assert torch.allclose(fisher_matrix(logits.softmax(1), scores), hessian)


@quick
@given(st.integers(0, 2**32))
def test_no_step_within_the_budget_beats_the_natural_one(seed):
    rng = np.random.default_rng(seed)
    root, gradient, others = (torch.tensor(rng.normal(size=s)) for s in ((3, 2), 3, (500, 3)))
    metric = root @ root.T + 0.125 * torch.eye(3)
    step = natural_step(gradient, root @ root.T, 0.01, 0.125)
    others *= (0.02 / ((others @ metric) * others).sum(1, keepdim=True)).sqrt()
    assert step @ metric @ step / 2 == pytest.approx(0.01)
    assert step @ gradient >= (others @ gradient).max()


@quick
@given(st.floats(0.05, 0.95), st.floats(0.05, 0.95))
def test_new_visits_and_old_advantages_give_the_change_in_return(old, new):
    returns = exact.value(short_corridor(), np.log([[[1 - p], [p]] for p in (old, new)]), 1, np.inf)
    change = corridor.kinds_of_step(new)[0] @ corridor.kinds_of_step(old)[1]
    assert change == pytest.approx(returns[1] - returns[0], abs=1e-8)
    assert corridor_return(old) == pytest.approx(returns[0])


@pytest.mark.parametrize("old", [0.3, 0.8])
def test_both_surrogates_share_the_tangent_and_only_one_has_a_top(old):
    right, theta = corridor.RIGHT, np.log([[1 - old], [old]])
    slope = exact.gradient(short_corridor(), theta, horizon=np.inf)[1, 0] / (old * (1 - old))
    tangent = corridor_return(old) + slope * (right - old)
    assert experiments.surrogate(surrogate_loss, old) == pytest.approx(tangent, abs=1e-3)
    clipped, near = experiments.surrogate(clip_loss, old, 0.2), np.abs(right - old) < 0.03
    assert clipped[near] == pytest.approx(tangent[near], abs=1e-3)
    assert (clipped < tangent + 1e-3).all()
    assert 0 < (right[clipped.argmax()] - old) * np.sign(slope) < 0.1


def test_the_plain_surrogate_runs_off_the_cliff_and_the_clipped_one_climbs():
    sizes = {"batches": 6, "epochs": 100, "runs": 8, "seed": 11}
    plain = np.median(experiments.climb(surrogate_loss, **sizes).returns, axis=0)
    assert 28 < plain[:100].argmax() < 40
    assert (plain[100::100] < plain[0] - 5).all()
    clipped = np.median(experiments.climb(clip_loss, 0.2, **sizes).returns, axis=0)[::100]
    assert (np.diff(clipped[:6]) > 0).all()
    assert clipped[-1] > -12


def test_the_parabolas_touch_the_divergence():
    result = experiments.parabolas(kl, fisher_matrix, [0.5, 0.9])
    for start, curve in result.kl.items():
        assert result.parabolas[start] == pytest.approx(start * (1 - start) * result.steps**2 / 2)
        assert curve[[19, 21]] == pytest.approx(result.parabolas[start][[19, 21]], rel=0.04)


def test_only_the_plain_gradient_notices_the_units():
    natural = [experiments.rooms(fisher_matrix, natural_step, unit) for unit in (0.1, 10)]
    assert natural[0].staying == pytest.approx(natural[1].staying, abs=5e-3)
    assert natural[0].returns[-1] == pytest.approx(geometry.ROOMS_BEST, abs=0.1)
    ends = [experiments.rooms(fisher_matrix, None, unit).returns[-1] for unit in (0.1, 10)]
    assert ends == pytest.approx([20, 38], abs=0.2)


def test_both_kinds_of_step_cost_the_same_divergence():
    for method in (None, natural_step):
        old, new = experiments.rooms(fisher_matrix, method, 1, max_kl=1e-5, steps=1).staying
        moves = np.array([[old[0], 1 - old[0]], [1 - old[1], old[1]]])
        time = (1 - geometry.GAMMA) * np.linalg.inv(np.eye(2) - geometry.GAMMA * moves)[0]
        each = old * np.log(old / new) + (1 - old) * np.log((1 - old) / (1 - new))
        assert time @ each == pytest.approx(1e-5, rel=0.02)


def test_cartpole_needs_both_ideas():
    usual = ppo.Settings(
        world="CartPole-v1", total_steps=20_480, steps=128, hidden=(32, 32), step_size=0.005,
        gamma=0.99, lam=0.95, reward_scale=0.1,
    )  # fmt: skip
    seeds = range(50, 55)
    full, unclipped = ppo.train(clip_loss, usual, seeds), ppo.train(UNCLIPPED, usual, seeds)
    scores = evaluate(usual.world, full.agents.acting(), 0, episodes=2).returns.mean(axis=1)
    assert np.median(scores) >= gymnasium.spec(usual.world).reward_threshold
    assert np.median(unclipped.kl) > 30 * np.median(full.kl)
    for other in (unclipped, ppo.train(clip_loss, replace(usual, epochs=1), seeds)):
        assert other.returns.mean() < 0.8 * full.returns.mean()


def test_what_matters_on_the_pendulum():
    usual, seeds = ppo.Settings(world="Pendulum-v1", total_steps=30_720, **PENDULUM), range(50, 53)
    full, unclipped = ppo.train(clip_loss, usual, seeds), ppo.train(UNCLIPPED, usual, seeds)
    assert np.median(experiments.final_returns(full.agents)) > -300
    for other in (unclipped, ppo.train(clip_loss, replace(usual, epochs=1), seeds)):
        assert np.median(experiments.final_returns(other.agents)) < -800
    assert unclipped.kl[:, 0].min() > 10 * full.kl[:, 0].max()
    assert unclipped.entropy[:, -1].max() < full.entropy[:, -1].min()
    unscaled = ppo.train(clip_loss, replace(usual, reward_scale=1), seeds)
    assert np.nanmean(unscaled.returns) < np.nanmean(full.returns) - 80


def test_each_patient_first_fails_a_world_of_its_own():
    lamps, doors, coins = experiments.examine(clip_loss, experiments.PATIENTS, seed=11).values()

    def last(charts, reading):
        return [np.nanmean(getattr(chart, reading)[:, -1]) for chart in charts.values()]

    assert last(lamps, "last_value") == pytest.approx([3, 3, 2], abs=0.1)
    assert last(lamps, "explained_variance") == pytest.approx([1, 1, 0], abs=0.05)
    assert last(doors, "best_action") == pytest.approx([np.e / (np.e + 1), 1, 1], abs=0.03)
    misled = {name: np.mean(chart.best_action[:, -1] < 0.5) for name, chart in coins.items()}
    assert misled["Y"] > 0.08 > max(misled["X"], misled["Z"])
    assert coins["Y"].kl[:, :3].mean() > 5 * coins["Z"].kl[:, :3].mean()


def test_the_hunts_start_as_the_patients_and_end_sound():
    agents = {"sound": experiments.Parts()}
    for label, patient in experiments.PATIENTS.items():
        (name,) = (name for name, part in patient._asdict().items() if part)
        agents[label] = patient
        agents[f"{label} at first"] = experiments.Parts(**{name: EXERCISES[name].faulty})
        agents[f"{label} repaired"] = experiments.Parts(**{name: EXERCISES[name].reference})
    for charts in experiments.examine(clip_loss, agents, runs=2, batches=2).values():
        for label in experiments.PATIENTS:
            np.testing.assert_allclose(charts[f"{label} at first"], charts[label], atol=1e-4)
            np.testing.assert_allclose(charts[f"{label} repaired"], charts["sound"], atol=1e-4)


def test_the_challenge_is_open_and_can_be_met():
    def score(**changes):
        entry = experiments.pendulum_challenge(clip_loss, **PENDULUM | changes)
        return experiments.final_returns(entry.agents).mean()

    assert score() < number_to_beat("13_ppo") < score(steps=32, epochs=30, step_size=0.008)
    with pytest.raises(CourseError, match="cannot set `total_steps`"):
        score(total_steps=10**6)
