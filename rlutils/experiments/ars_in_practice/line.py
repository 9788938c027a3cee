"""A surrogate in one dimension, where all that it believes can be drawn."""

from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.design import problems
from rlutils.design.problems import VALLEYS, valley_height
from rlutils.design.search import Surrogate

EVALUATIONS = 14


class Belief(NamedTuple):
    x: np.ndarray
    truth: np.ndarray
    seen: np.ndarray  # indices into x
    mean: np.ndarray
    std: np.ndarray
    improvement: np.ndarray


def one_dimension(expected_improvement: Answer) -> dict[int, Belief]:
    """Search the line through the lowest valley, from four evaluations that miss it."""
    x = np.linspace(0, 1, 201)
    line = np.column_stack([x, np.full_like(x, problems.LOWEST_POINT[1] / problems.SIDE)])
    truth, seen, beliefs = valley_height(line), np.array([20, 80, 95, 190]), {}
    cautious = VALLEYS._replace(prior_std=np.ptp)
    while len(seen) <= EVALUATIONS:
        surrogate = Surrogate(cautious, line[seen], truth[seen], expected_improvement)
        mean, std = surrogate.process.predict(line)
        improvement = surrogate.promise(line)
        beliefs[len(seen)] = Belief(problems.SIDE * x, truth, seen, mean, std, improvement)
        seen = np.append(seen, improvement.argmax())
    return beliefs


def lowest_on_the_line(expected_improvement: Answer) -> dict[str, float]:
    """The lowest cost after the last evaluation, by what chooses the next design."""
    rules = {"highest EI": expected_improvement, "lowest μ": lambda mean, std, best: -mean}
    ends = {name: one_dimension(rule)[EVALUATIONS] for name, rule in rules.items()}
    return {name: end.truth[end.seen].min() for name, end in ends.items()}
