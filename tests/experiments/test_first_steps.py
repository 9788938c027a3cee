"""Notebook 0's claims, with the solutions and the loops in its master."""

from functools import partial
from itertools import product

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.definitions import load_answer
from autograder.recorder import visible_recording
from autograder.specification import specifications
from rlutils.checks.judging import judge_here
from rlutils.experiments import first_steps as experiments
from rlutils.plots import cartpole_game
from tests.experiments.pages import from_the_page, number_to_beat

NOTEBOOK = "00_first_steps"
EXERCISES = specifications(NOTEBOOK)
RIVER = experiments.river_tables(stones=10, risk=0.25)
ALWAYS_STEP, ALWAYS_LEAP = np.zeros(10, dtype=int), np.ones(10, dtype=int)


on_the_page = partial(from_the_page, NOTEBOOK)


play, looking_ahead, values_of = map(on_the_page, ("play", "looking_ahead", "values_of"))
mean_and_error, make_river = map(on_the_page, ("mean_and_error", "make_river"))
policy_iteration = on_the_page("policy_iteration")


def test_the_worked_numbers():
    pole = np.array([0, 0, 0.05, -0.4])
    assert [looking_ahead(seconds)(pole) for seconds in (0, 0.25)] == [1, 0]
    assert on_the_page("journey_return")(3, 5, 0.5) == -0.5
    assert mean_and_error(np.array([2, 2, 2, 10])) == (4, 2)
    values = values_of(ALWAYS_STEP, RIVER)
    assert values == pytest.approx(np.arange(10, 20))
    for gamma, worth in ((1, 15), (0.5, 7)):
        assert (
            on_the_page("q_from_v")(RIVER.transitions, RIVER.rewards, values, gamma)[6, 1] == worth
        )


@pytest.mark.parametrize("seed", [11, 12, 13])
def test_too_little_look_ahead_drops_the_pole_and_too_much_leaves_the_track(seed):
    policies = {seconds: looking_ahead(seconds) for seconds in (0, 0.1, 5)}
    seen = experiments.watch(play, gymnasium.make("CartPole-v1"), policies, seed)
    assert len(seen[0]) < 75 and abs(seen[0][-1, 2]) > 0.17
    assert len(seen[0.1]) == 500
    assert abs(seen[5][-1, 0]) > 2.3 and abs(seen[5][:, 2]).max() < 0.1


def test_the_snack_wins_below_a_discount_of_about_nine_tenths():
    journeys = {"snack": (3, 5), "dinner": (10, 20)}
    result = experiments.returns_by_discount(on_the_page("journey_return"), journeys)
    assert ((result.returns["snack"] > result.returns["dinner"]) == (result.gammas <= 0.9)).all()


def test_reports_scatter_around_the_engines_value_and_narrow_with_the_root():
    result = experiments.reports(play, looking_ahead(0), mean_and_error, [5, 80], seed=1)
    few, many = result.by_episodes.values()
    # 1600 episodes of the loop on the page: one step more or less is over four standard errors.
    assert many[:, 0].mean() == pytest.approx(result.truth, abs=0.65)
    assert few[:, 1].mean() / many[:, 1].mean() == pytest.approx(4, abs=1)
    assert 9 < np.ptp(few[:, 0]) < 25


def test_the_bug_reports_no_error_and_its_repair_an_honest_one():
    hunt = EXERCISES["sample_returns"]
    faulty, repaired = (
        experiments.sampled_reports(each, looking_ahead(0), mean_and_error, 10, 1).by_episodes[10]
        for each in (hunt.faulty, hunt.reference)
    )
    assert not faulty[:, 1].any() and np.ptp(faulty[:, 0]) > 15
    assert repaired[:, 0].std() == pytest.approx(repaired[:, 1].mean(), rel=0.5)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 1), min_size=1, max_size=7), st.sampled_from([0.1, 0.25, 0.4]))
def test_episodes_in_the_students_river_agree_with_sweeps_over_its_tables(actions, risk):
    env, policy = make_river(len(actions), risk, 200), {"any": actions.__getitem__}
    played = experiments.crossings(play, env, policy, mean_and_error, 500, seed=1)["any"]
    value = values_of(np.array(actions), experiments.river_tables(len(actions), risk))[0]
    assert played.mean == pytest.approx(value, abs=4 * played.error + 1e-9)


