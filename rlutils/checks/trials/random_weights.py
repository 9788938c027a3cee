"""For answers that draw a layer's weights: any order of draws passes, only the law counts."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rlutils.checks.trials import Answer, Arguments, Rejected, Runs, Trial

_NO_FACTOR = "no factor 2: The variance has 1 where it needs 2. The ReLU removes half the signal."
_OUTPUTS = "scaled by the outputs: The variance follows `outputs`. Each unit adds up its inputs."
_ROOT = (
    "the square root missing or misplaced: The variance is {}. NumPy scales a normal by σ, not σ²."
)
_BOTH_SIDES = "scaled by both sizes: The variance follows `inputs + outputs`, as in Glorot's rule."
# Variances that people end up with, from (outputs, inputs), and what each one shows.
_VARIANCES: list[tuple[Callable[[int, int], float], list[str]]] = [
    (lambda m, n: 2 / n, []),
    (lambda m, n: 1 / n, [_NO_FACTOR]),
    (lambda m, n: 2 / m, [_OUTPUTS]),
    (lambda m, n: 1 / m, [_OUTPUTS, _NO_FACTOR]),
    (lambda m, n: 2 / (m + n), [_BOTH_SIDES]),
    (lambda m, n: 1 / (m + n), [_BOTH_SIDES, _NO_FACTOR]),
    (lambda m, n: 4 / (m + n), [_BOTH_SIDES]),
    (lambda m, n: 2 / (m * n), ["scaled by all the weights: The variance follows their number."]),
    (lambda m, n: 4 / n**2, [_ROOT.format("(2 / inputs)²")]),
    (lambda m, n: 2 / n**2, [_ROOT.format("2 / inputs²")]),
    (lambda m, n: 4 / n, [_ROOT.format("4 / inputs, so the 2 is outside the root")]),
    (lambda m, n: (2 / n) ** 0.5, [_ROOT.format("√(2 / inputs)")]),
    (lambda m, n: 1 / n**2, [_ROOT.format("1 / inputs²"), _NO_FACTOR]),
    (lambda m, n: 4 / m**2, [_ROOT.format("(2 / outputs)²"), _OUTPUTS]),
    (lambda m, n: n / 2, ["the scale inverted: The variance is inputs / 2, not 2 / inputs."]),
]


class RandomWeights(Trial):
    """Cases hold 10,000 weights or more, so each margin is at least eight standard errors."""

    explanation = (
        "Your function gets `outputs`, `inputs` and a generator made from `seed`. "
        "The check looks at the statistics of the weights, not at single values."
    )

    def call(self, answer: Answer, arguments: Arguments) -> Any:
        outputs, inputs, seed = arguments.values()
        weights, repeat, other = (
            answer(outputs, inputs, np.random.default_rng(each)) for each in (seed, seed, seed + 1)
        )
        if weights is None:
            raise Rejected("It returned None. Does it end with a `return`?")
        return [weights, np.ravel(repeat)[:20], np.ravel(other)[:20]]

    def measure(self, arguments: Arguments, observed: Any) -> Any:
        weights, repeat, other = (np.asarray(each, dtype=float) for each in observed)
        flat = weights.ravel()
        return {
            "shape": str(weights.shape),
            "mean is 0": abs(flat.mean()) < 0.1 * flat.std(),
            "variance": _in_words(flat.var() * arguments["inputs"] / 2),
            "bell-shaped": abs(_kurtosis(flat) - 3) < 0.7,
            "each weight is its own draw": len(np.unique(flat)) > 0.9 * flat.size,
            "the same seed gives the same weights": np.array_equal(flat[:20], repeat),
            "another seed gives other weights": not np.array_equal(flat[:20], other),
        }

    def notice(self, runs: Runs) -> Iterator[str]:
        sizes = [(arguments["outputs"], arguments["inputs"]) for arguments, _ in runs]
        layers = [np.asarray(observed[0], dtype=float) for _, observed in runs]
        if all(layer.shape == size[::-1] for layer, size in zip(layers, sizes, strict=True)):
            yield "transposed: Each output unit has one row of weights."
        if any(layer.size != m * n for layer, (m, n) in zip(layers, sizes, strict=True)):
            return
        (_, (_, repeat, other)), flat = runs[0], layers[0].ravel()
        if len(np.unique(flat)) < 0.9 * flat.size:
            yield "repeated weights: Many weights are equal. Each needs a normal draw of its own."
            return
        if not np.array_equal(flat[:20], repeat):
            yield (
                "randomness that is not from rng: The same seed gave other weights. Draw from "
                "`rng`, not from `np.random`, so that a seed can repeat an experiment."
            )
        elif np.array_equal(flat[:20], other):
            yield "a fixed seed: Another `rng` gave the same weights. Draw from the one you get."
        oddities = list(_oddities(flat))
        yield from oddities
        yield from _read_variances([layer.var() for layer in layers], sizes, normal=not oddities)


def _kurtosis(draws: np.ndarray) -> float:
    """3 for a normal distribution, and 1.8 for a uniform one."""
    return np.mean((draws - draws.mean()) ** 4) / draws.var() ** 2


def _oddities(draws: np.ndarray) -> Iterator[str]:
    reach = np.abs(draws - draws.mean()).max() / draws.std()
    if abs(_kurtosis(draws) - 1.8) < 0.1:
        low, high = draws.min(), draws.max()
        yield (
            f"uniform draws: The weights lie evenly from {low:.2g} to {high:.2g}. Draw normal ones."
        )
    elif reach < 3:
        yield (
            f"the tails cut off: No weight lies over {reach:.1f} standard deviations out, as in a "
            "truncated or clipped normal. That also lowers the variance."
        )
    elif abs(draws.mean()) > 0.1 * draws.std():
        yield f"a mean that is not 0: The weights are centred on {draws.mean():.2g}."


def _read_variances(variances: list[float], sizes: list[tuple], normal: bool) -> Iterator[str]:
    for formula, causes in _VARIANCES:
        if np.allclose(variances, [formula(*size) for size in sizes], rtol=0.07, atol=0):
            yield from causes
            return
    ratios = np.array(variances) * [inputs / 2 for _, inputs in sizes]
    if np.allclose(variances, np.mean(variances), rtol=0.07, atol=0):
        yield f"no scaling by the inputs: The variance is {np.mean(variances):.2g} for every layer."
    elif normal and np.allclose(ratios, ratios.mean(), rtol=0.07, atol=0):
        yield f"the wrong variance: It is {ratios.mean():.2g} times 2 / inputs."
    elif normal:
        power = np.polyfit(np.log([inputs for _, inputs in sizes]), np.log(variances), 1)[0]
        yield (
            f"the wrong variance: With {sizes[0][1]} inputs it is {variances[0]:.2g}, not "
            f"{2 / sizes[0][1]:.2g}. It goes roughly as `inputs` to the power {power:.1f}, not −1."
        )


def _in_words(ratio: float) -> str:
    if abs(ratio - 1) < 0.13:
        return "as asked"
    if abs(ratio - 0.5) < 0.065:
        return "half of what is asked"
    return "too small" if ratio < 1 else "too large"
