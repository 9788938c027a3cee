from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, softmax
from scipy.stats import chisquare, entropy

from autograder.specification import specifications
from rlutils.errors import CourseError
from rlutils.experiments import language_models as experiments
from rlutils.experiments.language_models import language
from rlutils.experiments.language_models.measures import BETAS, REFERENCE, divergence, mean_under
from rlutils.experiments.language_models.preferences import TASTE
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "14_language_models"
BETA = 0.5
BEST = softmax(np.log(REFERENCE) + language.REWARDS / BETA, axis=1)
quick = settings(max_examples=15, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@cache
def page(name):
    return from_the_page(NOTEBOOK, name)


def trained(method, rewards=None, beta=BETA, model=None, **options):
    """The last policies (copies, prompts, stories) of the notebook's loop."""
    model = model or experiments.Storyteller(copies=3)
    rewards = experiments.true_rewards() if rewards is None else rewards
    page("fine_tune")(model, page(method), rewards, beta, np.random.default_rng(11), **options)
    return model.policy().numpy()


def shaken(copies=1):
    model = experiments.Storyteller(copies)
    with torch.no_grad():
        model.table += torch.from_numpy(np.random.default_rng(3).normal(0, 0.3, model.table.shape))
    return model


def test_the_language_is_as_the_text_says():
    assert REFERENCE.shape == (2, 1536)
    assert len(set(experiments.every_story().texts())) == 3072
    assert len(language.TOKENS) == 17
    assert language.text(0, REFERENCE[0].argmax()) == "The dragon finds a grey box."
    assert REFERENCE[0].max() == pytest.approx(0.5 * (0.75 * 0.45) * (2 / 3) * 0.5)
    assert REFERENCE[0, language.VERYS <= 2].sum() == pytest.approx(1 - 0.25**3)
    assert REFERENCE[0] @ (language.COUNTS.sum(axis=1) <= 7) > 0.95
    assert TASTE.max() == pytest.approx(5.2)
    np.testing.assert_allclose(divergence(BEST, REFERENCE), [3.0, 0.2], atol=0.01)


def test_the_listed_policy_is_the_product_of_the_tokens_probabilities():
    model, stories = shaken(), experiments.every_story()
    logits = model(stories).detach().transpose(1, 2)
    losses = torch.nn.functional.cross_entropy(logits, stories.tokens, reduction="none")
    np.testing.assert_allclose((-losses.sum(1)).exp(), model.policy().flatten(), rtol=1e-4)
    np.testing.assert_allclose(model.policy().sum(-1), 1)


def test_the_logits_depend_on_earlier_tokens_only():
    logits = shaken()(experiments.every_story()).detach().numpy()
    seen = {}
    for story, rows in zip(language.STORIES, logits, strict=False):
        for t in range(len(story)):
            assert (seen.setdefault(story[:t], rows[t]) == rows[t]).all()


def test_each_copy_and_prompt_samples_from_its_own_policy():
    model, count = shaken(copies=2), 20_000
    stories = model.tell(count, np.random.default_rng(5))
    for group, probs in enumerate(model.policy().flatten(end_dim=1).numpy()):
        bins = np.where(probs * count < 5, 0, np.arange(len(probs)) + 1)
        expected = np.bincount(bins, probs) * count
        found = np.bincount(bins[stories.numbers[stories.groups == group]], minlength=len(expected))
        assert chisquare(found[expected > 0], expected[expected > 0]).pvalue > 1e-3


def test_the_worked_numbers():
    def near(name, *arguments, equals):
        tensors = [torch.tensor(each) if isinstance(each, list) else each for each in arguments]
        np.testing.assert_allclose(page(name)(*tensors), equals, atol=5e-4)

    def logs(probs):
        return torch.tensor(probs).log()

    both = logs([[[0.5, 0.5], [0.2, 0.8]]])
    near("sequence_log_probs", both, [[1, 0]], [[True, True]], equals=[-2.303])
    near("optimal_policy", logs([[0.8, 0.2]]), [[0.0, 1]], 0.5, equals=[[0.351, 0.649]])
    twice, half = logs([0.2, 0.1]), logs([0.1, 0.2])
    near("penalised_rewards", [1.0, 1], twice, half, 0.5, equals=[0.653, 1.347])
    near("group_advantages", [[1.0, 2, 6]], False, equals=[[-3, -1.5, 4.5]])
    near("group_advantages", [[1.0, 2, 6]], True, equals=[[-0.926, -0.463, 1.389]])
    models = logs([[0.3]]), logs([[0.2]]), logs([[0.6]])
    near("grpo_loss", *models, [1.0], [[True]], 0.2, 0.5, equals=-1.047)
    near("bradley_terry_loss", [3.0], [2.0], equals=0.313)


@quick
@given(seeds, st.floats(0.5, 3))
def test_the_optimal_policy_is_what_a_numerical_search_finds(seed, beta):
    rng = np.random.default_rng(seed)
    reference, rewards = rng.dirichlet(np.full(4, 3)), rng.uniform(-1, 1, 4)
    found = minimize(
        lambda z: beta * entropy(softmax(z), reference) - softmax(z) @ rewards, np.log(reference)
    )
    row = torch.tensor(np.log(reference))[None], torch.tensor(rewards)[None]
    np.testing.assert_allclose(page("optimal_policy")(*row, beta)[0], softmax(found.x), atol=1e-3)


@quick
@given(seeds)
def test_padding_never_changes_a_sequences_log_probability(seed):
    rng = np.random.default_rng(seed)
    logits, tokens = rng.normal(size=(3, 4, 5)), rng.integers(5, size=(3, 4))
    mask = rng.random((3, 4)) < 0.6
    other = np.where(mask[..., None], logits, 1e30 * logits), np.where(mask, tokens, -100), mask
    results = [
        page("sequence_log_probs")(*map(torch.tensor, each))
        for each in [(logits, tokens, mask), other]
    ]
    assert torch.equal(*results)


@quick
@given(st.floats(-10, 10), st.integers(2, 40))
def test_rounding_gives_no_advantage_to_a_group_of_equals(reward, size):
    assert not page("group_advantages")(torch.full((2, size), reward), True).any()


def test_the_mean_rloo_gradient_is_the_exact_one():
    """Over all pairs of five stories, with the KL term differentiated by autodiff."""
    rng = np.random.default_rng(1)
    logits = torch.tensor(rng.normal(size=5), requires_grad=True)
    ref, rewards = torch.tensor(np.log(rng.dirichlet(np.ones(5)))), torch.tensor(rng.normal(size=5))
    log_probs = logits.log_softmax(0)
    objective = log_probs.exp() @ (rewards - BETA * (log_probs - ref))
    pairs = torch.cartesian_prod(torch.arange(5), torch.arange(5))
    penalised = page("penalised_rewards")(rewards, log_probs, ref, BETA)
    estimates = (page("group_advantages")(penalised[pairs], False) * log_probs[pairs]).mean(1)
    mean = log_probs[pairs].sum(1).exp().detach() @ estimates
    slopes = [torch.autograd.grad(each, logits, retain_graph=True)[0] for each in (mean, objective)]
    np.testing.assert_allclose(*slopes, atol=1e-12)


@pytest.mark.parametrize("divide", [False, True])
def test_rloo_reaches_the_best_policy(divide):
    assert divergence(trained("rloo", divide_by_spread=divide), BEST).max() < 0.005


def test_each_kl_loss_follows_the_gradient_that_the_text_says():
    def grpo_term(new, ref):
        new, ref, mask = new[:, None], ref[:, None], torch.ones(len(new), 1, dtype=torch.bool)
        return page("grpo_loss")(new, new.detach(), ref, torch.zeros(len(new)), mask, 0.2, 1.0)

    repaired, faulty, grpo = (
        experiments.expected_slopes(loss, np.random.default_rng(7))
        for loss in (page("kl_loss"), specifications(NOTEBOOK)["kl_loss"].faulty, grpo_term)
    )
    np.testing.assert_allclose(repaired.of_loss, repaired.from_model, atol=1e-5)
    np.testing.assert_allclose(faulty.of_loss, 0, atol=1e-5)
    np.testing.assert_allclose(grpo.of_loss, grpo.from_reference, atol=1e-5)
    assert abs(grpo.from_model - grpo.from_reference).max() > 0.02


def test_the_kl_in_the_loss_moves_the_end_point_and_the_length_hardly_does():
    plain = trained("grpo", divide_by_length=False, divide_by_spread=False)
    by_length = trained("grpo", divide_by_spread=False)
    gaps = divergence(plain, BEST)
    assert (gaps[:, 0] > 0.25).all() and (gaps[:, 1] < 0.05).all()
    np.testing.assert_allclose(divergence(by_length, BEST).mean(0), gaps.mean(0), atol=0.08)
    frontier = softmax(np.log(REFERENCE[0]) + TASTE / BETAS[:, None], axis=1)
    costs, gains = divergence(frontier, REFERENCE[0]), mean_under(frontier, TASTE)
    affordable = np.interp(divergence(plain[:, 0], REFERENCE[0]), costs, gains)
    assert (mean_under(plain[:, 0], TASTE) < affordable - 0.1).all()


def test_grpo_leaves_the_best_policy_and_prices_each_prompt_by_its_spread():
    model = experiments.Storyteller(copies=3)
    trained("rloo", model=model)
    policies = trained("grpo", model=model)
    costs = divergence(policies, REFERENCE).mean(axis=0)
    assert divergence(policies, BEST).min() > 0.3
    np.testing.assert_allclose(costs, 1.9, atol=0.2)

    snail, rewards = policies[:, 1].mean(axis=0), language.REWARDS[1]
    spread = np.sqrt(snail @ rewards**2 - (snail @ rewards) ** 2)
    repriced = trained("grpo", beta=BETA * spread, divide_by_spread=False)
    assert divergence(repriced, REFERENCE)[:, 1].mean() == pytest.approx(costs[1], rel=0.15)


def test_scaling_the_rewards_is_a_lower_price_for_rloo_and_nothing_for_grpo():
    # A power of two, so that rounding is the same and the runs draw the same stories.
    scaled, short = 8 * experiments.true_rewards(), {"updates": 20}
    assert (trained("grpo", scaled, **short) == trained("grpo", **short)).all()
    assert divergence(trained("rloo", scaled, beta=8 * BETA), BEST).max() < 0.005


def test_the_listener_chooses_as_bradley_and_terry_say():
    better, worse = TASTE.argmax(), np.argmin(abs(TASTE - TASTE.max() + 1))
    policy = torch.zeros(len(TASTE)).index_fill(0, torch.tensor([better, worse]), 0.5)
    winners, losers = experiments.Listener(2, np.random.default_rng(4)).compare(policy, 20_000)
    share = (winners[winners != losers] == better).double().mean()
    assert share == pytest.approx(expit(TASTE[better] - TASTE[worse]), abs=0.01)


def test_a_reward_model_that_predicts_well_is_overoptimised_unless_it_can_count():
    listener = experiments.Listener(4, np.random.default_rng(21))
    usual, fit = experiments.reference_log_probs()[0].exp(), page("train_reward_model")
    comparisons = listener.compare(usual, 2000)
    learnt = fit(experiments.token_counts(), *comparisons)
    more_data = fit(experiments.token_counts(), *listener.compare(usual, 20_000))
    counting = fit(experiments.counts_and_runs(), *comparisons)
    assert experiments.agreement(torch.zeros(len(TASTE))) == pytest.approx(0.5)
    assert 0 < experiments.agreement(TASTE) - experiments.agreement(learnt[0]) < 0.03

    def curve(rewards, judge=TASTE):
        return np.median(mean_under(experiments.optima(page("optimal_policy"), rewards), judge), 1)

    assert (np.diff(curve(learnt, judge=learnt)) > 0).all()
    for true in (curve(learnt), curve(more_data)):
        assert 0.3 < BETAS[true.argmax()] < 0.6
        assert true.max() > 2 and true[-1] < REFERENCE[0] @ TASTE
    assert (np.diff(curve(counting)) > 0).all() and curve(counting)[-1] > 4.8

    model, rng = experiments.Storyteller(copies=3), np.random.default_rng(22)
    history = page("fine_tune")(model, page("rloo"), learnt[0].expand(2, -1), 0.1, rng, updates=900)
    policies = torch.stack(list(history.values()))[:, :, 0]
    true, believed = (np.median(mean_under(policies, each), 1) for each in (TASTE, learnt[0]))
    assert true[-1] < true.max() - 1.5
    assert believed[-1] > believed[true.argmax()]


def entry(features, explore, beta):
    def policies(listener):
        reference = experiments.reference_log_probs()[0].expand(listener.runs, -1)
        asked = torch.ones(len(TASTE)) if explore else reference.exp()
        rewards = page("train_reward_model")(features, *listener.compare(asked, 200))
        return page("optimal_policy")(reference, rewards, beta)

    return policies


def test_the_challenge_takes_better_features_and_better_questions():
    plain, counting = experiments.token_counts(), experiments.counts_and_runs()
    assert experiments.please(entry(plain, explore=False, beta=0.5)) < number_to_beat(NOTEBOOK)
    assert experiments.please(entry(plain, explore=True, beta=0.01)) < number_to_beat(NOTEBOOK)
    assert experiments.please(entry(counting, explore=False, beta=0.01)) < number_to_beat(NOTEBOOK)
    assert experiments.please(entry(counting, explore=True, beta=0.01)) > number_to_beat(NOTEBOOK)


def test_the_challenge_keeps_its_rules():
    anything = torch.ones(len(TASTE))
    with pytest.raises(CourseError, match="150 pairs, and 50 are left"):
        experiments.please(lambda listener: [listener.compare(anything, 150) for _ in range(2)])
    with pytest.raises(CourseError, match="probabilities of sum 1"):
        experiments.please(lambda listener: anything.expand(listener.runs, -1))
    with pytest.raises(CourseError, match="not logarithms"):
        experiments.please(lambda listener: listener.compare(-anything, 10))


def test_a_model_ruined_by_nan_says_so():
    with pytest.raises(CourseError, match="NaN"):
        trained("rloo", torch.full((2, len(TASTE)), torch.nan), updates=2)
