"""Conditions, and the variants that they are tested against."""

from __future__ import annotations

import hashlib
import itertools
import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from buildkit.facts.arches import Arch
from buildkit.facts.distros import DISTROS, Distro, Format, release_number

T = TypeVar("T", covariant=True)
RELEASE = "release"
_LONGEST_FEATURES = 40  # in a variant's id, which names folders
COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Bound(NamedTuple):
    """One side of a version range, such as `>= 1.0`."""

    operator: str
    version: str


class Target(NamedTuple):
    name: str
    distro_name: str
    release: str
    arches: tuple[Arch, ...]
    mirror: str = ""
    repositories: tuple[str, ...] = ()
    keyrings: tuple[str, ...] = ()
    gbs_profile: str = ""
    ports_mirror: str = ""

    @property
    def distro(self) -> Distro:
        return DISTROS[self.distro_name]

    @property
    def format(self) -> Format:
        return self.distro.format

    @property
    def codename(self) -> str:
        return self.distro.codenames.get(self.release, self.release)

    def is_at_least(self, release: str) -> bool:
        return release_number(self.release) >= release_number(release)


class Variant(NamedTuple):
    target: Target
    arch: Arch
    profile: str
    features: frozenset[str] = frozenset()  # those that are on
    switched: tuple[str, ...] = ()  # those that differ from their default

    @property
    def id(self) -> str:
        words = (f"+{name}" if name in self.features else f"+no{name}" for name in self.switched)
        if len(features := "".join(words)) > _LONGEST_FEATURES:
            features = f"+{len(self.switched)}x{hashlib.sha256(features.encode()).hexdigest()[:8]}"
        return f"{self.target.name}-{self.arch.name}-{self.profile}{features}"


Names = tuple[str, ...] | None  # None stands for "any"


@dataclass(frozen=True)
class When:
    """Holds for a variant if all of its parts do."""

    targets: Names = None
    arches: Names = None
    profiles: Names = None
    features: tuple[tuple[str, bool], ...] = ()
    releases: tuple[Bound, ...] = ()
    either: tuple[tuple[When, ...], ...] = ()  # in each group, one must hold

    def __and__(self, other: When) -> When:
        return When(
            _both(self.targets, other.targets),
            _both(self.arches, other.arches),
            _both(self.profiles, other.profiles),
            tuple(sorted({*self.features, *other.features})),
            tuple(dict.fromkeys(self.releases + other.releases)),
            tuple(dict.fromkeys(self.either + other.either)),
        )

    @staticmethod
    def any_of(alternatives: Iterable[When]) -> When:
        group = tuple(dict.fromkeys(case for one in alternatives for case in one.cases))
        if ALWAYS in group:
            return ALWAYS
        return group[0] if len(group) == 1 else When(either=(group,))

    @property
    def cases(self) -> list[When]:
        """Conditions without alternatives, of which one holds just when this does."""
        cases = [replace(self, either=())]
        for group in self.either:
            cases = [case & one for case, one in itertools.product(cases, group)]
        return [case for case in dict.fromkeys(cases) if case._is_possible]

    @property
    def _is_possible(self) -> bool:
        contradicts = len(dict(self.features)) < len(self.features)
        return not contradicts and () not in (self.arches, self.profiles)

    @property
    def always(self) -> bool:
        return self == ALWAYS

    def holds(self, variant: Variant) -> bool:
        return (
            _allows(self.targets, variant.target.name)
            and _allows(self.arches, variant.arch.name)
            and _allows(self.profiles, variant.profile)
            and all((name in variant.features) == on for name, on in self.features)
            and self._fits_release(variant.target)
            and all(any(one.holds(variant) for one in group) for group in self.either)
        )

    def within(self, target: Target) -> When | None:
        """What is left to decide in `target`'s rendered files; None if it can never hold there."""
        if not self._is_possible or not _allows(self.targets, target.name):
            return None
        left = replace(self, targets=None, either=())
        if target.format != "rpm":  # debian/control has no release conditions
            if not self._fits_release(target):
                return None
            left = replace(left, releases=())
        for group in self.either:
            if not (possible := [one for case in group if (one := case.within(target))]):
                return None
            left &= When.any_of(possible)
        return left if left.cases else None

    def beyond(self, outer: When) -> When:
        """The part that does not already follow from `outer`."""
        return When(
            _beyond(self.targets, outer.targets),
            _beyond(self.arches, outer.arches),
            _beyond(self.profiles, outer.profiles),
            tuple(part for part in self.features if part not in outer.features),
            tuple(part for part in self.releases if part not in outer.releases),
            tuple(group for group in self.either if group not in outer.either),
        )

    def _fits_release(self, target: Target) -> bool:
        return all(
            COMPARE[bound.operator](release_number(target.release), release_number(bound.version))
            for bound in self.releases
        )


ALWAYS = When()


@dataclass(frozen=True)
class If(Generic[T]):
    """A value that applies under a condition, and the config key that it came from."""

    value: T
    when: When = ALWAYS
    origin: str = ""


def holding(items: Iterable[If[T]], variant: Variant) -> list[If[T]]:
    return [item for item in items if item.when.holds(variant)]


def within(items: Iterable[If[T]], target: Target, outer: When = ALWAYS) -> list[If[T]]:
    """The items that can apply in `target` where `outer` holds, with what is left to decide."""
    return [
        If(item.value, left.beyond(outer), item.origin)
        for item in items
        if (left := (item.when & outer).within(target)) is not None
    ]


def _allows(names: Names, name: str) -> bool:
    return names is None or name in names


def _both(first: Names, second: Names) -> Names:
    return second if first is None else tuple(name for name in first if _allows(second, name))


def _beyond(names: Names, outer: Names) -> Names:
    return None if names is not None and outer is not None and {*outer} <= {*names} else names
