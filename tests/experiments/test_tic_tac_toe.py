from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.specification import specifications
from rlutils.errors import CourseError
from rlutils.experiments import tic_tac_toe as experiments
from rlutils.experiments.tic_tac_toe import Settings
from rlutils.plots.tic_tac_toe_game import TicTacToeGame
from rlutils.worlds.tic_tac_toe import after, outcome_rates, player, positions
from tests.experiments.pages import from_the_page, number_to_beat


def solutions(*names):
    return [specifications("07_tic_tac_toe")[name].reference for name in names]


on_the_page = partial(from_the_page, "07_tic_tac_toe")


PARTS = solutions("legal_softmax", "game_update")
NETWORK_PARTS = solutions("he_weights", "network_score")


@pytest.mark.parametrize("skill", [0, 1])
def test_the_world_passes_gymnasiums_checker(skill):
    check_env(gymnasium.make("rlutils/TicTacToe-v0", skill=skill).unwrapped)


def test_the_game_has_its_well_known_counts():
    game = positions()
    assert len(game.boards) == 5478
    assert np.bincount(1 - game.winner[game.finished]).tolist() == [626, 16, 316]
    expected = np.array([737, 160, 363]) / 1260
    np.testing.assert_allclose(outcome_rates(player(0)[game.turns], 0), expected)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.floats(0, 1))
def test_the_minimax_player_never_loses(seed, skill):
    turns = positions().turns
    weights = np.random.default_rng(seed).random((len(turns), 9)) ** 4 * positions().legal[turns]
    rates = outcome_rates(weights / weights.sum(axis=1, keepdims=True), 1)
    assert rates[0] == 0 and rates.sum() == pytest.approx(1)
    assert outcome_rates(player(1)[turns], skill)[2] == 0


def test_exact_rates_match_games_played_through_gymnasium():
    env, games, results = gymnasium.make("rlutils/TicTacToe-v0", skill=0.5), 2000, np.zeros(3)
    env.reset(seed=0)
    env.action_space.seed(1)
    for _ in range(games):
        (_, info), over = env.reset(), False
        while not over:
            _, reward, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        results[1 - int(reward)] += 1
    expected = outcome_rates(player(0)[positions().turns], 0.5)
    np.testing.assert_allclose(results / games, expected, atol=4 * 0.5 / games**0.5)


def test_a_taken_square_loses_and_bad_input_is_refused():
    env = gymnasium.make("rlutils/TicTacToe-v0")
    env.reset(seed=0)
    with pytest.raises(CourseError, match="0 to 8"):
        env.unwrapped.step(9)
    env.step(4)
    assert env.step(4)[1:3] == (-1, True)
    with pytest.raises(CourseError, match="has ended"):
        env.step(0)
    with pytest.raises(CourseError, match="skill"):
        gymnasium.make("rlutils/TicTacToe-v0", skill=2)
    with pytest.raises(CourseError, match="not legal"):
        after(4, 4)
    with pytest.raises(CourseError, match="legal moves"):
        outcome_rates(np.full((len(positions().turns), 9), 1 / 9), 0)


def test_the_naive_rule_turns_at_two_thirds():
    result = experiments.bandit_bias(*solutions("expected_naive_step"), payouts=(1, 2))
    p = result.worse
    np.testing.assert_allclose(result.pushes, [p * (1 - p) * (3 * p - 2), -p * (1 - p)], atol=1e-12)
    naive, repaired = result.paths
    assert ((naive[:, -1] > 0.9) == (naive[:, 0] > 2 / 3)).all()
    assert repaired[:, -1].max() < 0.05


def test_only_the_repaired_rule_averages_to_the_gradient_of_the_game():
    parts = solutions("legal_softmax", "probability_gradient")
    trained = experiments.train_linear(*PARTS, parts[1], Settings(step_size=0.1, games=300, runs=1))
    naive, repaired = experiments.game_bias(*parts, trained.thetas[0], runs=1).angles[0, :, 0, -1]
    assert repaired < 12 and naive > 24


def test_backpropagation_matches_finite_differences_and_the_faults_do_not():
    result = experiments.check_score(*solutions("he_weights", "network_score"))
    errors = {name: np.abs(score - result.numerical) for name, score in result.scores.items()}
    assert errors.pop("yours").max() < 1e-6
    assert all(error.max() > 0.01 for error in errors.values())
    assert errors["A"][~result.first_layer].max() < 1e-6


