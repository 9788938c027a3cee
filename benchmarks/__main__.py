"""Run all benchmarks, or those named, and print Markdown tables: `python -m benchmarks [NAME]`."""

import importlib
import os
import subprocess
import sys

NAMES = (
    "rollouts",
    "reinforce",
    "ars",
    "ppo",
    "notebooks",
    "commands",
    "grading",
    "torch_grading",
    "scale",
    "marking",
    "cluster",
    "copies",
    "site",
)


def main(chosen: list[str]) -> None:
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
    if len(chosen) != 1:
        # A process for each, so that none inherits another's threads or warm caches.
        codes = [subprocess.call([sys.executable, "-m", "benchmarks", n]) for n in chosen or NAMES]
        sys.exit(max(codes))
    os.environ["RLCOURSE_QUIET"] = "1"
    print(f"\n## {chosen[0]}\n\n| work | ours | beside | target |\n|---|---|---|---|", flush=True)
    for row in importlib.import_module(f"benchmarks.{chosen[0]}").measure():
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
