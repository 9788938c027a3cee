"""What the checks say of wrong answers that were written without sight of the catalogue.

`python -m benchmarks.mistakes` prints each message beside the labelled causes, and then the
verdicts that were given when the answers were first run. The answers, causes and verdicts are
the work of language models.
"""

import json
from collections import Counter
from pathlib import Path

from autograder.definitions import load_answer
from rlutils.checks.explaining import diagnosis
from rlutils.checks.judging import judge_here
from rlutils.checks.recordings import load_recording

ANSWERS = Path(__file__).with_name("unseen_answers.json")
VERDICTS = "true cause", "no cause", "false cause", "full marks"


def main() -> None:
    answers = json.loads(ANSWERS.read_text(encoding="utf-8"))
    for number, answer in enumerate(answers, 1):
        name, first_run = answer["exercise"], answer["measured"]
        verdict = judge_here(load_recording(name), load_answer(name, [answer["code"]]))
        message = "Correct." if verdict.passed else diagnosis(verdict)
        print(f"{number}. {name}", *(f"  cause: {cause}" for cause in answer["causes"]), sep="\n")
        print(f"  says: {message}")
        earlier = "" if message == first_run["message"] else f", for: {first_run['message']}"
        print(f"  verdict: {first_run['verdict']}{earlier}\n")
    print("| method | mistakes |", " | ".join(VERDICTS), "|\n|---|---|--:|--:|--:|--:|")
    for method in ("measured", "whole mistakes only"):
        for label, several in (("one", False), ("several", True)):
            chosen = [each for each in answers if (len(each["causes"]) > 1) == several]
            counts = Counter(each[method]["verdict"] for each in chosen)
            print(f"| {method} | {label} |", " | ".join(str(counts[v]) for v in VERDICTS), "|")


if __name__ == "__main__":
    main()
