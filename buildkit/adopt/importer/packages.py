"""The [packages] tables."""

import re
import textwrap
from collections.abc import Mapping

from buildkit.adopt.importer.conditions import learn
from buildkit.adopt.importer.context import Context
from buildkit.adopt.importer.dependencies import write_relations
from buildkit.adopt.importer.files import Builds, Files
from buildkit.adopt.importer.options import Moved
from buildkit.adopt.importer.scripts import write_scripts
from buildkit.adopt.legacy.model import Binary
from buildkit.adopt.legacy.pairing import Names, pair_packages
from buildkit.facts.distros import Format
from buildkit.model.project import Role
from buildkit.resolve.roles import ROLES, default_names

_WIDTH = 78  # of a description, for both linters


class Packages:
    def __init__(self, context: Context, sources: Names, moved: Moved) -> None:
        self.context, self.sources = context, sources
        self.names: dict[str, Names] = {}
        self.builds: dict[str, Builds] = {}
        for names in pair_packages(context.existing.sides):
            builds = {
                point: binary
                for point, evaluation in context.seen.items()
                if (binary := evaluation.binaries.get(names.get(point.format, "")))
            }
            if builds:
                key = self._key(names, builds)
                self.builds[key] = builds
                self.names[key] = {point.format: binary.name for point, binary in builds.items()}
        self.files = Files(context, self.builds, moved)
        self.roles = {key: self._role(key) for key in self.names}

    def write(self) -> None:
        siblings = {pair: key for key, names in self.names.items() for pair in names.items()}
        for key, builds in self.builds.items():
            table = ("packages", key)
            self._write_identity(key)
            self._write_condition(key)
            write_relations(self.context, table, {p: b.needs for p, b in builds.items()}, siblings)
            self._drop_implied_dependency(key)
            if self.roles[key] != "meta":
                self.files.write(key)
                self.files.mark_one_sided(key)
            write_scripts(self.context, table, self._usual(key))
        self.files.write_unshipped()
        self._mark_conflicts(siblings)

    def _key(self, names: Names, builds: Builds) -> str:
        name = min(names.values(), key=len).lower()
        stems = "|".join(
            re.escape(one.removeprefix("lib")) for one in sorted(self.sources.values())
        )
        key = re.sub(rf"^(lib)?({stems})[\d.]*(-|$)", "", name)
        key = re.sub(r"\bdevel\b", "dev", key)
        key = key or ("main" if any(binary.entries for binary in builds.values()) else "meta")
        while key in self.names:
            key = name if key != name and name not in self.names else f"{key}-{len(self.names)}"
        return key

    def _role(self, key: str) -> Role | None:
        def is_dev(key: str) -> bool:
            return any(name.endswith(("-dev", "-devel")) for name in self.names[key].values())

        if not any(binary.entries for binary in self.builds[key].values()):
            return "meta"
        libraries = [one for one in self.names if self.files.holds_library(one) and not is_dev(one)]
        named = next((role for role in ROLES if role == key and role != "meta"), None)
        return "dev" if is_dev(key) else "runtime" if libraries == [key] else named

    def _usual(self, key: str) -> dict[Format, Binary]:
        usual: dict[Format, Binary] = {}
        for point, binary in self.builds[key].items():
            usual.setdefault(point.format, binary)
        return dict(sorted(usual.items()))

    def _write_identity(self, key: str) -> None:
        role, names, binaries = self.roles[key], self.names[key], list(self._usual(key).values())
        number = re.search(r"\d+$", names.get("deb", "")) if role == "runtime" else None
        versioned = any(".so." in path.rest for path in self.files.files[key])
        soversion = number[0] if number and versioned else ""
        defaults = {f: default_names(n, key, role, soversion)[f] for f, n in self.sources.items()}
        unusual = {format: name for format, name in names.items() if name != defaults[format]}
        independent = all(binary.arch_independent for binary in binaries)
        section = binaries[0].section if "deb" in names else ""
        summary = next((b.summary for b in binaries if _is_fit(b)), binaries[0].summary)
        description = next((b.description for b in binaries if b.description), summary)
        self.context.document.set(
            ("packages", key),
            {
                "role": role if role != key else None,
                "name": binaries[0].name if unusual and len({*names.values()}) == 1 else unusual,
                "formats": list(names) if len(names) < len(self.context.existing.sides) else None,
                "soversion": soversion and int(soversion),
                "summary": summary,
                "description": _wrapped(description),
                "section": section.rpartition("/")[2] if section != ROLES[role].section else "",
                "arch-independent": None
                if independent == ROLES[role].arch_independent
                else independent,
            },
        )
        if independent != any(binary.arch_independent for binary in binaries):
            message = "only one format builds it once for all architectures; now neither does"
            self.context.document.mark(
                ("packages", key), (), message, (b.quote.place for b in binaries)
            )

    def _write_condition(self, key: str) -> None:
        among = [point for point in self.context.points if point.format in self.names[key]]
        when = self.context.when(*learn(self.builds[key], among))
        self.context.document.set(("packages", key), {"when": when})

    def _drop_implied_dependency(self, key: str) -> None:
        needed = [one for one, role in self.roles.items() if role in ROLES[self.roles[key]].needs]
        table = self.context.document.tables["packages", key]
        if len(needed) == 1 and f"@{needed[0]}" in table.get(("depends",), ()):
            table["depends",].remove(f"@{needed[0]}")
            if not table["depends",]:
                del table["depends",]
        elif needed:
            table["standalone",] = True

    def _mark_conflicts(self, siblings: Mapping[tuple[Format, str], str]) -> None:
        document = self.context.document
        for key, names in self.names.items():
            if self.roles[key] == "meta" and "deb" in names:
                rules = self.context.existing.sides["deb"].source
                if place := rules.search(
                    rf"(?:package[ =]|-p ?|debian/){re.escape(names['deb'])}(?![\w.+-])"
                ):
                    message = "debian/rules filled this package; now it is empty"
                    document.mark(("packages", key), (), message, [place])
        for finding in self.context.findings("missing-sibling"):
            name = finding.subject.partition(":")[2]
            for key, builds in self.builds.items():
                needs = (need for binary in builds.values() for need in binary.needs)
                if any(
                    n.alternatives[0][0] == name and n.quote.place in finding.places for n in needs
                ):
                    known = any(name == one for _, one in siblings)
                    outcome = "now only where it is built" if known else "it is kept as written"
                    self.context.mark(("packages", key), ("depends",), finding, outcome)
                    break
        for key in self.names:
            binaries = self._usual(key)
            if len({(b.summary, *b.description.split()) for b in binaries.values()}) > 1:
                message = "one of two descriptions, where the formats differ"
                document.leave_out(message, binaries["rpm"].quote.place)
        self._list_ldconfig()
        loose = [
            need.quote.place
            for key in self.names
            for format, binary in self._usual(key).items()
            for need in binary.needs
            if need.relation == "depends" and not need.pinned and len(need.alternatives) == 1
            if (format, need.alternatives[0][0]) in siblings
        ]
        if loose:
            document.leave_out("loose dependencies on siblings, which are now pinned", *loose)

    def _list_ldconfig(self) -> None:
        for key in self.names:
            if binary := self._usual(key).get("rpm"):
                called = any("ldconfig" in script.text for script in binary.scripts.values())
                if called != (self.files.holds_library(key) and self.roles[key] != "dev"):
                    message = "which rpms call ldconfig; now just those with a library do"
                    self.context.document.leave_out(message, binary.quote.place)


def _is_fit(binary: Binary) -> bool:
    """Whether the linters take its summary."""
    starts_with_name = binary.summary.lower().startswith(f"{binary.name} ")
    return 0 < len(binary.summary) <= _WIDTH and not starts_with_name


def _wrapped(description: str) -> str:
    """An indented line is shown as it is."""
    return "\n".join(
        line
        if line.startswith(" ")
        else textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in description.split("\n")
    )
