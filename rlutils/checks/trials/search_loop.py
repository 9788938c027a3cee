"""A trial for a random-search loop, which receives its world and its update rules as functions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlutils.checks.comparing import DEFAULT_TOLERANCE, agree
from rlutils.checks.trials import Answer, Arguments, Rejected, Runs, Trial

MAX_EPISODES = 2000
MANY_DRAWS = 200
# What a case judges.
SEARCH, MOMENTS, ALL = "the search for θ", "the moments", "everything"


class _StandIns:
    """`play`, `update` and `update_moments`, which make up their results and log their calls."""

    def __init__(self, shape: tuple[int, ...], seed: int) -> None:
        self._shape, self._rng = shape, np.random.default_rng([seed, 1])
        self._merged: dict[float, list[np.ndarray]] = {}
        self.episodes: list[dict[str, Any]] = []
        self.updates: list[dict[str, Any]] = []

    def play(self, theta: Any, mean: Any, var: Any) -> tuple[float, np.ndarray]:
        if len(self.episodes) == MAX_EPISODES:
            raise Rejected(f"It called `play` over {MAX_EPISODES:,} times.")
        d, rng = self._shape[-1], self._rng
        episode: dict[str, Any] = {
            "theta": _array("play", "theta", theta, self._shape),
            "mean": _array("play", "mean", mean, (d,)),
            "var": _array("play", "var", var, (d,)),
            "return": len(self.episodes) + rng.uniform(0, 0.5),
            "states": rng.normal(rng.normal(0, 3, d), 2, (rng.integers(2, 5), d)),
            "iteration": len(self.updates),
        }
        self.episodes.append(episode)
        return episode["return"], episode["states"].copy()

    def update(self, theta: Any, deltas: Any, returns_plus: Any, returns_minus: Any) -> np.ndarray:
        count = len(deltas)
        self.updates.append(
            {
                "theta": _array("update", "theta", theta, self._shape),
                "deltas": _array("update", "deltas", deltas, (count, *self._shape)),
                "plus": _array("update", "returns_plus", returns_plus, (count,)),
                "minus": _array("update", "returns_minus", returns_minus, (count,)),
                "result": self._rng.normal(size=self._shape),
            }
        )
        return self.updates[-1]["result"].copy()

    def update_moments(self, count: Any, mean: Any, var: Any, states: Any) -> tuple:
        """Looks up every state behind `count`, which a real answer cannot do."""
        d = self._shape[-1]
        if np.ndim(states[0]) != 1:
            raise Rejected(f"It must give `update_moments` one array of states, of shape (m, {d}).")
        seen = _array("update_moments", "states", states, (len(states), d))
        if count != 0:
            earlier = self._merged.get(float(count))
            if earlier is None or not _same(earlier[1:], [mean, var]):
                raise Rejected(
                    "It must give `update_moments` the count, mean and variance that the last "
                    "call returned, and a count of 0 at first."
                )
            seen = np.concatenate([earlier[0], seen])
        self._merged[len(seen)] = [seen, seen.mean(axis=0), seen.var(axis=0)]
        return len(seen), seen.mean(axis=0), seen.var(axis=0)


def _array(function: str, name: str, value: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.array(value, dtype=float)
    if array.shape != shape:
        raise Rejected(f"It gave `{function}` a `{name}` of shape {array.shape}, not {shape}.")
    return array


def _same(expected: Any, got: Any) -> bool:
    return agree(expected, got, DEFAULT_TOLERANCE)


class SearchLoop(Trial):
    explanation = (
        "Your loop received stand-ins for `play`, `update` and `update_moments`, which make up "
        "their results and note how they are called."
    )
    returns_tuple = True

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        theta, iterations, directions, noise, seed, _ = arguments.values()
        given, rng = _StandIns(theta.shape, seed), np.random.default_rng(seed)
        untouched = rng.bit_generator.state
        functions = given.play, given.update, given.update_moments
        result = answer(*functions, theta, iterations, directions, noise, rng)
        drew = rng.bit_generator.state != untouched
        return {
            "result": result,
            "episodes": given.episodes,
            "updates": given.updates,
            "drew": drew,
        }

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        episodes, updates = observed["episodes"], observed["updates"]
        iterations, directions = arguments["iterations"], arguments["directions"]
        if not isinstance(observed["result"], list) or len(observed["result"]) != 3:
            raise Rejected("It must return three things: `theta`, `mean` and `var`.")
        if len(updates) != iterations:
            raise Rejected("It must call `update` exactly once in each iteration.")
        rounds = [[e for e in episodes if e["iteration"] == j] for j in range(iterations)]
        if len(episodes) != 2 * directions * iterations or any(
            len(played) != 2 * directions for played in rounds
        ):
            raise Rejected("It must call `play` twice for each direction in each iteration.")

        d = arguments["theta"].shape[-1]
        thetas = [arguments["theta"], *(update["result"] for update in updates)]
        moments, seen = [[np.zeros(d), np.ones(d)]], np.empty((0, d))
        for played in rounds:
            seen = np.concatenate([seen, *(episode["states"] for episode in played)])
            moments.append([seen.mean(axis=0), seen.var(axis=0)])
        used = [[[e["mean"], e["var"]] for e in played] for played in rounds]
        deltas = [delta for update in updates for delta in update["deltas"]]
        search = {
            "draws from rng": observed["drew"] or not updates,
            "every direction is new": len({delta.tobytes() for delta in deltas}) == len(deltas),
            "directions are standard normal": _standard_normal(np.ravel(deltas)),
            "update receives the current θ": _same(thetas[:-1], [u["theta"] for u in updates]),
            "update receives the returns of θ + νδ and θ − νδ": all(
                _paired(update, played, arguments["noise"], directions)
                for update, played in zip(updates, rounds, strict=True)
            ),
            "returns the last θ": _same(thetas[-1], observed["result"][0]),
        }
        normalising = {
            "the moments are fixed within an iteration": all(
                _same(each[0], other) for each in used for other in each
            ),
            "play receives the moments of earlier iterations": _same(
                moments[:-1], [each[0] for each in used]
            ),
            "returns the moments of all states": _same(moments[-1], observed["result"][1:]),
        }
        facts = {SEARCH: search, MOMENTS: normalising, ALL: search | normalising}
        return facts[arguments["judged"]]

    def notice(self, runs: Runs) -> Iterator[str]:
        # The largest run has enough draws to show their law, and several of everything.
        arguments, observed = max(runs, key=lambda run: run[0]["theta"].size * run[0]["iterations"])
        iterations, wanted = arguments["iterations"], 2 * arguments["directions"]
        episodes, updates = observed["episodes"], observed["updates"]
        if not observed["drew"] and updates:
            yield (
                "randomness that is not from rng: Draw from the `rng` that you are given, not from "
                "`np.random`, so that a run can be repeated."
            )
        if len(updates) != iterations:
            yield (
                f"not one update an iteration: It called `update` {len(updates)} times in "
                f"{iterations} iterations of {wanted // 2} directions."
            )
        elif len(episodes) != wanted * iterations:
            kind = "extra episodes" if len(episodes) > wanted * iterations else "missing episodes"
            yield (
                f"{kind}: It played {len(episodes)} where {wanted * iterations} are needed. Play "
                "each direction once on each side, and nothing else."
            )
        else:
            rounds = [episodes[j * wanted : (j + 1) * wanted] for j in range(iterations)]
            yield from _search_mistakes(arguments, rounds, updates, observed["result"][0])
            yield from _moment_mistakes(rounds, observed["result"][1:])


def _search_mistakes(
    arguments: Arguments, rounds: list[list[dict]], updates: list[dict], final: Any
) -> Iterator[str]:
    noise, count = arguments["noise"], arguments["directions"]
    thetas = [arguments["theta"], *(update["result"] for update in updates)]
    deltas = np.array([update["deltas"] for update in updates])
    update, played = updates[0], rounds[0]
    if np.array_equal(deltas[0], deltas[1]):
        yield "the same directions in every iteration: Draw new ones inside the loop."
    elif np.array_equal(deltas[0, 0], deltas[0, 1]):
        yield "one direction for all: The N directions of an iteration are equal. Draw each anew."
    elif _standard_normal(deltas.ravel() / noise) and not _standard_normal(deltas.ravel()):
        yield "directions scaled by ν: `update` takes the δ themselves. ν belongs only in `play`."
        noise = 1 if _paired(update, played, 1, count) else noise
    elif not _standard_normal(deltas.ravel()):
        yield (
            f"directions that are not standard normal: Their entries have mean {deltas.mean():.1f} "
            f"and standard deviation {deltas.std():.2f}, and reach {np.abs(deltas).max():.1f}."
        )
    if not _same(thetas[0], update["theta"]):
        yield "another θ is updated: The first `update` must get the very θ that you were given."
    elif not all(_paired(u, p, noise, count) for u, p in zip(updates, rounds, strict=True)):
        yield _mismatch(update, played, noise, count)
    if not _same(thetas[1], updates[1]["theta"]):
        if _same(thetas[0], updates[1]["theta"]):
            yield "the update is thrown away: `update` returns the new θ. Keep it."
        else:
            yield "the update is altered: `update` returns the new θ itself, not a step to add."
    elif not _same(thetas[-1], final):
        yield "an old θ is returned: Return the result of the last `update`."


def _mismatch(update: dict, played: list[dict], noise: float, count: int) -> str:
    if _paired(update, played, -noise, count):
        return "the two sides swapped: `update` gets the returns of θ − νδ as its plus side."
    if _paired(update, played, 1, count):
        return "ν left out: You play θ ± δ. The perturbation is `noise` times δ."
    if _same(np.mean([episode["theta"] for episode in played], axis=0), update["theta"]):
        return (
            "the returns do not match their directions: Entry k of each side must come from "
            "θ ± νδₖ, with the current θ and the δₖ that `update` gets."
        )
    return (
        "episodes that are not mirror images: The episodes do not lie in pairs around θ. Play "
        "θ + νδ and θ − νδ, with the same δ."
    )


def _moment_mistakes(rounds: list[list[dict]], final: list[Any]) -> Iterator[str]:
    def moments(episodes: list[dict]) -> list[np.ndarray]:
        states = np.concatenate([episode["states"] for episode in episodes])
        return [states.mean(axis=0), states.var(axis=0)]

    used = [[[episode["mean"], episode["var"]] for episode in played] for played in rounds]
    everything, d = [episode for played in rounds for episode in played], len(used[0][0][0])
    if not _same([np.zeros(d), np.ones(d)], used[0][0]):
        yield "the wrong first moments: Start with a mean of 0 and a variance of 1."
    if not all(_same(each[0], other) for each in used for other in each):
        yield (
            "the moments change within an iteration: Then R⁺ and R⁻ differ by more than their "
            "direction. Keep the moments fixed until all 2N episodes are played."
        )
    elif _same(used[0][0], used[1][0]):
        yield (
            "the moments never reach `play`: Every iteration plays with the first mean and "
            "variance."
        )
    elif _same([moments(rounds[0])[0], np.sqrt(moments(rounds[0])[1])], used[1][0]):
        yield "the standard deviation for the variance: `play` takes the variance itself."
    if _same(moments(everything), final):
        return
    if _same(used[0][0], final):
        yield "the moments are never updated: Keep what `update_moments` returns."
    elif _same(moments(rounds[-1]), final):
        yield "the moments restart in each iteration: Carry the count on, so that all states count."
    elif _same(moments([e for j in range(len(rounds)) for r in rounds[: j + 1] for e in r]), final):
        yield "old states added again: Each iteration adds only its own states to the moments."
    elif _same(moments(everything)[0], final[0]):
        yield "the variance is altered: Return the one that `update_moments` gives, as it is."
    elif not _same(moments(rounds[0]), used[1][0]) and not _same(used[0][0], used[1][0]):
        yield (
            "the moments do not cover all the states: Add those of each of the 2N episodes, from "
            "both sides, exactly once and just as `play` returns them."
        )


def _standard_normal(draws: np.ndarray) -> bool:
    """Judged only on many draws. A right answer fails less than once in a billion times."""
    if len(draws) < MANY_DRAWS:
        return True
    error = 7 / np.sqrt(len(draws))
    tail = np.abs(draws).max() > 1.75  # Uniform and ±1 draws of variance 1 stay below this.
    return bool(abs(draws.mean()) < error and abs(draws.std() - 1) < error and tail)


def _paired(update: dict[str, Any], played: list[dict], noise: float, directions: int) -> bool:
    """Whether each return comes from an episode on its own side of its own direction."""
    returns = np.array([episode["return"] for episode in played])
    given = np.concatenate([update["plus"], update["minus"]])
    if len(given) != 2 * directions or not _same(returns, np.sort(given)):
        return False
    thetas = [played[np.abs(returns - value).argmin()]["theta"] for value in given]
    offsets = noise * np.concatenate([update["deltas"], -update["deltas"]])
    return _same(update["theta"] + offsets, thetas)
