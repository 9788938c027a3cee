"""What `run.py` does before anything is installed, so with the standard library alone."""
