"""The entries of both changelogs, the faulty ones included."""

import re
from datetime import datetime
from typing import NamedTuple

from buildkit.adopt.legacy.sources import Place, Source
from buildkit.render.changelog import HEADER, TRAILER, parse_date

_RPM_HEADER = re.compile(
    r"\*\s*(?P<date>\w+,?\s+(?P<month>\w+)\s+(?P<day>\d+)\s+(?:[\d:]+\s+\w+\s+)?(?P<year>\d+)|.*)"
    r"\s*(?P<author>[^<]*<[^>]*>|.*?(?=\s+-\s|$))[\s-]*(?P<version>\S*)"
)


class Record(NamedTuple):
    version: str
    author: str
    written_date: str
    date: datetime | None
    changes: list[str]
    place: Place
    date_place: Place


def deb_history(changelog: Source | None) -> list[Record]:
    records, header, changes = [], None, list[str]()
    for number, line in changelog.lines.items() if changelog else ():
        assert changelog
        place = Place(changelog.path, number)
        if found := HEADER.match(line):
            header, changes = (found[2], place), []
        elif header and (trailer := TRAILER.fullmatch(line.rstrip())):
            author, date = trailer.groups()
            records.append(
                Record(header[0], author, date, parse_date(date), changes, header[1], place)
            )
            header = None
        elif header:
            changes.append(line)
    return records


def rpm_history(spec: Source) -> list[Record]:
    start, records = spec.search(r"^%changelog\b"), list[Record]()
    for number, line in spec.lines.items() if start else ():
        assert start
        if number > start.line and (found := _RPM_HEADER.match(line)):
            date = parse_date(f"{found['day']} {found['month']} {found['year']} 12:00:00 +0000")
            place = Place(spec.path, number)
            # A date that a macro prints cannot be wrong.
            if "%" not in found["date"]:
                version, author, written = found.group("version", "author", "date")
                records.append(Record(version, author, written or "*", date, [], place, place))
        elif records:
            records[-1].changes.append(line.rstrip().replace("%%", "%"))
    return records
