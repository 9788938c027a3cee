"""Notebook 11's claims, against closed forms, SciPy and Gymnasium, on other seeds."""

from functools import partial

import numpy as np
import pytest
import scipy.special
import scipy.stats
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from autograder.recorder import fresh_recording
from autograder.specification import specifications
from rlutils.checks import explaining
from rlutils.checks.autodiff import repeatable
from rlutils.checks.judging import judge_here
from rlutils.errors import CourseError
from rlutils.experiments import autodiff as experiments
from rlutils.experiments.autodiff.tabular import SEAS
from rlutils.experiments.targets import CORRIDOR_BEST, best_fishing_value
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "11_autodiff"
EXERCISES = specifications(NOTEBOOK)


on_the_page = partial(from_the_page, NOTEBOOK)


network_of, log_probs_of, loss_of, entropy_of, train = (
    EXERCISES[name].reference
    for name in (
        "policy_network",
        "action_log_probs",
        "policy_gradient_loss",
        "mean_entropy",
        "train_network",
    )
)
seeds = st.integers(1, 2**31)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@settings(max_examples=10)
@given(seeds)
def test_log_probabilities_and_entropies_are_scipys(seed):
    rng = np.random.default_rng(seed)
    logits, actions = rng.normal(0, 3, (5, 4)), rng.integers(4, size=5)
    probs = scipy.special.softmax(logits, axis=1)
    found = log_probs_of(torch.tensor(logits), torch.tensor(actions)).numpy()
    assert found == pytest.approx(np.log(probs[range(5), actions]))
    assert entropy_of(torch.tensor(logits)).item() == pytest.approx(
        scipy.stats.entropy(probs, axis=1).mean()
    )


def test_the_numbers_in_the_statements():
    logits = torch.tensor([[0, 0], [0, np.log(9)], [0, np.log(3)]])
    assert log_probs_of(logits[2:], torch.tensor([0])).item() == pytest.approx(-1.386, abs=5e-4)
    assert entropy_of(logits[:2]).item() == pytest.approx(0.509, abs=5e-4)
    assert loss_of(torch.tensor([-1.0, -2.0]), torch.tensor([3, -1])).item() == 0.5
    assert sum(each.numel() for each in network_of([4, 64, 2]).parameters()) == 450
    both = log_probs_of(torch.tensor([[3.5, 0.5]] * 2), torch.tensor([0, 1]))
    assert loss_of(both, torch.tensor([1, -1])).item() == pytest.approx(-3 / 2)


@settings(max_examples=5)
@given(seeds)
def test_the_expected_gradient_is_exact_and_is_the_hand_written_one(seed):
    with repeatable(seed):
        network = network_of([3, 4, 2])
    on_the_page("add_up")(experiments.every_trip(network), network)
    for pair in (
        experiments.against_exact_gradient(network),
        experiments.trips_by_hand(log_probs_of, loss_of, seed),
    ):
        assert np.abs(pair.reference).max() > 0.05
        assert pair.autodiff == pytest.approx(pair.reference, abs=3e-6)


def test_adam_solves_cartpole_on_gymnasium_and_sgd_at_its_best_does_not():
    loop = on_the_page("train_on_cartpole")
    adam = experiments.gymnasium_scores(experiments.cartpole_runs(loop, range(300, 305)), 3)
    sgd = experiments.optimiser_sweep(loop, {torch.optim.SGD: [3]}, range(300, 305))["SGD"][3]
    assert np.median(adam) >= 475
    assert np.median(sgd) < 425


def test_the_simulator_plays_the_network_or_refuses():
    world = experiments.CartPole(seed=5, budget=3)
    relu = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2)).double()
    _, _, returns = world.play(relu, episodes=1, gamma=0.9)
    left = np.arange(world.returns[0], 0, -1)
    assert returns.numpy() == pytest.approx((1 - 0.9**left) / 0.1)
    with repeatable(5), pytest.raises(CourseError, match="tanh or ReLU"):
        world.play(nn.Sequential(nn.Linear(4, 8), nn.Sigmoid(), nn.Linear(8, 2)), episodes=1)
    with pytest.raises(CourseError, match="more than the 3 episodes"):
        world.play(relu, episodes=3)


