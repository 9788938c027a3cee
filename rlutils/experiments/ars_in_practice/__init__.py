"""The experiments of notebook 10, which search for designs with the student's functions."""

from rlutils.design.search import Answers
from rlutils.experiments.ars_in_practice.fronts import (
    best_networks,
    bulging_front,
    hypervolumes,
    random_networks,
    within_limits,
)
from rlutils.experiments.ars_in_practice.line import lowest_on_the_line, one_dimension
from rlutils.experiments.ars_in_practice.searches import (
    compare,
    hidden_valley_score,
    lowest_costs,
    shared_spread,
    snapshots,
)

__all__ = [
    "Answers",
    "best_networks",
    "bulging_front",
    "compare",
    "hidden_valley_score",
    "hypervolumes",
    "lowest_costs",
    "lowest_on_the_line",
    "one_dimension",
    "random_networks",
    "shared_spread",
    "snapshots",
    "within_limits",
]
