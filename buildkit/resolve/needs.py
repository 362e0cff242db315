"""Dependencies that follow from what a package holds."""

from collections.abc import Iterable
from dataclasses import replace

from buildkit.facts.distros import Format
from buildkit.model.conditions import ALWAYS, If, When
from buildkit.model.project import Dependency, Package, Requirement

_SYSUSERS = "systemd systemd-standalone-sysusers systemd-sysusers"
_INTERPRETERS = ("python3", "python3-dev", "python3-all-dev")


def _need(deb: str, rpm: str, origin: str, when: When = ALWAYS) -> If[Dependency]:
    """Each text lists alternatives."""
    texts: dict[Format, str] = {"deb": deb, "rpm": rpm}
    names = {format: tuple(map(Requirement, t.split())) for format, t in texts.items() if t}
    return If(names, when, origin)


def with_needs(package: Package) -> Package:
    place, relations = f"packages.{package.key}", dict(package.relations)
    if package.users or package.groups:
        relations["pre_depends"] += (_need("passwd", "shadow-utils", f"{place}.users"),)
    for rule in package.below("sysusers.d"):
        relations["depends"] += (_need(_SYSUSERS, "", rule.origin, rule.when),)
        relations["pre_depends"] += (_need("", "systemd", rule.origin, rule.when),)
    if package.has_python:  # the version is added once the build has shown it
        relations["depends"] += (_need("", "python3", f"{place} (Python modules)"),)
    return package._replace(relations=relations)


def with_python(
    build_deps: tuple[If[Dependency], ...], packages: Iterable[Package]
) -> tuple[If[Dependency], ...]:
    """A cross build runs this machine's interpreter, with the other architecture's headers."""
    added: list[If[Dependency]] = []
    for package in filter(lambda one: one.has_python, packages):
        origin = f"packages.{package.key} (Python modules)"
        if package.arch_independent:
            added.append(_need("python3:native", "python3", origin, package.when))
        else:
            added.append(_need("python3-dev:native", "python3-devel", origin, package.when))
            added.append(_need("libpython3-dev", "", origin, package.when))
    return (*map(_native, build_deps), *added) if added else build_deps


def _native(item: If[Dependency]) -> If[Dependency]:
    debs = tuple(
        one._replace(name=f"{one.name}:native") if one.name in _INTERPRETERS else one
        for one in item.value.get("deb", ())
    )
    return replace(item, value={**item.value, "deb": debs}) if debs else item
