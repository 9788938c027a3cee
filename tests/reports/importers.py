"""Who would get each file of a zip, by the rules in each LMS's source. These are no real LMS."""

import re
import zipfile
from collections import defaultdict


def files_in(path):
    with zipfile.ZipFile(path) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name).decode() for name in archive.namelist()}


def moodle(path, participants):
    """`participants` maps the assignment's numbers to people."""
    received = defaultdict(list)
    for name, page in files_in(path).items():
        if name.rpartition("/")[2].startswith((".", "~")):
            continue
        for parts in (step.split("_", 4) for step in name.split("/")):
            is_plugin = parts[2:4] == ["assignsubmission", "file"]
            if is_plugin and parts[1].isdigit() and int(parts[1]) in participants:
                received[participants[int(parts[1])]].append(page)
                break
    return dict(received)


def moodle_by_group(path, groups):
    """Newer Moodles in a group assignment. `groups` maps their numbers to their members."""
    received = moodle(path, {number: tuple(members) for number, members in groups.items()})
    return {person: pages for members, pages in received.items() for person in members}


def canvas(path, submissions, groups=()):
    """`submissions` maps a user's id, or anonymous id, to the person and the ids of their files."""
    received = defaultdict(list)
    for name, page in files_in(path).items():
        parts = [part for part in name.rpartition("/")[2].split("_") if part != "LATE"]
        ids = parts[1:3] if parts[0] == "anon" else [p for p in parts if re.fullmatch(r"\d+", p)]
        if len(ids) < 2 or parts[-1].startswith("link") or ids[0] not in submissions:
            continue
        person, attachments = submissions[ids[0]]
        if int(ids[1]) in attachments:
            for reader in next((group for group in groups if person in group), [person]):
                received[reader].append(page)
    return dict(received)


def ilias(path, members, teams=()):
    """`members` maps user ids to people. A later file of the same name replaces an earlier one."""
    received = defaultdict(dict)
    for name, page in files_in(path).items():
        top, folder, file = name.split("/")
        assert top.startswith("multi_feedback")
        user = folder.rpartition("_")[2]
        if user.isdigit() and int(user) in members and not file.startswith("."):
            person = members[int(user)]
            for reader in next((team for team in teams if person in team), [person]):
                received[reader][file] = page
    return {person: list(files.values()) for person, files in received.items()}
