"""Commands for those who change the course."""

import os
from contextlib import suppress
from pathlib import Path

import click

from rlcourse._teaching import open_in_browser


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--rerun", is_flag=True, help="Execute solutions even if their code is unchanged.")
@click.option("--check", is_flag=True, help="Change nothing; fail if a file is out of date.")
def build(notebooks: tuple[str, ...], rerun: bool, check: bool) -> None:
    """Regenerate everything that derives from the masters."""
    from autograder.building import build as building

    if not check:
        for path in building.build(notebooks, rerun=rerun):
            click.echo(f"{'wrote' if path.exists() else 'removed'} {os.path.relpath(path)}")
    elif paths := building.drifted(notebooks):
        listing = "\n".join(map(os.path.relpath, paths))
        raise click.ClickException(f"Run `rlcourse build`. These are out of date:\n{listing}")
    click.echo("Everything is up to date.")


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--exercise", "only", multiple=True, help="Only this exercise. May be repeated.")
@click.option("--secrets", default=5, type=click.IntRange(1), help="Course secrets to try.")
@click.option("--mutant-secrets", default=3, type=click.IntRange(1), help="The same for mutants.")
def prove(
    notebooks: tuple[str, ...], only: tuple[str, ...], secrets: int, mutant_secrets: int
) -> None:
    """Test the checks on right answers, known mistakes and mutants."""
    from autograder.paths import notebook_names
    from autograder.proving import proof as proving
    from autograder.specification import specifications

    names = notebook_names(notebooks)
    exercises = [exercise for name in names for exercise in specifications(name).values()]
    if unknown := set(only) - {exercise.name for exercise in exercises}:
        raise click.ClickException(f"There is no exercise {', '.join(sorted(unknown))}.")
    if not exercises:
        raise click.ClickException("These notebooks have no exercise to prove.")
    rows, faults = [], 0
    template = "{:<28}{:>10}{:>10}{:>10}{:>12}"
    click.echo(template.format("exercise", "variants", "mistakes", "mutants", "equivalent"))
    for exercise in (each for each in exercises if not only or each.name in only):
        proof = proving.prove(exercise, range(secrets), range(mutant_secrets))
        counts = len(exercise.variants), len(exercise.mistakes), proof.mutants, proof.equivalent
        rows.append(counts)
        click.echo(template.format(exercise.name, *counts))
        for fault in proof.faults:
            click.echo(f"    {fault}")
        faults += len(proof.faults)
    totals = [sum(column) for column in zip(*rows, strict=True)]
    click.echo(template.format(f"all {len(rows)}", *totals))
    if faults:
        raise click.ClickException(f"Faults found: {faults}.")


@click.command()
@click.option("--out", default="site", type=click.Path(file_okay=False, path_type=Path))
@click.option("--serve", is_flag=True, help="Then open it, so that it can check answers.")
@click.option("--port", default=8642, type=click.IntRange(0, 65535), help="For --serve.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def site(out: Path, serve: bool, port: int, no_browser: bool) -> None:
    """Build the course as a static site, on which readers can check their answers."""
    from autograder.building.site.building import build_site
    from autograder.building.site.serving import SiteServer

    if not serve:
        build_site(out, click.echo)
        click.echo(f"Open {out / 'index.html'} to read. To check answers there too, add --serve.")
        return
    with SiteServer(out, port) as server, suppress(KeyboardInterrupt):
        build_site(out, click.echo)
        click.echo(f"The site is at {server.address} until you press Ctrl+C.")
        if not no_browser:
            open_in_browser(server.address)
        server.serve_forever()
