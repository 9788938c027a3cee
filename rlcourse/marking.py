"""The command for marking written answers."""

import contextlib
import getpass
from pathlib import Path

import click

from rlcourse._teaching import (
    FILE,
    chosen_notebooks,
    course_option,
    open_in_browser,
    say,
    trust_option,
)


@click.command()
@course_option
@click.option("--name", help="Who is marking. Default: your login.")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8799, or any that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--share",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the unmarked answers to this .html file, for an assistant.",
)
@click.option("--parts", default=1, type=click.IntRange(1, 100), help="How many shares to make.")
@click.option("--notebook", "notebooks", multiple=True, help="Share only this one's questions.")
@click.option("--question", "questions", multiple=True, help="Share only this question.")
@click.option("--merge", "returned", type=FILE, multiple=True, help="Take in an assistant's marks.")
@click.option("--overrule", is_flag=True, help="Let those replace marks that were given since.")
@trust_option
def mark(
    root: Path,
    name: str | None,
    port: int | None,
    no_browser: bool,
    share: Path | None,
    parts: int,
    notebooks: tuple[str, ...],
    questions: tuple[str, ...],
    returned: tuple[Path, ...],
    overrule: bool,
    trust_submissions: bool,
) -> None:
    """Mark written answers by question, and settle what needs attention."""
    if not share and (notebooks or questions or parts > 1):
        raise click.UsageError("--notebook, --question and --parts go with --share.")
    if returned:
        _merge(root, returned, overrule)
    if share:
        _share(root, chosen_notebooks(notebooks), questions, share, parts)
    if not (returned or share):
        _serve(root, name or getpass.getuser(), port, not no_browser, trust_submissions)


def _serve(root: Path, name: str, port: int | None, opens_browser: bool, trusted: bool) -> None:
    import asyncio

    from autograder.marking.server import MarkingServer

    def announce(address: str) -> None:
        say(f"Mark at {address}")
        say("Marks are saved as you go. Ctrl-C ends this; `rlcourse export` then writes them out.")
        if opens_browser:
            open_in_browser(address)

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(MarkingServer(root, name, trusted).serve(port, announce))


def _share(
    root: Path, notebooks: list[str], questions: tuple[str, ...], out: Path, parts: int
) -> None:
    from autograder.course.books import open_books
    from autograder.course.grading_run import require_current
    from autograder.marking.decks import Decks
    from autograder.marking.shares import write_shares

    with open_books(root) as books:
        require_current(books)
        shares = write_shares(Decks(books), notebooks, questions, out.with_suffix(".html"), parts)
        for path, count in shares:
            say(f"Wrote {path}. Answers: {count}.")
    say("A share holds model answers and rubrics, and no names. It opens in any browser.")


def _merge(root: Path, returned: tuple[Path, ...], overrule: bool) -> None:
    from autograder.course.books import open_books
    from autograder.marking.decks import Decks
    from autograder.marking.shares import merge

    refused = 0
    for path in returned:
        with open_books(root) as books:
            taken, refusals = merge(Decks(books), path, overrule)
        say(f"Changes taken from {path}: {taken} of {taken + len(refusals)}.")
        for refusal in refusals:
            say(f"  {refusal}")
        refused += len(refusals)
    if refused:
        advice = (
            "Merge the file in the page to settle each, or add --overrule to prefer the file's."
        )
        raise click.ClickException(f"Changes not taken: {refused}. {advice}")
