"""Bring a student's notebooks to the course's current text, and keep all that is theirs."""