def test_always_leaping_takes_as_long_as_five_heads_in_a_row():
    moves = sum(0.75**-k for k in range(1, 6))
    assert values_of(ALWAYS_LEAP, RIVER)[0] == pytest.approx(20 - moves)
    assert experiments.sweeps(values_of, RIVER, {"": ALWAYS_LEAP})[""][-1, 0].round(2) == 7.14


@pytest.mark.parametrize(("swept_back", "leaps"), [(True, 3), (False, 9)])
def test_policy_iteration_finds_the_best_of_all_policies(swept_back, leaps):
    world, stones = experiments.river_tables(10, 0.25, swept_back), np.arange(10)
    everyone = np.array(list(product((0, 1), repeat=10)))
    moves, rewards = world.transitions[stones, everyone], world.rewards[stones, everyone]
    best = np.linalg.solve(np.eye(10) - moves, rewards[..., None]).max(axis=0)[:, 0]
    actions, values = map(np.array, zip(*policy_iteration(world, ALWAYS_STEP), strict=True))
    assert values[-1] == pytest.approx(best)
    assert (actions[-1] == (stones < leaps)).all()
    assert (np.diff(values, axis=0) > -1e-9).all()
    if swept_back:
        assert values[:, 0].round(2).tolist() == [10, 10.67, 10.89]


def test_the_challenge_takes_more_than_one_idea():
    def with_the_motion(observation):
        return 2 * (observation[1] >= 0)

    def downhill_first(observation):
        position, velocity = observation
        return 2 * (velocity > 0 if velocity else position < -0.49)

    env = gymnasium.make("MountainCar-v0")
    start, one_idea, two_ideas = (
        np.mean([play(env, policy, seed) for seed in range(1000, 1100)])
        for policy in (on_the_page("drive"), with_the_motion, downhill_first)
    )
    assert start == -200
    assert -130 < one_idea < number_to_beat(NOTEBOOK) < two_ideas


def test_the_buttons_play_until_either_ending(monkeypatch):
    shown = []
    monkeypatch.delenv("RLCOURSE_STILL", raising=False)
    monkeypatch.setattr(cartpole_game, "show_live", lambda *both: shown.extend(both))
    cartpole_game.cartpole_by_hand(time_limit=3)
    buttons, board = shown[0].children
    left, right, restart = buttons.children
    for button in (left, right, left, right):
        button.click()
    assert "<b>3</b>. Truncated" in board.value and left.disabled
    restart.click()
    assert "step(" not in board.value and not left.disabled
    game = cartpole_game.CartPoleGame(time_limit=40, seed=1)
    for _ in range(20):
        game.push(1)
    assert game.ending.startswith("Terminated")
    assert "pole at -1" in game.html()


RIVER_MISTAKES = {
    "one flag": (", self.moves >= time_limit, {}", ", {}", "5 things, not 4"),
    "the class": ("return River()", "return River", "the class itself"),
    "no return": ("return River()", "pass", "`return` an object"),
    "no base class": ("River(gym.Env)", "River", "inherits from `gym.Env`"),
    "no info": ("return self.place, {}", "return self.place", "must return a pair"),
    "an array": ("return self.place, {}", "return np.array([0]), {}", "a single integer"),
    "no space": ("self.action_space", "self.actions", "set `self.action_space`"),
    "no options": (", options=None", "", "`check_env` objects"),
    "overshooting": ("min(self.place + 2, stones)", "self.place + 2", "Beyond the bank"),
    "no seeding": ("super().reset(seed=seed)", "pass", "seed is ignored"),
    "NumPy's global generator": ("self.np_random", "np.random", "not the world's own"),
    "one ending": (
        "reward, arrived,",
        "reward, arrived or self.moves >= time_limit,",
        "time limit",
    ),
    "never truncated": ("self.moves >= time_limit", "False", "truncated in time"),
}


@pytest.mark.parametrize(("old", "new", "words"), RIVER_MISTAKES.values(), ids=RIVER_MISTAKES)
def test_mistakes_in_a_students_river_are_explained(old, new, words):
    exercise = EXERCISES["make_river"]
    sources = [source.replace(old, new) for source in exercise.reference_sources]
    diagnosis = judge_here(
        visible_recording(exercise), load_answer("make_river", sources)
    ).diagnosis
    assert words in " ".join([*map(str, diagnosis.causes), *diagnosis.remarks])


def test_a_river_that_never_ends_cannot_hang_the_experiment():
    endless = make_river(10, 1.0, np.inf)
    played = experiments.crossings(play, endless, {"": lambda _: 1}, mean_and_error, 2)
    assert played[""].mean == -experiments.MOST_MOVES
