"""Notebook 13's solutions and its trainer, against Stable-Baselines3 and against each other."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from autograder.specification import specifications
from benchmarks import ppo as comparison
from rlutils import ppo
from rlutils.errors import CourseError
from rlutils.ppo import training
from rlutils.ppo.batches import Collector
from rlutils.ppo.stacks import Stack
from rlutils.rollouts import Segments
from tests.experiments.pages import from_the_page

CLIP = specifications("13_ppo")["ppo_clip_loss"]
RECORDS = json.loads(Path(__file__).with_name("stable_baselines3_batches.json").read_bytes())
TINY = ppo.Settings(
    world="CartPole-v1", total_steps=48, environments=2, steps=12, epochs=4, minibatch_size=10,
    hidden=(4,), step_size=0.05,
)  # fmt: skip
each_world = pytest.mark.parametrize("world", RECORDS["worlds"])


@each_world
def test_the_solutions_equal_stable_baselines3(world):
    record = RECORDS["worlds"][world]
    assert 0 in record["policy_loss"]["gradient"], "some step must be clipped"
    assert comparison.gae_error(record) < comparison.TOLERANCE
    assert comparison.loss_error(record) < comparison.TOLERANCE
    assert comparison.update_error(world, record) < comparison.TOLERANCE


@each_world
def test_the_trainers_update_equals_stable_baselines3(world):
    record = RECORDS["worlds"][world]
    theirs, weights = record["settings"], record["weights"]
    settings = ppo.Settings(
        world=world,
        total_steps=256,
        epochs=theirs["n_epochs"],
        step_size=theirs["learning_rate"],
        entropy_weight=theirs["ent_coef"],
    )
    agents = Stack(world, theirs["hidden"], runs=1)
    agents.parameters[0] = weights["before"]
    batch = ppo.Batch(*(column.numpy()[None] for column in comparison.batch_of(record)))
    training.Learner(CLIP.reference, settings, agents, [np.random.default_rng(0)]).update(batch)
    assert agents.parameters[0] == pytest.approx(weights["after"], abs=1e-5)


def test_clipping_is_no_fence():
    """The written question: after an ordinary update, ratios lie well outside 1 ± 0.2."""
    settings = ppo.Settings(world="Pendulum-v1", total_steps=1024, steps=128, step_size=0.012)
    agents, rngs = Stack(settings.world, (32, 32), runs=3), np.random.default_rng(9).spawn(3)
    agents.initialise(rngs)
    batch = Collector(settings.world, [1, 2, 3], 8).collect(agents, 128, 0.9, 0.9, reward_scale=0.1)
    training.Learner(CLIP.reference, settings, agents, rngs).update(batch)
    log_probs = agents.likelihood(batch.observations, batch.actions).log_probs
    assert (np.abs(np.expm1(log_probs - batch.old_log_probs)).max(axis=1) > 0.4).all()


@each_world
def test_the_trainers_advantages_are_notebook_12s(world):
    gae, seeds, steps = specifications("12_actor_critic")["gae"].reference, [3, 4], 210
    agents = Stack(world, (6,), runs=2)
    agents.initialise([np.random.default_rng(seed) for seed in seeds])
    collector = Collector(world, seeds, environments=2)
    batch = collector.collect(agents, steps, gamma=0.9, lam=0.7, reward_scale=0.5)
    played = Segments(world, seeds, environments=2).play(agents.acting(), steps)
    values, ahead = (
        agents.critic.forward(seen.reshape(2, 2 * steps, -1).astype(np.float32)).ravel()
        for seen in (played.observations, played.next_observations)
    )
    ends = played.terminated.ravel(), played.truncated.ravel()
    expected = gae(0.5 * played.rewards.ravel(), values, ahead, *ends, 0.9, 0.7)
    assert batch.advantages.ravel() == pytest.approx(expected, abs=1e-4)
    assert batch.targets.ravel() == pytest.approx(expected + values, abs=1e-4)
    latest = [[row[~np.isnan(row)][-1] for row in run] for run in played.episode_returns]
    assert collector.returns == pytest.approx(np.mean(latest, axis=1))


@each_world
def test_the_loop_on_the_page_is_one_run_of_the_trainer(world):
    train_ppo = from_the_page("13_ppo", "train_ppo")
    agent, returns = train_ppo(world, batches=2, seed=7, epochs=3)
    settings = ppo.Settings(
        world=world, total_steps=2048, steps=128, hidden=(32, 32), epochs=3, step_size=0.005,
        gamma=0.99, lam=0.95, reward_scale=0.1,
    )  # fmt: skip
    runs = ppo.train(CLIP.reference, settings, seeds=[6, 7, 8])
    assert agent.stack().parameters[0] == pytest.approx(runs.agents.parameters[1], abs=2e-4)
    assert returns == pytest.approx(runs.returns[1], rel=1e-3, nan_ok=True)


@pytest.mark.parametrize("variant", CLIP.variants)
def test_every_right_loss_trains_alike(variant):
    """The variants loop, branch, work in place and insist on float64."""
    expected = ppo.train(CLIP.reference, TINY, [0, 1]).agents.parameters
    assert ppo.train(variant, TINY, [0, 1]).agents.parameters == pytest.approx(expected, abs=1e-4)


def test_the_gauges_match_the_exact_entropy_and_divergence():
    settings = replace(TINY, total_steps=8000, steps=4000, minibatch_size=4000, epochs=2)
    before = ppo.Agent(settings.world, settings.hidden, np.random.default_rng(5))
    seen = ppo.Player(settings.world, 2, seed=5).collect(before, 4000, 0.98, 0.8).observations
    runs = ppo.train(CLIP.reference, settings, [5])
    after = ppo.Agent(settings.world, settings.hidden, np.random.default_rng(0))
    torch.nn.utils.vector_to_parameters(torch.tensor(runs.agents.parameters[0]), after.parameters())
    old, new = before(seen)[0], after(seen)[0]
    kl = torch.distributions.kl_divergence(old, new).mean().item()
    assert runs.kl.item() == pytest.approx(kl, rel=0.1)
    assert runs.entropy.item() == pytest.approx(old.entropy().mean().item(), rel=0.01)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda *_: None, "returned None"),
        (lambda log_probs, *_: log_probs, "returned shape"),
        (lambda log_probs, *_: log_probs.mean().item(), "no loss with a gradient"),
        (lambda log_probs, *_: log_probs.log().mean(), "returned NaN"),
    ],
)
def test_a_useless_loss_is_explained(loss, message):
    with pytest.raises(CourseError, match=message):
        ppo.train(loss, TINY, [0])


def test_a_reckless_run_stays_finite():
    reckless = replace(TINY, world="Pendulum-v1", total_steps=240, step_size=1, max_norm=math.inf)
    unclipped = specifications("13_ppo")["surrogate_loss"].reference
    runs = ppo.train(lambda *arguments: unclipped(*arguments[:3]), reckless, range(4))
    assert np.isfinite(runs.agents.parameters).all()


def test_only_a_slow_loss_is_warned_of(monkeypatch, capsys):
    ppo.train(CLIP.reference, TINY, [0])
    assert capsys.readouterr().out == ""
    monkeypatch.setattr(training, "PATIENCE_SECONDS", 0)
    ppo.train(CLIP.reference, TINY, [0])
    assert "loops over the steps" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [{"epochs": 0}, {"total_steps": 5}, {"hidden": 32}, {"gamma": 1.5}, {"clip": "0.2"}],
    ids=str,
)
def test_a_bad_setting_is_named(change):
    with pytest.raises(CourseError, match=next(iter(change))):
        replace(TINY, **change)


@pytest.mark.parametrize("seeds", [3, [], [-1], [0.5]], ids=str)
def test_bad_seeds_are_explained(seeds):
    with pytest.raises(CourseError, match=r"such as range\(10\)"):
        ppo.train(lambda log_probs, *_: log_probs.mean(), TINY, seeds)
