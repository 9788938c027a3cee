"""Notebook 11's experiments: autodiff against exact gradients, and the student's loop at work."""

from rlutils.experiments.autodiff.cartpole import (
    CartPole,
    cartpole_runs,
    challenge_score,
    first_episode,
    gymnasium_scores,
    optimiser_sweep,
)
from rlutils.experiments.autodiff.derivatives import (
    against_exact_gradient,
    entropy_curve,
    every_trip,
    trips_by_hand,
)
from rlutils.experiments.autodiff.gaussian import motor
from rlutils.experiments.autodiff.tabular import corridor, moving_shoals

__all__ = [
    "CartPole",
    "against_exact_gradient",
    "cartpole_runs",
    "challenge_score",
    "corridor",
    "entropy_curve",
    "every_trip",
    "first_episode",
    "gymnasium_scores",
    "motor",
    "moving_shoals",
    "optimiser_sweep",
    "trips_by_hand",
]
