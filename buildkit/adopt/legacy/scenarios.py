"""Chooses the scenarios: each choice alone, and together those that the files test together."""

import re
from collections.abc import Iterable, Mapping

from buildkit.adopt.legacy.model import Scenario, Switch
from buildkit.adopt.legacy.sources import Source
from buildkit.adopt.legacy.switches import ARCH, RELEASE, TIZEN
from buildkit.facts.arches import ARCHES
from buildkit.facts.distros import DISTROS, Format

TIZEN_RELEASES = ("5.5", "6.0", "6.5", "7.0", "8.0", "9.0", "10.0")


def usual(distro: str) -> Scenario:
    return Scenario(distro, DISTROS[distro].default_release, "x86_64")


USUAL: dict[Format, Scenario] = {"deb": usual("ubuntu"), "rpm": usual(TIZEN)}


def deb_targets(rules: Source, file_names: Iterable[str]) -> list[Scenario]:
    """The distros and releases that debian/rules tells apart."""
    bases = [USUAL["deb"]]
    asks_release = rules.search("lsb.release|os-release")
    if asks_release or rules.search("(?i)vendor"):
        bases.append(usual("debian"))
    words = set(re.findall(r"[a-z]+|\d+\.\d+", " ".join([*rules.lines.values(), *file_names])))
    for distro in DISTROS.values() if asks_release else ():
        named = (release for release, name in distro.codenames.items() if words & {release, name})
        bases += [usual(distro.name)._replace(release=release) for release in named]
    return list(dict.fromkeys(bases))


def plan(
    base: Scenario, switches: Mapping[str, Switch], groups: Iterable[frozenset[str]]
) -> list[Scenario]:
    """`base` comes first."""
    scenarios = [base, *(base._replace(arch=arch) for arch in ARCHES)]
    for name, switch in switches.items():
        scenarios.append(base._replace(flipped=frozenset([name])))
        if switch.kind == "variable" and switch.value == "1":
            scenarios.append(base._replace(zeroed=name))
    for group in sorted(groups, key=sorted):
        named = sorted(group & switches.keys() - {TIZEN})
        off = frozenset(name for name in named if not switches[name].default)
        # Values of one variable exclude each other.
        exclusive = len({switches[name].word for name in off}) < len(off)
        # A test may be for a switch being off, or be in an else branch.
        starts = [frozenset([name]) for name in sorted(off)] + ([] if exclusive else [off])
        for start in dict.fromkeys(starts):
            for flipped in (start, *(start | {name} for name in named if name not in off)):
                one = base._replace(flipped=flipped)
                scenarios.append(one)
                scenarios += [one._replace(arch=arch) for arch in ARCHES if ARCH in group]
                scenarios += [one._replace(release=r) for r in TIZEN_RELEASES if RELEASE in group]
    return list(dict.fromkeys(scenarios))
