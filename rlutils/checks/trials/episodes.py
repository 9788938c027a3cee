"""Trials for answers that step an environment themselves: one episode, or a whole training run."""

import re
import traceback
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from rlutils.checks.causes import Cause
from rlutils.checks.plain import to_plain
from rlutils.checks.trials import Answer, Arguments, Rejected, Runs, Trial
from rlutils.worlds.tabular import TabularEnv, TabularMDP

# A policy prefers an action once it gives it this probability.
PREFERRED = 0.55
_PAIR = (
    "It takes all that `env.reset` returns for the observation, as in the old Gym. Gymnasium "
    "returns a pair: the observation, and a dictionary of information."
)


class Referee(gymnasium.Wrapper):
    """Stops an answer that would otherwise play for ever, and counts its finished episodes."""

    def __init__(self, env: gymnasium.Env, episodes: int) -> None:
        super().__init__(env)
        self.allowed, self.started, self.finished = episodes, 0, 0
        self.objection = "It called `env.step` before `env.reset`."
        self.actions: list[Any] = []
        self._pair: Any = object()

    def __getattr__(self, name: str) -> Any:
        # Without this, a student who calls `env.seed` would read the name of this class.
        raise AttributeError(f"the environment has no attribute {name!r}")

    def reset(self, **options: Any) -> Any:
        # A spare reset before the first episode, or after each, does no harm.
        self.started += 1
        if self.started > 2 * self.allowed + 2:
            raise Rejected("It calls `env.reset` too often: once for each episode is enough.")
        self.objection = ""
        self._pair = self.env.reset(**options)
        return self._pair

    def __exit__(self, *exception: Any) -> Any:
        """Explain the errors that come of taking all that `reset` returns for the observation."""
        _, error, trace = exception
        self.close()
        if not self.actions and re.search("inhomogeneous|tuple|dict|sequence", str(error)):
            frames = [frame for frame, _ in traceback.walk_tb(trace)]
            if any(value is self._pair for f in frames for value in f.f_locals.values()):
                raise Rejected(_PAIR)

    def step(self, action: Any) -> Any:
        if self.objection:
            raise Rejected(self.objection)
        result = _, _, terminated, truncated, _ = self.env.step(action)
        self.actions.append(action)
        if terminated or truncated:
            self.finished += 1
            ending = "terminated" if terminated else "was truncated"
            self.objection = f"It called `env.step` again after the episode {ending}."
        return result


class EpisodeTrial(Trial):
    explanation = (
        "`env` is `gymnasium.make(world, max_episode_steps=time_limit)`, and `policy` is random."
    )
    returns_tuple = True

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        world, time_limit, seed = arguments.values()
        with Referee(gymnasium.make(world, max_episode_steps=time_limit), 1) as env:
            policy, shown = random_policy(env.action_space, seed), []

            def noted(observation: Any) -> Any:
                shown.append(observation)
                return policy(observation)

            episode = answer(env, noted, seed)
            if env.actions and not shown:
                raise Rejected("It never calls `policy`. Ask it for every action.")
            if env.started and env.np_random_seed != seed:
                raise Rejected("It played another episode. Pass `seed` on to `env.reset`.")
            return episode

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        names = "observations", "actions", "rewards", "terminated"
        if observed is None:
            raise Rejected("It returned None. Is a `return` missing?")
        if not isinstance(observed, list) or len(observed) != len(names):
            raise Rejected(f"It must return four things: {', '.join(names)}.")
        arrays = [np.asarray(part, dtype=float) for part in observed[:3]]
        return dict(zip(names, [*arrays, observed[3]], strict=True))


def random_policy(space: gymnasium.Space, seed: int) -> Answer:
    """A policy whose action depends both on chance and on what it is shown."""
    rng = np.random.default_rng(seed)

    def policy(observation: Any) -> Any:
        if isinstance(observation, tuple) and isinstance(observation[-1], dict):
            raise Rejected(_PAIR)
        signal = np.ravel(observation)[-1]
        if isinstance(space, gymnasium.spaces.Discrete):
            return int((rng.integers(space.n) + (signal > 0)) % space.n)
        return np.tanh(rng.normal(signal, size=space.shape)).astype(space.dtype)

    return policy


class Scheduled(TabularEnv):
    """A world without chance, whose episodes begin in `starts`, in turn."""

    def __init__(self, arguments: Arguments) -> None:
        rewards, states = arguments["rewards"], np.arange(len(arguments["rewards"]))
        transitions = np.equal.outer(arguments["successors"], states)
        super().__init__(TabularMDP(states == 0, transitions, rewards, arguments["features"], 1))
        self.starts, self.episodes = arguments["starts"], 0
        self.fresh = False  # A second reset in a row begins the same episode again.

    def reset(self, **options: Any) -> Any:
        super().reset(**options)
        if not self.fresh:
            self.episodes += 1
        self.state, self.fresh = int(self.starts[(self.episodes - 1) % len(self.starts)]), True
        return self.mdp.features[self.state].copy(), {}

    def step(self, action: int) -> Any:
        self.fresh = False
        return super().step(action)


