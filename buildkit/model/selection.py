"""Which variants a command line asks for."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from buildkit.errors import UsageError, nearest
from buildkit.facts.arches import ARCH_BY_ANY_NAME, Arch
from buildkit.model.conditions import RELEASE, Target, Variant
from buildkit.model.project import Project, Switch


class NotBuiltFor(UsageError):
    """The project lacks a chosen architecture."""


class Selection(NamedTuple):
    targets: Sequence[str] = ()
    arches: Sequence[str] = ()
    profiles: Sequence[str] = ()
    with_features: Sequence[str] = ()
    without_features: Sequence[str] = ()
    everything: bool = False  # all of each axis that is not named


def select(
    project: Project, selection: Selection, host_arch: Arch, environ: Mapping[str, str]
) -> list[Variant]:
    """By default every target, for the host's architecture, in the release profile."""
    targets = known_names(selection.targets, project.targets, "target") or project.targets
    arches = [
        ARCH_BY_ANY_NAME[a] for a in known_names(selection.arches, ARCH_BY_ANY_NAME, "architecture")
    ]
    profiles = known_names(selection.profiles, project.profiles, "profile") or (
        list(project.profiles) if selection.everything else [switched_profile(project, environ)]
    )
    on = known_names(selection.with_features, project.features, "feature")
    off = known_names(selection.without_features, project.features, "feature")
    for name in {*on} & {*off}:
        raise UsageError(f"the feature {name} is switched both on and off")
    defaults = {name for name, feature in project.features.items() if feature.default}
    switches = {name: one.switch for name, one in project.features.items() if one.switch}
    given = {name: _value(switch, environ) for name, switch in switches.items()}
    chosen = {name for name, value in given.items() if value == switches[name].value}
    unset = {name for name in defaults if not given.get(name)}
    features = frozenset(unset | chosen | {*on}) - {*off}
    variants = [
        Variant(target, arch, profile, features, tuple(sorted(features ^ defaults)))
        for target in (project.targets[name] for name in targets)
        for arch in target.arches
        if arch in (arches or (target.arches if selection.everything else [host_arch]))
        for profile in profiles
    ]
    for arch in arches if arches or variants else [host_arch]:
        if all(variant.arch != arch for variant in variants):
            hint = f"add it to targets.{next(iter(targets))}.arch, or choose another with --arch"
            raise NotBuiltFor(f"no chosen target is built for {arch.name}", hint)
    return variants


def like(variant: Variant, project: Project, target: Target) -> Variant:
    """The nearest that another project has: what it lacks is left at its default."""
    profile = variant.profile if variant.profile in project.profiles else RELEASE
    defaults = {name for name, feature in project.features.items() if feature.default}
    chosen = {*variant.switched} & {*project.features}
    features = frozenset((defaults - chosen) | (variant.features & chosen))
    return Variant(target, variant.arch, profile, features, tuple(sorted(features ^ defaults)))


def known_names(words: Collection[str], choices: Collection[str], what: str) -> list[str]:
    names = list(dict.fromkeys(name for word in words for name in word.split(",")))
    for name in names:
        if name not in choices:
            raise UsageError(f"there is no {what} {name}", nearest(name, choices))
    return names


def switched_profile(project: Project, environ: Mapping[str, str]) -> str:
    chosen = [
        name
        for name, profile in project.profiles.items()
        if profile.switch and _value(profile.switch, environ) == profile.switch.value
    ]
    if len(chosen) > 1:
        raise UsageError(f"the environment selects two profiles at once: {', '.join(chosen)}")
    return chosen[0] if chosen else RELEASE


def _value(switch: Switch, environ: Mapping[str, str]) -> str:
    value = environ.get(switch.variable, "")
    if switch.is_flag and value not in ("", "0", "1"):
        raise UsageError(f"{switch.variable} is {value!r} in the environment; it must be 0 or 1")
    return value