def test_on_one_batch_the_loss_falls_while_the_return_peaks_and_drops():
    fresh, reused = (experiments.corridor(train, fresh=f, runs=4, seed=9) for f in (True, False))
    right = scipy.special.expit(-2)
    assert fresh.values[:, 0] == pytest.approx(-2 * (2 - right) / (right * (1 - right)))
    assert (np.diff(reused.losses) < 0).all()
    assert set(reused.values.argmax(axis=1)) <= set(range(18, 23))
    assert (reused.values[:, -1] < 2 * reused.values[:, 0]).all()
    assert (fresh.values[:, -1] > CORRIDOR_BEST - 1).all()
    assert (reused.losses[:, -1] < fresh.losses[:, -1] - 1).all()


def test_the_bonus_costs_return_and_speeds_up_the_recovery():
    assert list(map(best_fishing_value, SEAS)) == pytest.approx([4, 5.5])
    none, some, much = (experiments.moving_shoals(train, b, range(100, 130)) for b in (0, 1, 3))
    plain, insured, dazed = (np.median(each.values, axis=0) for each in (none, some, much))
    assert plain[139] > 3.9
    assert 0.3 < plain[139] - insured[139] < 0.55
    assert np.median(none.near[:, 139]) < 0.01
    assert 0.13 < np.median(some.near[:, 139]) < 0.27
    assert np.argmax(plain[140:] > 4) > 55
    assert 0 < np.argmax(insured[140:] > 4) <= 15
    assert dazed[139] < 3
    assert dazed[-1] < 4.5


def test_crews_that_share_a_network_learn_as_they_would_alone():
    together = experiments.moving_shoals(train, 0.3, [5, 6, 7], updates=10).values
    alone = experiments.moving_shoals(train, 0.3, [6], updates=10).values
    assert together[1] == pytest.approx(alone[0], abs=1e-3)
    assert together[0] != pytest.approx(alone[0], abs=1e-2)


def test_the_bug_has_right_values_and_its_symptom():
    hunt = EXERCISES["draw_actions"]
    mean, log_std, noise = torch.tensor(np.random.default_rng(3).normal(size=(3, 4, 2)))
    actions, log_probs = hunt.faulty(mean, log_std, noise)
    densities = scipy.stats.norm(mean.numpy(), log_std.exp().numpy()).logpdf(actions.numpy())
    assert log_probs.numpy() == pytest.approx(densities.sum(axis=1))
    means, spreads = experiments.motor(hunt.faulty, runs=5, seed=3)[..., -1]
    assert np.abs(means).max() < 0.01
    assert spreads.min() > 20
    means, spreads = experiments.motor(hunt.reference, runs=5, seed=3)[..., -1]
    assert means == pytest.approx(2, abs=0.15)
    assert spreads.max() < 0.5


def test_the_challenge_can_be_met_but_not_by_its_starting_entry():
    def entry(world):
        network = network_of([4, 64, 2])
        with torch.no_grad():
            network[0].weight *= torch.tensor([1, 2, 20, 2])
            network[2].weight.zero_()

        def play(network):
            observations, actions, returns = world.play(network, episodes=8)
            return observations, actions, (returns - returns.mean()) / (returns.std() + 1e-8)

        train(network, torch.optim.Adam(network.parameters(), lr=0.02), play, 12, 0.0)
        return network

    start = experiments.challenge_score(on_the_page("my_entry"))
    assert start < number_to_beat(NOTEBOOK) < experiments.challenge_score(entry)


def shifted_by_one_maximum(logits, actions):
    shifted = logits - logits.max()
    return shifted[range(len(actions)), actions] - shifted.exp().sum(1).log()


def masked_entropy(logits):
    probs = logits.softmax(1)
    return -torch.where(probs > 0, probs * probs.log(), 0).sum(1).mean()


@pytest.mark.parametrize(
    ("name", "answer", "says"),
    [
        ("gradient_of", lambda f, x: f(x.clone().requires_grad_()).backward(), "returns nothing"),
        ("gradient_of", lambda f, x: f(x.clone()).backward(), "`.requires_grad_()`"),
        ("action_log_probs", shifted_by_one_maximum, "each row's own maximum"),
        ("mean_entropy", masked_entropy, "Extreme logits"),
        ("policy_gradient_loss", lambda lp, adv: -(lp @ adv.detach()) / len(lp), "`.float()`"),
    ],
)
def test_a_newcomers_slips_are_told_their_cure(name, answer, says):
    assert says in explaining.as_text(judge_here(fresh_recording(EXERCISES[name]), answer))
