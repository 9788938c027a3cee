"""Run while an image is built, so that its containers find the jail ready."""

from autograder.sandbox.mirror import mirror_of, seal
from autograder.sandbox.readable import readable_paths

if __name__ == "__main__":
    seal(root := mirror_of(readable_paths(())))
    print(f"Without Landlock, student code will run in {root}.")
