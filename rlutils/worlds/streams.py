"""Random numbers for kernels: draw number `index` of the stream `key` is a hash of the two.

A stream has no state, so an episode is the same on any thread, in any batch, and when replayed.
The hash is SplitMix64's. An episode's world draws from its key, and its policy from `~key`.
"""

import math

import numpy as np

from rlutils.worlds.compiling import inlined, kernel, short_loops


@inlined
def _bits(key: int, index: int) -> np.uint64:
    z = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def _subkey(key: int, index: int) -> np.int64:
    return np.int64(_bits(key, index) >> np.uint64(1))


@inlined
def following_key(key: int) -> np.int64:
    """The key of the episode that follows in the same environment. No draw has a negative index."""
    return _subkey(key, -2)


@inlined
def uniform(key: int, index: int) -> float:
    """A draw from [0, 1)."""
    return float(np.int64(_bits(key, index) >> np.uint64(11))) * 2.0**-53


@inlined
def normal(key: int, index: int) -> float:
    """A standard normal draw, by the Box–Muller transform."""
    pair = _subkey(key, index)
    radius = math.sqrt(-2 * math.log(1 - uniform(pair, 0)))
    return radius * math.cos(2 * math.pi * uniform(pair, 1))


@kernel
def fill_keys(seeds: np.ndarray, keys: np.ndarray) -> None:
    """Give each (policy, episode) a non-negative key, from one seed each or one for all."""
    short_loops()
    for policy in range(keys.shape[0]):
        key = _subkey(seeds[0], policy) if len(seeds) == 1 else _subkey(seeds[policy], 0)
        for episode in range(keys.shape[1]):
            keys[policy, episode] = _subkey(key, episode)
