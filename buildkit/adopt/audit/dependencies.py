"""The dependencies of one side against those of the other."""

import re
from collections.abc import Iterable, Iterator

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.model import SIDES, Relation
from buildkit.adopt.legacy.pairing import OTHER, Names, is_tool, kin, pair_packages
from buildkit.facts.distros import Format


def compare_dependencies(existing: Existing) -> Iterator[Finding]:
    pairs = pair_packages(existing.sides)
    for format, side in existing.sides.items():
        other = existing.sides[OTHER[format]]
        ever = [need for one in other.evaluations.values() for need in one.build_needs]
        yield from _compare(format, "the build", "build", side.usual.build_needs, ever)
        for pair in pairs:
            if all(pair.get(f) in one.usual.binaries for f, one in existing.sides.items()):
                yield from _compare_packages(side, other, pair, pairs)


def _compare_packages(
    side: Side, other: Side, pair: Names, pairs: list[Names]
) -> Iterator[Finding]:
    name = pair[side.format]
    partners = {one[side.format]: one.get(other.format) for one in pairs if side.format in one}
    # dpkg computes which libraries a package needs, and a spec often names them as well.
    linked = {kin(n).removesuffix("-dev") for need in other.usual.build_needs for n in need.names}
    theirs = list(_required(other, pair[other.format]))
    required = {name for need in theirs for name in need.names}
    foreign = []
    for need in side.usual.binaries[name].needs:
        if not need.is_required or need.names[0] == name:
            continue
        if need.names[0] in partners:
            if (partner := partners[need.names[0]]) and not required & {partner, *need.names}:
                yield _one_sided(side.format, name, name, need)
        elif side.format == "deb" or kin(need.names[0]) not in linked or _kindred(need, theirs):
            foreign.append(need)
    yield from _compare(side.format, name, name, foreign, theirs)


def _required(side: Side, package: str) -> Iterator[Relation]:
    """In any scenario, and through its siblings too."""
    names = [package]
    for name in names:
        builds = (one.binaries[name] for one in side.evaluations.values() if name in one.binaries)
        needs = {need.alternatives: need for b in builds for need in b.needs if need.is_required}
        for need in needs.values():
            if need.names[0] not in names:
                names.append(need.names[0])
            yield need


def _compare(
    format: Format, who: str, owner: str, own: Iterable[Relation], others: list[Relation]
) -> Iterator[Finding]:
    wanted = {kin(name) for need in others for name in need.names}
    for need in own:
        # Debian has a library's compiler or programs in a package of their own.
        library = re.sub("-(compiler|tools|bin)$", "-dev", need.names[0])
        if is_tool(need) or (library != need.names[0] and kin(library) in wanted):
            continue
        if not (twins := _kindred(need, others)):
            yield _one_sided(format, who, owner, need)
        elif format == "deb" and not need.pinned:
            ours, theirs = _bounds(_kindred(need, own)), _bounds(twins)
            if ours != theirs:
                message = f"{who} needs {need.names[0]} {ours} in debian/ "
                message += f"and {twins[0].names[0]} {theirs} in the spec"
                places = (need.quote.place, twins[0].quote.place)
                yield Finding("dependency-version", f"{owner}:{need.names[0]}", message, places)


def _one_sided(format: Format, who: str, owner: str, need: Relation) -> Finding:
    message = f"{who} needs {' or '.join(need.names)} only in {SIDES[format]}"
    subject = f"{format}:{owner}:{need.names[0]}"
    return Finding("one-sided-dependency", subject, message, (need.quote.place,))


def _kindred(need: Relation, others: Iterable[Relation]) -> list[Relation]:
    kinds = set(map(kin, need.names))
    return [other for other in others if kinds.intersection(map(kin, other.names))]


def _bounds(needs: list[Relation]) -> str:
    """Without what only one distro adds to a version: the epoch, the revision and a last `~`."""
    bounds = (bound for need in needs if (bound := need.alternatives[0][1]) and not need.pinned)
    spelt = set()
    for operator, version in bounds:
        upstream = version.rpartition(":")[2].partition("-")[0].rstrip("~")
        while upstream.endswith(".0"):
            upstream = upstream.removesuffix(".0")
        spelt.add(f"{operator} {upstream}")
    return ", ".join(sorted(spelt)) or "in any version"
