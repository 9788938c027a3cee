"""Pieces that several exercises have in common, with the slips that people make in them."""

from typing import Any

import numpy as np

from autograder.slips import Slips
from autograder.specification import Array

EXTREME_LOGITS = (
    "extreme logits are mishandled: It is right on small logits, but not on those near ±1000. "
    "Subtract each row's largest before the exponential, with no clipping and no added constant."
)
ZERO_PROBABILITY = (
    "a probability of 0 is mishandled: It is right while all probabilities are positive. The "
    "formula needs no division by them, and no logarithm."
)
OVER_BUDGET = (
    "too many evaluations: The result is right, but it breaks the budget. Keep each score that "
    "you need again, and ask for none that you do not use."
)


def row_softmax(slip: Slips, logits: Array) -> Array:
    """Along the last axis.

    no shift: The exponential overflows or vanishes for logits near ±1000. Subtracting a row's
        largest logit changes no probability.
    one shift for all rows: A row far below the overall maximum becomes 0/0. Each row needs its own
        shift.
    one sum for the whole array: All the entries together sum to 1. Each row should.
    """
    shift = slip.choose(
        logits.max(axis=-1, keepdims=True),
        ("no shift", 0),
        ("one shift for all rows", logits.max()),
    )
    weights = np.exp(logits - shift)
    if slip("one sum for the whole array"):
        return weights / weights.sum()
    return weights / weights.sum(axis=-1, keepdims=True)


def logit_score(slip: Slips, probs: Array, action: Any) -> Array:
    """The gradient of log π(action) by the logits, for one state or for rows of them.

    only the chosen action's row: The other actions' logits are in the softmax's denominator, so
        their rows are not zero.
    the probabilities missing from the score: This is the gradient of the chosen logit alone. The
        softmax's denominator subtracts π.
    the chosen row lacks its −π: The chosen action's logit is in the denominator too, so its row has
        both terms.
    the chosen probability in every row: Row b subtracts the probability of its own action, b.
    the 1 for the chosen action is missing: Every row is −π. The chosen one must rise.
    1 − π in every row: Only the chosen action has the 1. The others have −π alone.
    the other rows have the wrong sign: The actions that were not chosen must fall.
    """
    chosen = np.eye(probs.shape[-1])[action]
    own = (chosen * probs).sum(axis=-1, keepdims=True)
    return slip.choose(
        chosen - probs,
        ("only the chosen action's row", chosen * (1 - probs)),
        ("the probabilities missing from the score", chosen),
        ("the chosen row lacks its −π", np.where(chosen, 1, -probs)),
        ("the chosen probability in every row", chosen - own),
        ("the 1 for the chosen action is missing", -probs),
        ("1 − π in every row", 1 - probs),
        ("the other rows have the wrong sign", np.abs(chosen - probs)),
    )


def discounted_terms(slip: Slips, rewards: Array, gamma: float) -> Array:
    """γᵗ·r_t, for each step.

    no discount: The reward of step t has the weight γᵗ.
    first reward discounted: Steps count from t = 0, so the first reward has weight 1.
    discounted backwards: Your last reward has the largest weight, and it is the first that should.
        A running total that is multiplied by γ must start at the end.
    one γ in place of γᵗ: The discount compounds: one factor for each step.
    γ times t: The weight is γ to the power t.
    γ to the power of the reward: The exponent is the step t, not the reward.
    discounted twice: Your weights are γ²ᵗ. Each step brings one factor γ.
    one discount for all steps: Every reward has the weight γᵀ. That of step t is γᵗ.
    """
    t = np.arange(len(rewards))
    weights = slip.choose(
        gamma**t,
        ("no discount", 1.0),
        ("first reward discounted", gamma ** (t + 1)),
        ("discounted backwards", gamma ** t[::-1]),
        ("discounted backwards", gamma ** (t[::-1] + 1)),
        ("one γ in place of γᵗ", gamma),
        ("one γ in place of γᵗ", gamma ** t.clip(0, 1)),
        ("γ times t", gamma * t),
        ("γ to the power of the reward", np.float64(gamma) ** rewards),
        ("discounted twice", gamma ** (2 * t)),
        ("one discount for all steps", gamma ** len(t)),
    )
    return weights * rewards


def front_factors(slip: Slips, steps: int, gamma: float) -> Array:
    """The γᵗ that stands in front of G_t.

    γᵗ missing: This is what you get without the γᵗ factor. G_t is discounted from step t, and J
        from step 0.
    γ in place of γᵗ: The slides lose the exponent. The factor is 1 at the first step, γ at the
        second, and so on.
    steps counted from 1: The first step is t = 0, and is not discounted.
    γᵗ counted from the end: It is the first step that has the factor 1, not the last.
    γᵗ applied twice: Step t counts γ²ᵗ times. G_t is discounted from step t on, and then multiplied
        by γᵗ once.
    """
    t = np.arange(steps)
    return slip.choose(
        gamma**t,
        ("γᵗ missing", np.ones(steps)),
        ("γ in place of γᵗ", np.full(steps, gamma)),
        ("steps counted from 1", gamma ** (t + 1)),
        ("γᵗ counted from the end", gamma ** t[::-1]),
        ("γᵗ applied twice", gamma ** (2 * t)),
    )


