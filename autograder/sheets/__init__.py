"""Read rosters, and write marks for spreadsheets, Moodle and Canvas."""

from autograder.sheets.filling import LmsSheet
from autograder.sheets.pairs import read_pairs
from autograder.sheets.roster import read_roster
from autograder.sheets.totals import export_table
from autograder.sheets.writing import write_csv

__all__ = ["LmsSheet", "export_table", "read_pairs", "read_roster", "write_csv"]
