"""From the scenarios in which something was seen to a `when` that says the same."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from buildkit.adopt.legacy.scenarios import TIZEN_RELEASES
from buildkit.facts.arches import ARCHES
from buildkit.facts.distros import FORMATS, Format


class Point(NamedTuple):
    """A scenario in the config's terms."""

    target: str
    release: str
    arch: str
    on: frozenset[str]  # profiles and features
    format: Format


class Term(NamedTuple):
    """Holds where all of its parts do. An empty part always does."""

    targets: tuple[str, ...] = ()
    releases: tuple[str, ...] = ()  # of Tizen, without a gap
    arches: tuple[str, ...] = ()
    switches: tuple[tuple[str, bool], ...] = ()

    def holds(self, point: Point) -> bool:
        return (
            (not self.targets or point.target in self.targets)
            and (not self.releases or point.release in self.releases)
            and (not self.arches or point.arch in self.arches)
            and all((name in point.on) == on for name, on in self.switches)
        )

    def without(self, switch: tuple[str, bool]) -> "Term":
        return self._replace(switches=tuple(one for one in self.switches if one != switch))


def learn(seen: Collection[Point], among: Sequence[Point]) -> list[Term]:
    """Terms that together hold at the points `seen`, and at no other of `among`.

    Each grows from the first point that is not yet covered, so `among` starts with the simplest.
    """
    others = [point for point in among if point not in seen]
    names = sorted({name for point in among for name in point.on})
    targets = list(dict.fromkeys(point.target for point in among))
    terms: list[Term] = []
    for point in among:
        if point in seen and not any(term.holds(point) for term in terms):
            terms.append(_grown(point, names, targets, others))
    for term in terms[::-1]:
        rest = [one for one in terms if one is not term]
        if all(any(one.holds(p) for one in rest) for p in among if term.holds(p)):
            terms = rest
    return [_with_features_of(terms, term, among) for term in terms]


def _with_features_of(terms: list[Term], term: Term, among: Sequence[Point]) -> Term:
    """A feature that only one format could turn off now turns the same thing off in both."""
    there = [point for point in among if point.target in term.targets]
    always_on = {
        (name, on)
        for other in terms
        for name, on in other.switches
        if on and there and all(name in point.on for point in there)
    }
    return term._replace(switches=tuple(sorted({*term.switches, *always_on})))


def _grown(point: Point, names: list[str], targets: list[str], others: list[Point]) -> Term:
    switches = tuple((name, name in point.on) for name in names)
    releases = (point.release,) if point.format == "rpm" else ()
    term = Term((point.target,), releases, (point.arch,), switches)

    def widen(wider: Term) -> bool:
        nonlocal term
        if fits := not any(map(wider.holds, others)):
            term = wider
        return fits

    for switch in switches:
        widen(term.without(switch))
    if not widen(term._replace(arches=())):
        for arch in ARCHES:
            widen(term._replace(arches=tuple(a for a in ARCHES if a in (*term.arches, arch))))
    if not widen(term._replace(releases=())):
        at = TIZEN_RELEASES.index(point.release)
        for release in TIZEN_RELEASES[at + 1 :]:
            if not widen(term._replace(releases=(*term.releases, release))):
                break
        for release in TIZEN_RELEASES[:at][::-1]:
            if not widen(term._replace(releases=(release, *term.releases))):
                break
    elif not widen(term._replace(targets=())):
        for target in targets:
            widen(term._replace(targets=tuple(t for t in targets if t in (*term.targets, target))))
    return term


def when_table(
    term: Term, profiles: Collection[str], targets: Mapping[str, Format]
) -> dict[str, Any]:
    table: dict[str, Sequence[str]] = {"target": term.targets}
    for format in FORMATS:
        if term.targets[1:] and {*term.targets} == {n for n, f in targets.items() if f == format}:
            table = {"format": [format]}
    table["arch"] = term.arches
    if len(term.arches) > len(ARCHES) / 2:
        table["arch"] = [f"!{name}" for name in ARCHES if name not in term.arches]
    for key, wanted in (("profile", True), ("feature", False)):
        switches = (one for one in term.switches if (one[0] in profiles) == wanted)
        table[key] = [name if on else f"!{name}" for name, on in switches]
    table["profile"] = [name for name in table["profile"] if name[0] != "!"] or table["profile"]
    if term.releases:
        first, end = (
            TIZEN_RELEASES.index(term.releases[0]),
            TIZEN_RELEASES.index(term.releases[-1]) + 1,
        )
        bounds = [f">= {term.releases[0]}"] if first else []
        table["release"] = [", ".join(bounds + [f"< {r}" for r in TIZEN_RELEASES[end : end + 1]])]
    return {key: one_or_all(words) for key, words in table.items() if words}


def one_or_all(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else list(items)


def conditional(table: Mapping[str, Any], when: object, short: str) -> Any:
    """`table` with its condition, or in the short form if it has only the key `short`."""
    if when:
        return {**table, "when": when}
    return table[short] if [*table] == [short] else dict(table)