def unscaled(slip: Slips, returns: Array) -> Array:
    """The returns themselves, which public code often standardises.

    the returns standardised: You subtract their mean and divide by their spread. That is a common
        trick, but it changes the estimate. Use them as they are.
    the mean return subtracted: This exercise has no baseline. Use the returns as they are.
    the returns divided by their spread: Use them as they are, without scaling.
    """
    centred, spread = returns - returns.mean(), returns.std()
    sample_spread = spread * np.sqrt(len(returns) / max(len(returns) - 1, 1))
    return slip.choose(
        returns,
        ("the returns standardised", centred / (spread + 1e-9)),
        ("the returns standardised", centred / spread),
        ("the returns standardised", centred / (sample_spread + 1e-9)),
        ("the mean return subtracted", centred),
        ("the returns divided by their spread", returns / (spread or 1)),
    )


def to_go(rewards: Any, gamma: float) -> Array:
    returns = np.array(rewards, dtype=float)
    for t in reversed(range(len(returns) - 1)):
        returns[t] += gamma * returns[t + 1]
    return returns


def weighted_sum(slip: Slips, weights: Array, rows: Array) -> Array:
    """Σ weights[k]·rows[k], where a row may have any shape.

    weights on the wrong axis: Broadcasting lines the weights up with the last axis, but they belong
        to the first.
    two axes assumed: It works only when each of the weighted terms is a vector. A term may also be
        a number, or have more axes.
    a vector assumed: It fails when each of the weighted terms is a matrix. On three axes, `@` and
        `np.dot` sum over the last but one, and the weights belong to the first.
    the sum is transposed: `.T` reverses all the axes. When each weighted term is a matrix,
        transpose the product back.
    """
    if slip("weights on the wrong axis"):
        return (weights * rows).sum(axis=0)
    if slip("two axes assumed"):
        return (weights[:, None] * rows).sum(axis=0)
    if slip("the sum is transposed"):
        return rows.T @ weights
    if slip("a vector assumed"):
        return weights @ rows
    return np.tensordot(weights, rows, axes=1)


def stepped(slip: Slips, theta: Array, step_size: float, direction: Array) -> Array:
    """θ + α·direction.

    no step size: The step is not multiplied by `step_size`.
    the sign flipped: The step goes downhill. A return is maximised, so add it to θ.
    only the step: Return the new parameters, not the change in them.
    """
    size = slip.choose(step_size, ("no step size", 1))
    if slip("the sign flipped"):
        size = -size
    return size * direction if slip("only the step") else theta + size * direction


def path_returned(slip: Slips, path: Array) -> Array:
    """All the parameters that a loop has visited.

    the start is missing: The path has K + 1 entries, and begins with θ₀.
    the end is missing: The path has K + 1 entries, and ends after the last step.
    only the end: Return the whole path, not just the final parameters.
    every entry is the same array: Updating θ in place also changes the earlier entries of your
        list. Make a new array.
    """
    repeated = np.broadcast_to(path[-1], path.shape)
    return slip.choose(
        path,
        ("the start is missing", path[1:]),
        ("the end is missing", path[:-1]),
        ("only the end", path[-1]),
        ("every entry is the same array", repeated),
        ("every entry is the same array", np.concatenate([path[:1], repeated[1:]])),
    )


def by_feature(slip: Slips, by_logit: Array, features: Array, action: int) -> Array:
    """The chain rule from the logits of a linear policy to θ.

    transposed: Like θ, the result has one row for each action.
    features left out: This is the gradient by the logits. The chain rule carries it on to θ.
    one row alone: The result has a row for every action, not just the chosen one.
    summed over the actions: Each action has a row of θ, and so of the result.
    """
    gradient = np.outer(by_logit, features)
    return slip.choose(
        gradient,
        ("transposed", gradient.T),
        ("features left out", by_logit),
        ("one row alone", gradient[action]),
        ("summed over the actions", gradient.sum(axis=0)),
    )


