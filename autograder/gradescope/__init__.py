"""The autograder that runs on Gradescope. See docs/gradescope.md."""