@pytest.mark.parametrize(("direction", "skill"), [("probability_gradient", 0), ("score", 0.7)])
def test_the_linear_loop_on_the_page_is_the_fast_one(direction, skill):
    both = {"step_size": 0.1, "skill": skill, "games": 200, "seed": 1}
    theta = on_the_page("train_linear")(on_the_page(direction), **both)
    fast = experiments.train_linear(*PARTS, on_the_page(direction), Settings(runs=1, **both))
    assert np.abs(theta).max() > 0.1
    np.testing.assert_allclose(fast.thetas[0], theta, atol=1e-9)


def test_the_network_loop_on_the_page_is_the_fast_one():
    both = {"step_size": 0.02, "skill": 0.7, "games": 200, "seed": 1}
    policy = experiments.policy_of(PARTS[0], on_the_page("train_network")(**both))
    fast = experiments.train_network(*PARTS, *NETWORK_PARTS, Settings(runs=1, **both))
    np.testing.assert_allclose(fast.policies[-1], policy, atol=1e-9)


def test_the_sparring_and_not_the_network_earns_the_draws():
    def draws(skill):
        linear = experiments.train_linear(
            *PARTS, on_the_page("score"), Settings(0.08, skill, seed=1)
        )
        network = experiments.train_network(
            *PARTS, *NETWORK_PARTS, Settings(0.02, skill, runs=6, seed=1)
        )
        return [np.median(each.rates[:, -1, 1, 1]) for each in (linear, network)]

    assert max(draws(skill=0)) < 0.5
    assert min(draws(skill=0.7)) > 0.85


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.floats(0, 0.9))
def test_the_exploring_score_averages_to_the_gradient(epsilon):
    result = experiments.exploring(*solutions("exploring_score"), epsilon, steps=1)
    np.testing.assert_allclose(result.rules.pushes[1], result.exact, atol=1e-12)


def test_the_faulty_exploring_score_stalls_at_a_seventh():
    faulty, repaired = experiments.exploring(*solutions("exploring_score"), 0.3).rules.paths
    np.testing.assert_allclose(faulty[:, -1], 1 / 7, atol=1e-4)
    assert repaired[:, -1].max() < 0.02


def test_the_curve_of_the_original_is_that_of_the_code_that_students_get():
    faulty = specifications("07_tic_tac_toe")["exploring_score"].faulty
    np.testing.assert_allclose(*experiments.exploring(faulty, 0.3, steps=1).rules.pushes)


def test_the_challenge_is_beaten_by_the_boards_symmetries_but_not_by_its_starting_entry():
    (legal_softmax, game_update), score = PARTS, on_the_page("score")
    grid = np.arange(9).reshape(3, 3)
    views = [np.rot90(each, turns).ravel() for each in (grid, grid.T) for turns in range(4)]

    def from_all_sides(theta, directions, *rest):
        by_square = directions.reshape(-1, 9, 3, 9)
        summed = sum(by_square[:, view][..., view] for view in views)
        return game_update(theta, summed.reshape(directions.shape), *rest)

    start = experiments.challenge_score(legal_softmax, game_update, score, 0.08, skill=0.7)
    better = experiments.challenge_score(legal_softmax, from_all_sides, score, 0.03, skill=0.7)
    assert start < number_to_beat("07_tic_tac_toe") < better


def test_the_plans_have_the_lectures_returns_and_tie_at_0_999():
    plans = experiments.circle_or_end(*solutions("looping_return"), prize=1000)
    circle, end = plans.returns.values()
    half = np.isclose(plans.gammas, 0.5)
    np.testing.assert_allclose([circle[half], end[half]], [[2], [126.75]])
    np.testing.assert_allclose(plans.gammas[np.isclose(circle, end)], [0.999])


def test_the_buttons_play_a_whole_game():
    first_free_square = np.eye(9)[positions().legal.argmax(axis=1)]
    game = TicTacToeGame(first_free_square)
    for square in (4, 4, 2, 6, 8):  # The repeated click and the one after the end do nothing.
        game.squares[square].click()
    assert "".join(button.description for button in game.squares) == "XXOXO O  "
    assert game.status.value == "You win!"
    assert all(button.disabled for button in game.squares)
    game.restart.click()
    assert [button.disabled for button in game.squares] == [True] + [False] * 8
