"""Targets, and the `when` tables that refer to them."""

import re
from collections.abc import Collection, Mapping

from buildkit.config import schema
from buildkit.errors import ConfigError, nearest
from buildkit.facts.arches import ARCH_BY_ANY_NAME, ARCHES
from buildkit.facts.distros import DISTROS, FORMATS
from buildkit.model.conditions import ALWAYS, Bound, Names, Target, When

_BOUND = re.compile(r"\s*(<<|>>|<=|>=|==|<|>|=)\s*(\d[A-Za-z0-9.+~:_-]*)\s*")
_RELEASE = re.compile(r"\d{1,4}(\.\d{1,2})?", re.ASCII)
_SPELLINGS = {"<<": "<", ">>": ">", "==": "="}


def parse_range(text: str, key: str) -> tuple[Bound, ...]:
    bounds = []
    for clause in text.split(",") if text.strip() else ():
        if not (found := _BOUND.fullmatch(clause)):
            hint = 'write an operator and a version, as in ">= 1.0, < 2.0"'
            raise ConfigError(key, f"has the range {text.strip()!r}, which is not valid", hint)
        bounds.append(Bound(_SPELLINGS.get(found[1], found[1]), found[2]))
    return tuple(bounds)


def known(name: str, choices: Collection[str], key: str, what: str) -> str:
    if name not in choices:
        raise ConfigError(key, f"names {name}, which is not {what}", nearest(name, choices))
    return name


def resolve_target(name: str, written: schema.Target) -> Target:
    key = f"targets.{name}"
    if not written.distro and name not in DISTROS:
        hint = f"{nearest(name, DISTROS)}\nor set distro in this table"
        raise ConfigError(key, "is not named after a distro", hint)
    distro = DISTROS[written.distro or name]
    numbers = {codename: number for number, codename in distro.codenames.items()}
    release = numbers.get(written.release, written.release) or distro.default_release
    if distro.codenames:
        known(release, [*distro.codenames, *numbers], f"{key}.release", f"a {distro.name} release")
    elif not _RELEASE.fullmatch(release):
        raise ConfigError(f"{key}.release", f"is {release!r}, which is not a number such as 9.0")
    arches = dict.fromkeys(
        ARCH_BY_ANY_NAME[known(arch, ARCH_BY_ANY_NAME, f"{key}.arch", "an architecture")]
        for arch in written.arch
    )
    if not arches:
        raise ConfigError(f"{key}.arch", "must not be empty")
    if written.ports_mirror and not distro.ports_mirror:
        raise ConfigError(f"{key}.ports-mirror", f"does not apply to {distro.name}", "set mirror")
    return Target(
        name,
        distro.name,
        release,
        tuple(arches),
        written.mirror,
        tuple(written.repositories),
        tuple(written.keyrings),
        written.gbs_profile,
        written.ports_mirror,
    )


class Conditions:
    """Turns `when` tables into conditions, checking each name."""

    def __init__(
        self, targets: Mapping[str, Target], profiles: Collection[str], features: Collection[str]
    ) -> None:
        self.targets, self.profiles, self.features = targets, profiles, features

    def formats(self, formats: Collection[str]) -> When:
        names = tuple(name for name, target in self.targets.items() if target.format in formats)
        return ALWAYS if len(names) == len(self.targets) else When(names)

    def of(self, written: schema.Conditional, key: str, outer: When = ALWAYS) -> When:
        if written.when is None:
            return outer
        if len(written.when) == 1:
            return outer & self._one(written.when[0], f"{key}.when", outer)
        tables = enumerate(written.when)
        return outer & When.any_of(self._one(t, f"{key}.when[{i}]", outer) for i, t in tables)

    def _one(self, table: schema.When, key: str, outer: When) -> When:
        arch_names = {name: arch.name for name, arch in ARCH_BY_ANY_NAME.items()}
        when = When(
            _select(table.target, self.targets, f"{key}.target", "a target"),
            _select(table.arch, ARCHES, f"{key}.arch", "an architecture", arch_names),
            _select(table.profile, self.profiles, f"{key}.profile", "a profile"),
            tuple(self._feature(word, f"{key}.feature") for word in table.feature),
            parse_range(table.release, f"{key}.release"),
        )
        if (formats := _select(table.format, FORMATS, f"{key}.format", "a format")) is not None:
            when &= self.formats(formats)
        if (distros := _select(table.distro, DISTROS, f"{key}.distro", "a distro")) is not None:
            when &= When(tuple(n for n, t in self.targets.items() if t.distro_name in distros))
        self._check_releases(outer & when, f"{key}.release")
        return when

    def _feature(self, word: str, key: str) -> tuple[str, bool]:
        return known(word.removeprefix("!"), self.features, key, "a feature"), word[0] != "!"

    def _check_releases(self, when: When, key: str) -> None:
        if not all(_RELEASE.fullmatch(bound.version) for bound in when.releases):
            raise ConfigError(key, "must compare with release numbers such as 6.5 or 24.04")
        names = self.targets if when.targets is None else when.targets
        if when.releases and len({self.targets[name].distro_name for name in names}) > 1:
            hint = 'say whose release it is, as in distro = "tizen"'
            raise ConfigError(key, "would apply to more than one distro", hint)


def _select(
    words: list[str],
    choices: Collection[str],
    key: str,
    what: str,
    spellings: Mapping[str, str] | None = None,
) -> Names:
    if not words:
        return None
    spellings = spellings or {name: name for name in choices}
    wanted: set[str] = set()
    barred: set[str] = set()
    for word in words:
        name = spellings[known(word.removeprefix("!"), spellings, key, what)]
        (barred if word[0] == "!" else wanted).add(name)
    return tuple(name for name in choices if (name in wanted or not wanted) and name not in barred)
