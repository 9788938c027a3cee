"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

__version__ = "3.1.0"
