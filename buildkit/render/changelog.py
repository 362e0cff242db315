"""debian/changelog: the user's file, which we only start and prepend to."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime, parsedate_to_datetime
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.model.project import Project
from buildkit.render import escape

PATH = "debian/changelog"
USUAL_OPTIONS = "urgency=medium"
HEADER = re.compile(r"(\S+) \(([^() \t]+)\)\s+([^;]+);\s*(.*)")
# What dpkg passes over, and what it takes for the end of the entries.
_REMARK = re.compile(r"#|/\*.*\*/|\$\w+:.*\$")
_END = re.compile(r"Old Changelog:|(;;\s*)?Local variables:|vim:", re.IGNORECASE)
TRAILER = re.compile(r" -- (.*<.*>)\s+(\S.*)")


class Entry(NamedTuple):
    source: str
    version: str
    distribution: str
    changes: tuple[str, ...]
    author: str
    date: datetime
    options: str = USUAL_OPTIONS
    body: tuple[str, ...] = ()  # the changes as they were written, with remarks and blank lines

    def __str__(self) -> str:
        changes = "\n".join(self.changes)
        return (
            f"{self.source} ({self.version}) {self.distribution}; {self.options}\n\n{changes}\n\n"
            f" -- {escape.deb822_contact(self.author)}  {format_datetime(self.date)}\n"
        )


def parse(text: str) -> list[Entry]:
    """Newest first."""
    entries: list[Entry] = []
    header, body = None, list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or _REMARK.match(line) or (header and line.startswith(("  ", "\t"))):
            body.append(line.rstrip())
        elif not header and entries and _END.match(line):
            break
        elif not header and (header := HEADER.match(line)):
            body = []
        elif (
            header
            and (trailer := TRAILER.fullmatch(line))
            # dpkg only warns of an old entry's bad date, so the history goes on.
            and (date := parse_date(trailer[2]) or (entries[-1].date if entries else None))
        ):
            source, version, distribution, options = header.groups()
            changes = tuple(one for one in body if one.startswith(("  ", "\t")))
            written = tuple("\n".join(body).strip("\n").splitlines())
            author = trailer[1]
            entries.append(
                Entry(source, version, distribution, changes, author, date, options, written)
            )
            header = None
        else:
            wanted = "an indented change or ' -- Name <user@host>  date'"
            wanted = wanted if header else "'name (version) distribution; urgency=medium'"
            hint = "mend it; below a line 'Old Changelog:', any text may follow" if entries else ""
            raise UsageError(f"{PATH}:{number}: expected {wanted}", hint, line)
    if header:
        raise UsageError(f"{PATH}: the entry {header[2]} has no ' -- Name <user@host>  date' line")
    return entries


def parse_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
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


def earlier_versions(text: str) -> Iterator[str]:
    """Those below the first entry, back to the last that somebody wrote."""
    for entry in parse(text)[1:]:
        yield entry.version
        if not all(map(is_placeholder, entry.changes)):
            return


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
