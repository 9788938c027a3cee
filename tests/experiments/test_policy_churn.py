from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import softmax
from scipy.stats import norm

from autograder.specification import specifications
from rlutils import exact
from rlutils.experiments import policy_churn as experiments
from rlutils.experiments.policy_churn.measures import LATE
from rlutils.experiments.policy_churn.updates import count_flips
from rlutils.experiments.policy_churn.world import greedy_play
from rlutils.network import Network, Trainer
from rlutils.worlds import catch
from tests.experiments.pages import from_the_page, number_to_beat


def solution(name):
    return specifications("09_policy_churn")[name].reference


def q_learning(**options):
    parts = solution("greedy_policy"), solution("q_learning_targets")
    return experiments.q_learning(*parts, runs=6, **options)


def page_dqn(**replaced):
    """The notebook's loop, with any of the names that it calls replaced."""
    train_dqn = from_the_page("09_policy_churn", "train_dqn")
    train_dqn.__globals__.update(replaced)
    return train_dqn


def late(curves):
    return curves.values[:, LATE].mean()


def test_catch_rates_agree_with_the_exact_solver():
    mdp, theta = catch(), np.random.default_rng(0).normal(size=(4, 3, 50))
    rates = experiments.catch_rate(exact.action_probabilities(mdp, theta))
    np.testing.assert_allclose(2 * rates - 1, exact.value(mdp, theta))


def test_optimal_actions_keep_a_reachable_ball_within_reach():
    world = experiments.catch_tables()
    row, ball, paddle = np.indices((9, 5, 5)).reshape(3, -1, 1)
    in_reach = np.abs((paddle + np.arange(-1, 2)).clip(0, 4) - ball) <= 8 - row
    np.testing.assert_array_equal(world.optimal, in_reach | ~in_reach.any(axis=1, keepdims=True))
    assert world.reachable.sum() == 195
    assert world.optimal[world.reachable].all(axis=1).sum() == 158


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_the_smooth_step_is_the_gradient_of_the_average_value(seed):
    logits, q_values = np.random.default_rng(seed).normal(size=(2, 1, 4))
    slope = approx_fprime(logits[0], lambda z: softmax(z) @ q_values[0])
    step = solution("smooth_step")(logits, q_values, 1.0) - logits
    np.testing.assert_allclose(step[0], slope, atol=1e-6)


def test_the_trainers_first_step_follows_the_sign_of_every_derivative():
    rng, network = np.random.default_rng(0), Network(3, 5, 2, activation="relu")
    features, wishes = rng.normal(size=(2, 7, 3)), rng.normal(size=(2, 7, 2))
    trainer = Trainer(network, 2, 0.01, rng)
    before = trainer.theta.astype(float)
    slope = approx_fprime(
        before.ravel(), lambda flat: np.sum(network.forward(flat.reshape(2, -1), features) * wishes)
    )
    trainer.nudge(features, wishes)
    np.testing.assert_allclose((trainer.theta - before).ravel(), 0.01 * np.sign(slope), atol=1e-4)


def test_a_dqn_without_epsilon_learns_and_keeps_churning_unless_its_actor_is_frozen():
    live = q_learning(epsilon=0)
    churn = late(experiments.churn(solution("policy_change"), live))
    assert churn > 0.05
    assert late(experiments.harmless_churn(solution("harmless_change"), live)) > 0.8 * churn
    frozen = q_learning(epsilon=0, acting_period=900)
    assert late(experiments.catch_rates(live)) > 0.7 > late(experiments.catch_rates(frozen))


def test_the_table_and_the_policy_gradient_learn_and_settle():
    table = q_learning(epsilon=0, table_start=0, updates=1800)
    for history in (table, experiments.policy_gradient(updates=1500, runs=4)):
        assert late(experiments.catch_rates(history)) > 0.9
        assert late(experiments.churn(solution("policy_change"), history)) < 0.01


def test_a_pessimistic_table_is_stuck():
    assert late(experiments.catch_rates(q_learning(epsilon=0, table_start=-2, updates=900))) < 0.5