class TrainingTrial(Trial):
    explanation = (
        "In state s, `env` shows `features[s]`; action a pays `rewards[s, a]` and leads to "
        "`successors[s, a]`, where -1 terminates. Episodes begin in `starts`, in turn."
    )

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        """A `replayed` case is run on two seeds. A `watched` one also notes the θ it starts at."""

        def train(episodes: int, seed: int) -> dict[str, Any]:
            limited = gymnasium.wrappers.TimeLimit(Scheduled(arguments), arguments["time_limit"])
            with Referee(limited, episodes) as env:
                rng = np.random.default_rng(seed)
                theta = answer(env, episodes, arguments["step_size"], arguments["gamma"], rng)
            actions = np.array([int(action) for action in env.actions], dtype=int)
            return {"theta": to_plain(theta), "finished": env.finished, "actions": actions}

        episodes, seed = arguments["episodes"], arguments["seed"]
        observed = train(episodes, seed)
        if arguments.get("replayed"):
            observed["again"] = train(episodes, seed)["actions"]
            observed["other"] = train(episodes, seed + 1)["actions"]
        if arguments.get("watched"):
            try:
                observed["start"] = train(0, seed)["theta"]
            except Exception:  # Nobody was asked to cope with no episodes.
                observed["start"] = 0 * np.asarray(observed["theta"])
        return observed

    def notice(self, runs: Runs) -> Iterator[str]:
        for arguments, observed in runs:
            if arguments.get("replayed"):
                yield from _drawing_mistakes(observed)
            if arguments.get("watched"):
                yield from _watched_mistakes(arguments, observed)
            shape = arguments["rewards"].shape[1], arguments["features"].shape[1]
            if np.shape(observed["theta"]) == shape[::-1] != shape:
                yield "θ transposed: It needs a row for each action, and a column for each feature."

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        theta, finished = observed["theta"], observed["finished"]
        if arguments.get("replayed"):
            if mistake := next(_foreign_randomness(observed), ""):
                raise Rejected(str(Cause.parse(mistake)))
            return {"the seed of `rng` decides the actions": True}
        if first := arguments.get("certain_from_step"):
            drawn = {observed["actions"][0], *observed["actions"][first:]}
            return {"one action is always drawn": len(drawn) == 1}
        if arguments.get("watched"):
            return _steps_taken(arguments, observed)
        features, episodes = arguments["features"], arguments["episodes"]
        shape = arguments["rewards"].shape[1], features.shape[1]
        if theta is None:
            raise Rejected("It returned None. Is a `return` missing?")
        if np.shape(theta) != shape:
            raise Rejected(f"It returned shape {np.shape(theta)}, and `theta` has shape {shape}.")
        if finished != episodes:
            raise Rejected(f"The number of episodes played was {finished}, not {episodes}.")
        logits = features @ np.transpose(theta)
        if not np.isfinite(logits).all():
            raise Rejected("`theta` holds NaN or infinity. Does your softmax overflow?")
        matters = np.ptp([arguments["rewards"], arguments["successors"]], axis=2).any(axis=0)
        if not matters.any():
            # Where all actions do the same, chance decides only the order of a state's logits.
            return {"each state's logits, sorted": np.sort(logits)}
        starts = logits[np.intersect1d(arguments["starts"], np.flatnonzero(matters))]
        best = np.exp(starts.max(axis=1) - np.logaddexp.reduce(starts, axis=1))
        choices = np.where(best > PREFERRED, starts.argmax(axis=1).astype(str), "none")
        return {"the action preferred in each start": ", ".join(choices)}


def _foreign_randomness(observed: Any) -> Iterator[str]:
    actions = observed["actions"]
    if not np.array_equal(actions, observed["again"]):
        yield (
            "randomness that is not from rng: The same seed gave other actions. Draw from `rng`, "
            "not from `np.random`, so that a seed can repeat an experiment."
        )
    elif np.array_equal(actions, observed["other"]) and len(set(actions)) > 1:
        yield "a fixed seed: Another `rng` gave the same actions. Draw from the one you are given."


def _drawing_mistakes(observed: Any) -> Iterator[str]:
    yield from _foreign_randomness(observed)
    if len(observed["actions"]) > 1 and len({*observed["actions"], *observed["other"]}) == 1:
        yield (
            "greedy actions: With no rewards to learn from, it chose the same action at every "
            "step. Draw each action from the policy."
        )


def _changes(arguments: Arguments, observed: Any) -> tuple[np.ndarray, np.ndarray]:
    """The first logits, and their change for a step size of 1, with a column for each step.

    In a watched world, step t is the only visit to state t, whose one feature is number t. So
    column t of θ shows what that step alone did.
    """
    steps, features = arguments["features"].shape
    start, theta = np.array([observed["start"], observed["theta"]], dtype=float)
    if len(theta) == features:
        start, theta = start.T, theta.T
    return start[:, :steps], (theta - start)[:, :steps] / arguments["step_size"]


def _steps_taken(arguments: Arguments, observed: Any) -> dict[str, np.ndarray]:
    """The same whichever actions were drawn: the logit of a score's own action moves most."""
    start, change = _changes(arguments, observed)
    scored = np.abs(change).argmax(axis=0), np.arange(change.shape[1])
    chance = np.exp(start - np.logaddexp.reduce(start))[scored]
    return {
        "the weight of each step's score": change[scored] / (1 - chance),
        "the sum of each step's changes to the logits": change.sum(axis=0),
    }


def _watched_mistakes(arguments: Arguments, observed: Any) -> Iterator[str]:
    if np.any(observed["start"]):
        yield "θ does not start at 0: With no episodes to learn from, it returns other numbers."
    _, change = _changes(arguments, observed)
    moved = np.abs(change).max(axis=0) > 1e-6
    are_scores = moved[0] and np.allclose(change.sum(axis=0), 0, atol=1e-6)
    if are_scores and (np.abs(change).argmax(axis=0) != observed["actions"])[moved].any():
        yield (
            "the score of another action: The update at a step favours an action that was not "
            "played there. Draw each action once, and use it for both the step and the score."
        )
