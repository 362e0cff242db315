"""debian/changelog: the user's file, which we only start and prepend to."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime, parsedate_to_datetime
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.model.project import Project
from buildkit.render import escape

PATH = "debian/changelog"
HEADER = re.compile(r"(\S+) \(([^() \t]+)\)\s+([^;]+);")
TRAILER = re.compile(r" -- (.*<.*>)\s+(\S.*)")


class Entry(NamedTuple):
    source: str
    version: str
    distribution: str
    changes: tuple[str, ...]
    author: str
    date: datetime

    def __str__(self) -> str:
        changes = "\n".join(self.changes)
        return (
            f"{self.source} ({self.version}) {self.distribution}; urgency=medium\n\n{changes}\n\n"
            f" -- {escape.deb822_contact(self.author)}  {format_datetime(self.date)}\n"
        )


def parse(text: str) -> list[Entry]:
    """Newest first. As in dpkg, what cannot be read below the first entry ends the history."""
    entries: list[Entry] = []
    header, changes = None, list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if not header and (header := HEADER.match(line)):
            changes = []
        elif (
            header
            and (trailer := TRAILER.fullmatch(line))
            # dpkg only warns of an old entry's bad date, so the history goes on.
            and (date := parse_date(trailer[2]) or (entries[-1].date if entries else None))
        ):
            source, version, distribution = header.groups()
            entries.append(Entry(source, version, distribution, tuple(changes), trailer[1], date))
            header = None
        elif header and line.startswith(("  ", "\t")):
            changes.append(line.rstrip())
        elif entries:
            break
        else:
            wanted = "an indented change or ' -- Name <user@host>  date'"
            wanted = wanted if header else "'name (version) distribution; urgency=medium'"
            raise UsageError(f"{PATH}:{number}: expected {wanted}", detail=line)
    if header and not entries:
        raise UsageError(f"{PATH}: the first entry has no ' -- Name <user@host>  date' line")
    return entries


def parse_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=timezone.utc)


def updated(project: Project, text: str, first_date: Callable[[], datetime]) -> str:
    """The changelog, with an entry for the config's version on top."""
    entries, version = parse(text), project.version.full
    if entries and (entries[0].source, entries[0].version) == (project.name, version):
        return text
    if entries:
        # Rendering reads no clock, and lintian wants each entry to be newer than the last.
        date = entries[0].date + timedelta(seconds=1)
        change = f"  * Version {project.version.written}."
    else:
        date, change = first_date(), "  * Initial packaging."
    entry = Entry(project.name, version, "UNRELEASED", (change,), project.maintainer, date)
    return f"{entry}\n{text}" if text.strip() else str(entry)


def with_version(text: str, version: str) -> str:
    """The changelog with another version in its first entry, for a staged copy."""
    return re.sub(r"^([^\s#]+) \(.*?\)", rf"\1 ({version})", text, count=1, flags=re.MULTILINE)


def with_distribution(text: str, distribution: str) -> str:
    header = r"^([^\s#]+ \(.*?\))[^;]*"
    return re.sub(header, rf"\1 {distribution}", text, count=1, flags=re.MULTILINE)


def without_first(text: str) -> str:
    """The changelog without its first entry."""
    entry = r"^[^\s#][\s\S]*?^ -- .*\n*"
    return re.sub(entry, "", text, count=1, flags=re.MULTILINE)


def is_placeholder(change: str) -> bool:
    """Whether `updated` wrote this line, for lack of anything to say."""
    return bool(re.fullmatch(r"  \* Version \S+\.", change))
