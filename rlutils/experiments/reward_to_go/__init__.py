"""The experiments of notebook 5. They call the student's functions and return numbers."""

from rlutils.experiments.reward_to_go.batches import for_each_episode, for_the_batch
from rlutils.experiments.reward_to_go.estimators import (
    compare_baselines,
    estimation_challenge,
    horizon_sweep,
    state_baseline,
)
from rlutils.experiments.reward_to_go.learning import race, spring_the_trap, woodcutting_days
from rlutils.experiments.reward_to_go.returns import circle_or_end, credit_terms, echoes

__all__ = [
    "circle_or_end",
    "compare_baselines",
    "credit_terms",
    "echoes",
    "estimation_challenge",
    "for_each_episode",
    "for_the_batch",
    "horizon_sweep",
    "race",
    "spring_the_trap",
    "state_baseline",
    "woodcutting_days",
]
