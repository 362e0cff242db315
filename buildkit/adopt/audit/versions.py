"""Versions, minimum meson versions and the dates of the changelogs."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.legacy.history import Record, deb_history, rpm_history
from buildkit.adopt.legacy.sources import Place
from buildkit.adopt.legacy.spec import UNKNOWN
from buildkit.adopt.legacy.survey import Survey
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


def project_versions(survey: Survey) -> list[Statement]:
    found = []
    if survey.debian and (history := deb_history(survey.debian.changelog)):
        upstream = re.sub(r"^\d+:|-[^-]*$", "", history[0].version)
        found.append(Statement(re.sub(r"[+~](dfsg|ds)[\d.]*$", "", upstream), history[0].place))
    if side := survey.sides.get("rpm"):
        found.append(Statement(side.usual.fields["version"], side.source.find(r"(?i)^version\s*:")))
    if version := survey.build.first("version"):
        found.append(
            Statement(version, survey.build.build_file.find(survey.build.patterns["version"]))
        )
    # A template's version is filled in later, as is one that a program prints.
    return [one for one in found if one.version and UNKNOWN not in one.version]


def check_version(survey: Survey) -> Iterator[Finding]:
    stated = project_versions(survey)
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


def meson_minimums(survey: Survey) -> list[Statement]:
    """The build file's own comes first, if it has one."""
    found = []
    if least := re.fullmatch(r"\s*>=?\s*(\d\S*)\s*", survey.build.first("minimum")):
        found.append(
            Statement(least[1], survey.build.build_file.find(survey.build.patterns["minimum"]))
        )
    for side in survey.sides.values():
        for need in (need for one in side.plain.values() for need in one.build_needs):
            name, bound = need.alternatives[0]
            if name.partition(":")[0] == survey.build.system and bound and bound.operator[0] == ">":
                version = re.sub(r"^\d+:|[~-].*", "", bound.version)
                found.append(Statement(version, need.quote.place))
    return list(dict.fromkeys(found))


def check_meson_version(survey: Survey) -> Iterator[Finding]:
    stated = meson_minimums(survey)
    if any(one.numbers != stated[0].numbers for one in stated):
        # The packaging may need a newer meson than the project does, but no older one will do.
        declared = stated[0].place.file == survey.build.build_file.path
        too_old = declared and any(one.numbers < stated[0].numbers for one in stated)
        message = f"the minimum {survey.build.system} version is {', '.join(map(str, stated))}"
        code = "meson-version" if too_old else "newer-meson"
        yield Finding(code, "minimum", message, tuple(one.place for one in stated))


def check_dates(survey: Survey) -> Iterator[Finding]:
    histories: dict[str, list[Record]] = {
        "deb": deb_history(survey.debian.changelog) if survey.debian else [],
        "rpm": rpm_history(survey.spec.source) if survey.spec else [],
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
