"""Moodle's team submissions, whose folders have a group's name and number, not a student's."""

from collections.abc import Collection

from pgmlab.transports.lms.download import Download
from pgmlab.transports.lms.group_list import listed_groups
from pgmlab.transports.lms.roster import Entry
from pgmlab.transports.lms.table import Table
from pgmlab.words import name_key, words


def name_after_members(
    download: Download, table: Table, found: list[Entry], collected: Collection[str]
) -> dict[str, list[Entry]]:
    """File each team's bundle under one member: the same one as before, if there was one.

    Returns the worksheet's groups, or none if the download is not by teams.
    """
    if download.platform != "moodle" or table.column("group") is None:
        return {}
    people = {(name_key(entry.person.name), entry.number) for entry in found}
    bundles = [b for b in download.bundles if (name_key(b.name), b.number) not in people]
    teams = listed_groups(table, [entry for entry in found if entry.person.id]) if bundles else {}
    is_by_teams = False
    for bundle in bundles:
        # Moodle drops some punctuation from a folder's name, so two groups may look alike.
        alike = [team for name, team in teams.items() if _plain(name) == _plain(bundle.name)]
        if len(alike) == 1:
            member = min(alike[0], key=lambda entry: (entry.number not in collected, entry.number))
            bundle.name, bundle.number = member.person.name, member.number
            is_by_teams = True
    return teams if is_by_teams else {}


def _plain(name: str) -> str:
    return "".join(words(name))
