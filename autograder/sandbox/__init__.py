"""Confinement for student code on Linux. See docs/confinement.md."""
