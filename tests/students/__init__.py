from pathlib import Path

VERSION_1 = Path(__file__).with_name("version-1.0.ipynb")
"""Notebook 4 as version 1.0 handed it out, with all but its last exercise answered."""