def test_cartpole_values_match_single_episodes_in_gymnasium():
    weights = np.array([0.1, 0.5, 10, 2])
    result = experiments.cartpole(solution("action_gaps"), weights, size=4)
    assert result.returns.min() == 500
    env = gymnasium.make("CartPole-v1")
    for row, column in np.ndindex(4, 4):
        env.reset(seed=0)
        state = env.unwrapped.state = np.array([0, 0, result.angles[column], result.spins[row]])
        steps, fallen, cut = 0, False, False
        while not (fallen or cut):
            state, _, fallen, cut, _ = env.step(int(state @ weights > 0))
            steps += 1
        assert result.values[row, column] == pytest.approx((1 - 0.99**steps) / 0.01)


def test_memory_stops_the_flips_and_smoothness_only_shrinks_them():
    answers = solution("greedy_policy"), solution("smooth_step")
    _, without_memory, with_memory = experiments.noisy_updates(*answers, noise=0.3, seed=7)[0.2]
    ahead = norm.cdf(0.2 / (0.3 * np.sqrt(2)))
    for name in ("greedy", "smooth"):
        flips = count_flips(without_memory[name]).mean()
        assert flips == pytest.approx(99 * 2 * ahead * (1 - ahead), rel=0.04)
        assert count_flips(with_memory[name]).mean() < 2
    assert np.abs(np.diff(without_memory["smooth"])).mean() < 0.1


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32))
def test_the_animation_catches_as_many_balls_as_the_exact_rate_says(seed):
    q_values = np.random.default_rng(seed).normal(size=(225, 3))
    caught = greedy_play(q_values)[-1] == np.arange(5)
    rate = experiments.catch_rate(solution("greedy_policy")(q_values))
    assert caught.mean() == pytest.approx(rate)


class SharedStarts(gymnasium.Wrapper):
    """Catch, with each ball drawn from the learner's generator, as the fast version draws it."""

    def __init__(self, rng):
        super().__init__(gymnasium.make("rlutils/Catch-v0"))
        self.rng = rng

    def reset(self):
        world, (_, info) = experiments.catch_tables(), self.env.reset()
        self.unwrapped.state = self.rng.choice(world.starts)
        return world.features[self.unwrapped.state], info


def test_the_pages_dqn_is_the_fast_one():
    parts = solution("greedy_policy"), solution("q_learning_targets")
    rng = np.random.default_rng(3)
    fast = experiments.q_learning(*parts, epsilon=0.1, updates=100, runs=1, seed=3)
    page = page_dqn()(SharedStarts(rng), rng, steps=100)
    assert np.abs(page[-1] - page[0]).max() > 0.5
    np.testing.assert_allclose(page[-1], fast.outputs[0, -1, -1], atol=1e-3)


def test_only_a_network_changes_states_that_it_did_not_replay():
    def changes(**options):
        history = q_learning(epsilon=0.1, updates=600, seed=7, **options)
        return experiments.churn_outside_batch(solution("policy_change"), history)

    inside, outside = changes(table_start=0)
    assert inside > outside == 0
    assert changes()[1] > 0.05 > changes(step_size=0.001)[1]


def test_a_policy_gradient_stands_still_only_if_it_may_become_certain():
    free, pulled = (
        experiments.policy_gradient(pull, updates=1800, runs=4, seed=7) for pull in (0, 0.01)
    )
    greedy = experiments.made_greedy(solution("greedy_policy"), free)
    churns = [late(experiments.churn(solution("policy_change"), h)) for h in (free, greedy, pulled)]
    assert max(churns[:2]) < 0.003 < 0.01 < churns[2]


def test_the_bug_hunts_dqn_ignores_the_ball():
    faulty = from_the_page("09_policy_churn", "value_errors", faulty=True)
    result = experiments.calm(page_dqn(value_errors=faulty))
    assert result.caught < 0.35
    assert result.score == 100


def test_the_challenge_is_open_and_wider_gaps_win_it():
    value_errors = solution("value_errors")

    def widening(q_values, actions, targets):
        """Advantage learning: an action's target is lowered by half its lag behind the best."""
        lags = q_values.max(axis=1) - q_values[np.arange(len(actions)), actions]
        return value_errors(q_values, actions, targets - lags / 2)

    assert experiments.calm(page_dqn()).score > number_to_beat("09_policy_churn")
    # Rounding sends a network's training down another path on another processor.
    entries = (
        partial(page_dqn(value_errors=widening), step_size=step_size, epsilon=0.5)
        for step_size in (0.003, 0.0025, 0.002)
    )
    assert any(
        experiments.calm(entry).score < number_to_beat("09_policy_churn") for entry in entries
    )