def gaussian_scores(slip: Slips, gap: Array, log_std: Array) -> tuple[Array, Array]:
    """The derivatives of a Gaussian's log-density by μ and by log σ, from x − μ.

    the variance taken to be σ: `log_std` is the logarithm of σ, so its exponential is not σ².
    `log_std` used as σ: The argument is log σ. Recover σ from it first.
    σ squared twice: You divide by σ⁴. The variance is exp(2·log_std).
    σ in the numerator: You multiply by σ² where you should divide.
    divided by σ, not σ²: The derivative by the mean divides by the variance. One σ standardises x,
        and the chain rule brings another.
    no division by σ²: The derivative by the mean divides by the variance.
    half the derivative by the mean: The 2 from the square cancels the ½.
    twice the derivative by the mean: The 2 from the square cancels the ½.
    the derivative by the mean has the wrong sign: A sample above the mean pulls the mean up.
    derivative by σ: The second result is the derivative by log σ, which is σ times yours.
    derivative by the variance: The second result is the derivative by log σ.
    derivative by the log-variance: That by log σ is twice as large.
    normalising term dropped: The log-density also holds −log σ, and that term has a derivative by
        log σ.
    normalising term differentiated by σ: The derivative of −log σ by log σ is not −1/σ.
    the normalising term has the wrong sign: The derivative of −log σ by log σ is −1.
    the chain rule is missing from the square: By log σ, the first term is (x − μ)²/σ², not /σ³.
    the square keeps its ½: Differentiating 1/σ² brings a 2, which cancels it.
    the distance is not squared: The derivative by log σ holds (x − μ)²/σ².
    the derivative by log σ has the wrong sign: A sample far from the mean widens σ.
    """
    std = slip.choose(
        slip.show("σ", np.exp(log_std)),
        ("the variance taken to be σ", np.exp(log_std / 2)),
        ("`log_std` used as σ", 1.0 * log_std),
        ("σ squared twice", np.exp(2 * log_std)),
        ("σ in the numerator", np.exp(-log_std)),
    )
    z = slip.show("(x − μ)/σ", gap / std)
    d_mean = slip.choose(
        z / std,
        ("divided by σ, not σ²", z),
        ("no division by σ²", gap),
        ("half the derivative by the mean", z / std / 2),
        ("twice the derivative by the mean", 2 * z / std),
    )
    if slip("the derivative by the mean has the wrong sign"):
        d_mean = -d_mean
    d_log_std = slip.choose(
        z**2 - 1,
        ("derivative by σ", (z**2 - 1) / std),
        ("derivative by the variance", (z**2 - 1) / std**2 / 2),
        ("derivative by the log-variance", (z**2 - 1) / 2),
        ("normalising term dropped", z**2),
        ("normalising term differentiated by σ", z**2 - 1 / std),
        ("the normalising term has the wrong sign", z**2 + 1),
        ("the chain rule is missing from the square", z**2 / std - 1),
        ("the square keeps its ½", z**2 / 2 - 1),
        ("the distance is not squared", z - 1),
        ("the distance is not squared", z / std - 1),
    )
    if slip("the derivative by log σ has the wrong sign"):
        d_log_std = -d_log_std
    return d_mean, d_log_std


def returns_to_go(slip: Slips, rewards: Array, gamma: float) -> Array:
    """G_t, for each step.

    the full return at every step: G_t leaves out the rewards from before step t.
    the past in place of the future: Your running total goes forwards. G_t holds the rewards from
        step t on, so start at the last step.
    γ to the power of the reward: The exponent is the number of steps after t.
    no discount within G_t: A reward that comes j steps after t has the weight γʲ.
    the running total counted twice: With `+=` it is kept once in full, and once discounted. Assign
        r + γG to it.
    the reward in place of the return: G_t adds up all the rewards from step t to the end.
    the sum restarts at each reward: You reset the running total wherever a reward is not 0. That is
        a trick for Pong, where each point ends a game.
    discounted backwards: Your last reward has weight 1. In G_t, it is the reward of step t that
        has.
    left in reverse order: The last step's return comes first.
    own reward left out: Here r_t is the reward for the action of step t, so G_t starts with it.
    step 0 never reached: A `range` stops before its end value, also when it counts down.
    the last reward left out: G_t runs to the very end of the episode.
    one step ahead only: G_t adds γ times the next return, not the next reward.
    """
    gamma = slip.choose(
        gamma, ("no discount within G_t", 1.0), ("the running total counted twice", 1 + gamma)
    )
    powers, returns = np.float64(gamma) ** np.arange(len(rewards)), to_go(rewards, gamma)
    if slip("the full return at every step"):
        returns = np.full(len(rewards), returns[0])
    elif slip("the past in place of the future"):
        returns = to_go(rewards[::-1], gamma)[::-1]
    elif slip("γ to the power of the reward"):
        returns = to_go(np.float64(gamma) ** rewards * rewards, 1)
    elif slip("the reward in place of the return"):
        returns = 1.0 * rewards
    elif slip("the sum restarts at each reward"):
        for t in reversed(range(len(rewards))):
            returns[t] = rewards[t] or gamma * np.append(returns, 0)[t + 1]
    elif slip("discounted backwards"):
        returns = to_go(powers[::-1] * rewards, 1)
    return slip.choose(
        returns,
        ("left in reverse order", returns[::-1]),
        ("own reward left out", np.append(returns[1:], 0)),
        ("step 0 never reached", np.append(0, returns[1:])),
        ("the last reward left out", returns - powers[::-1] * rewards[-1]),
        ("one step ahead only", rewards + gamma * np.append(rewards[1:], 0)),
    )
