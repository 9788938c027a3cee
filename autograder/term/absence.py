"""Tell somebody who handed in nothing from somebody whose work may lie under another id."""

from collections import defaultdict

from autograder.term.term import Member, Term


class Absences:
    def __init__(self, term: Term) -> None:
        self.lookalikes: dict[Member, list[Member]] = {}
        """Those of one name, who are not known to be one person or two."""
        for person, others in term.people.lookalikes().items():
            member, found = term.member_of(person), list(filter(None, map(term.member_of, others)))
            if member and found:
                self.lookalikes[member] = found
        self.anonymous = [member for member in term.members.values() if _is_anonymous(member)]
        self._blind_sources: dict[str, set[int]] = defaultdict(set)
        for member in self.anonymous:
            for notebook in filter(member.counting, member.decisions):
                self._blind_sources[notebook] |= member.person.sources

    def may_have_handed_in(self, member: Member, notebook: str) -> bool:
        if any(other.counting(notebook) for other in self.lookalikes.get(member, ())):
            return True
        blind = self._blind_sources.get(notebook, set())
        # Whoever is on the worksheet of a blind assignment has been looked for in it.
        return (bool(blind) or _is_anonymous(member)) and blind.isdisjoint(member.person.sources)


def _is_anonymous(member: Member) -> bool:
    accounts = member.person.accounts.values()
    return all(
        not (each.name or each.email or each.login or each.number)
        and (each.id.startswith("anon_") or each.lms_user_id.isdigit())
        for each in accounts
    )
