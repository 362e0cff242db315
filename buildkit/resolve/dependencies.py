"""Dependencies, stated once for both formats."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.facts.distros import FORMATS, Format
from buildkit.model.conditions import ALWAYS, Bound, If, When
from buildkit.model.project import Dependency, Requirement
from buildkit.model.versions import Version
from buildkit.resolve.conditions import Conditions, known, parse_range

_REQUIREMENT = re.compile(r"\s*([^\s<>=(]+(?:\([^\s<>=()]*\))*)\s*(?:\(([<>=].*)\)|(.*))\s*")
_NAMES = {
    "deb": re.compile(r"[a-z0-9][a-z0-9+.-]+(:(any|native))?"),
    "rpm": re.compile(r"[\w/][\w+./:-]*(\([\w+./:-]*\))*", re.ASCII),
}
_NEEDS = ("pre-depends", "depends", "recommends")


class Sibling(NamedTuple):
    names: Mapping[Format, str]
    when: When


class Dependencies:
    def __init__(self, conditions: Conditions, siblings: Mapping[str, Sibling]) -> None:
        self.conditions, self.siblings = conditions, siblings
        self._keys = {
            (format, name): key
            for key, sibling in siblings.items()
            for format, name in sibling.names.items()
        }

    def of(
        self, written: list[schema.Dependency], key: str, outer: When = ALWAYS
    ) -> tuple[If[Dependency], ...]:
        return tuple(self._one(item, f"{key}[{i}]", outer) for i, item in enumerate(written))

    def on_sibling(self, sibling: str, when: When, key: str) -> If[Dependency]:
        """Pinned, and only where that package is built."""
        found = self.siblings[known(sibling, self.siblings, key, "a package of this project")]
        pins = {format: (Requirement(name, (), sibling),) for format, name in found.names.items()}
        return If(pins, when & found.when, key)

    def _one(self, written: schema.Dependency, key: str, outer: When) -> If[Dependency]:
        when = self.conditions.of(written, key, outer)
        relation = key.rpartition(".")[2].partition("[")[0]
        if written.package or written.name.startswith("@"):
            if written.deb or written.rpm or written.version or (written.package and written.name):
                raise ConfigError(key, "names a sibling, which takes no other name or version")
            if relation not in (*_NEEDS, "conflicts"):
                raise ConfigError(key, f"names a sibling, which {relation} cannot hold")
            return self.on_sibling(written.package or written.name[1:], when, key)
        bounds = parse_range(written.version, f"{key}.version")
        texts = {format: getattr(written, format) or written.name for format in FORMATS}
        if not any(texts.values()):
            raise ConfigError(key, "needs one of name, deb, rpm and package")
        dependency = {
            format: tuple(
                self._requirement(alternative, bounds, format, relation, key)
                for alternative in text.split("|")
            )
            for format, text in texts.items()
            if text
        }
        for alternatives in dependency.values():
            _check_relation(alternatives, relation, key)
        return If(dependency, when, key)

    def _requirement(
        self, text: str, bounds: tuple[Bound, ...], format: Format, relation: str, key: str
    ) -> Requirement:
        found = _REQUIREMENT.fullmatch(text)
        if not found or not _NAMES[format].fullmatch(found[1]):
            hint = 'where the formats differ, write { deb = "...", rpm = "..." }'
            raise ConfigError(key, f"has {text.strip()!r}, which is no valid {format} name", hint)
        bounds = parse_range(found[2] or found[3] or "", key) or bounds
        if relation in _NEEDS and not bounds:
            return Requirement(found[1], (), self._keys.get((format, found[1]), ""))
        return Requirement(found[1], tuple(map(_spelt, bounds)))


def _spelt(bound: Bound) -> Bound:
    """As our own versions are, so that 1.3.0-rc1 is below 1.3.0. A revision has a digit first."""
    parts = re.fullmatch(r"(\d+:)?(.*?)(-\d[^-]*)?", bound.version)
    assert parts
    epoch, written, revision = parts.groups("")
    return bound._replace(version=f"{epoch}{Version(written).upstream}{revision}")


def _check_relation(alternatives: tuple[Requirement, ...], relation: str, key: str) -> None:
    if relation not in ("provides", "conflicts", "replaces", "takes-files-from"):
        return
    bounds = alternatives[0].bounds
    if len(alternatives) > 1:
        raise ConfigError(key, "cannot have alternatives", "give each name an entry of its own")
    if len(bounds) > 1:
        hint = "dpkg would read the two as 'either'; keep the upper bound"
        raise ConfigError(key, "can have only one bound", hint)
    if relation == "takes-files-from" and not bounds:
        raise ConfigError(key, "needs a bound", "name the versions that had the file: other < 2.0")
    if relation == "provides" and bounds and bounds[0].operator != "=":
        raise ConfigError(key, "can give a version only with =")
