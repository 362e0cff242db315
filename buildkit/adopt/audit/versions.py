"""Versions, minimum meson versions and the dates of the changelogs."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.legacy.existing import Existing
from buildkit.adopt.legacy.history import Record, deb_history, rpm_history
from buildkit.adopt.legacy.sources import Place
from buildkit.adopt.legacy.spec import UNKNOWN
from buildkit.model.versions import Version

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Statement(NamedTuple):
    version: str
    place: Place

    def __str__(self) -> str:
        return f"{self.version} in {self.place.file}"

    @property
    def numbers(self) -> list[int]:
        """0.55 is 0.55.0."""
        return [int(n) for n in re.findall(r"\d+", re.sub(r"(\.0+)+$", "", self.version))]


def project_versions(existing: Existing) -> list[Statement]:
    found = []
    if existing.debian and (history := deb_history(existing.debian.changelog)):
        upstream = re.sub(r"^\d+:|-[^-]*$", "", history[0].version)
        found.append(Statement(re.sub(r"[+~](dfsg|ds)[\d.]*$", "", upstream), history[0].place))
    if side := existing.sides.get("rpm"):
        found.append(Statement(side.usual.fields["version"], side.source.find(r"(?i)^version\s*:")))
    if version := existing.build.first("version"):
        found.append(
            Statement(version, existing.build.build_file.find(existing.build.patterns["version"]))
        )
    # A template's version is filled in later, as is one that a program prints.
    return [one for one in found if one.version and UNKNOWN not in one.version]


def check_version(existing: Existing) -> Iterator[Finding]:
    stated = project_versions(existing)
    upstreams = {Version(one.version).upstream for one in stated}
    if len(upstreams) > 1:
        # Some projects give their debs a further number: 2.7.0.0 for 2.7.0.
        alike = len({re.sub(r"(\.0)+$", "", upstream) for upstream in upstreams}) == 1
        message = f"the version is {', '.join(map(str, stated))}"
        yield Finding(
            "padded-version" if alike else "version",
            "project",
            message,
            tuple(one.place for one in stated),
        )


def meson_minimums(existing: Existing) -> list[Statement]:
    """The build file's own comes first, if it has one."""
    found = []
    if least := re.fullmatch(r"\s*>=?\s*(\d\S*)\s*", existing.build.first("minimum")):
        found.append(
            Statement(least[1], existing.build.build_file.find(existing.build.patterns["minimum"]))
        )
    for side in existing.sides.values():
        for need in (need for one in side.plain.values() for need in one.build_needs):
            name, bound = need.alternatives[0]
            if (
                name.partition(":")[0] == existing.build.system
                and bound
                and bound.operator[0] == ">"
            ):
                version = re.sub(r"^\d+:|[~-].*", "", bound.version)
                found.append(Statement(version, need.quote.place))
    return list(dict.fromkeys(found))


def check_meson_version(existing: Existing) -> Iterator[Finding]:
    stated = meson_minimums(existing)
    if any(one.numbers != stated[0].numbers for one in stated):
        # The packaging may need a newer meson than the project does, but no older one will do.
        declared = stated[0].place.file == existing.build.build_file.path
        too_old = declared and any(one.numbers < stated[0].numbers for one in stated)
        message = f"the minimum {existing.build.system} version is {', '.join(map(str, stated))}"
        code = "meson-version" if too_old else "newer-meson"
        yield Finding(code, "minimum", message, tuple(one.place for one in stated))


def check_dates(existing: Existing) -> Iterator[Finding]:
    histories: dict[str, list[Record]] = {
        "deb": deb_history(existing.debian.changelog) if existing.debian else [],
        "rpm": rpm_history(existing.spec.source) if existing.spec else [],
    }
    for format, records in histories.items():
        for record in records:
            if problem := _date_problem(record.written_date, record.date):
                day = f"{record.date:%Y-%m-%d}" if record.date else record.version or "invalid"
                yield Finding("changelog-date", f"{format}:{day}", problem, (record.date_place,))


def _date_problem(written: str, date: datetime | None) -> str:
    if not date:
        return f"{written!r} is not a date"
    weekday = _WEEKDAYS[date.weekday()]
    if written[0].isalpha() and written[:3].title() != weekday:
        return f"{date:%Y-%m-%d} is a {weekday}, and not a {written[:3]}"
    return ""
