"""Turn whatever an instructor downloaded into each student's versions of the notebooks."""

from autograder.intake.collection import collect, read_submitted

__all__ = ["collect", "read_submitted"]
