"""The path through the course, for the front page and the sidebar."""

from collections.abc import Mapping, Sequence

from autograder.building.masters import Listing, listing_of


def with_path(template: str, notebooks: Sequence[str]) -> str:
    """Fill in {core} and {electives}."""
    listings = {name: listing_of(name) for name in notebooks}
    core = {name: each for name, each in listings.items() if each.elective_after is None}
    electives = {name: each for name, each in listings.items() if name not in core}
    with_core = template.replace("{core}", _part("Core", core))
    return with_core.replace("{electives}", _part("Electives", electives))


def _part(caption: str, listings: Mapping[str, Listing]) -> str:
    """A list of notebooks, and its part of the sidebar."""
    entries = [_entry(name, listing) for name, listing in listings.items()]
    sidebar = ["```{toctree}", f":caption: {caption}", ":hidden:", "", *listings, "```"]
    return "\n".join([*entries, "", *sidebar])


def _entry(name: str, listing: Listing) -> str:
    after = "" if listing.elective_after is None else f" *After {listing.elective_after}.*"
    return f"- **[]({name}.ipynb)**<br>{listing.summary}{after}"
