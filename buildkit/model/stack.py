"""Projects that are built against each other, and the order that their dependencies give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.model.conditions import Variant, holding
from buildkit.model.project import Dependency, Package, Project
from buildkit.model.selection import like


class Extras(NamedTuple):
    """Built packages that are offered to a project's dependencies."""

    files: Sequence[Path] = ()
    aliases: Mapping[str, str] = {}  # their names in this format, by their Debian names
    clauses: Sequence[str] = ()  # in Debian's terms, what they were built with and depend on


class Step(NamedTuple):
    """One variant of one member."""

    member: str
    variant: Variant


class Order:
    def __init__(self, projects: Iterable[Project]) -> None:
        self._projects = {project.name: project for project in projects}
        self._makers: dict[tuple[str, str], tuple[str, Package]] = {}
        self._below: dict[Step, list[Step]] = {}
        for member, project in self._projects.items():
            for package in project.packages.values():
                for name in package.names.items():
                    if (other := self._makers.setdefault(name, (member, package))[0]) != member:
                        raise UsageError(f"{other} and {member} both have the package {name[1]}")
        for member, project in self._projects.items():
            for package in project.packages.values():
                for alias in _other_names(project, package):
                    self._makers.setdefault(alias, (member, package))

    def below(self, step: Step, path: Sequence[tuple[Step, str]] = ()) -> list[Step]:
        """All that must be packaged before it, the lowest first. `path` has the reasons so far."""
        if step in (steps := [earlier for earlier, _ in path]):
            cycle = path[steps.index(step) :]
            names = " -> ".join([*(one.member for one, _ in cycle), step.member])
            reasons = "\n".join(f"{one.member} needs {name} to build" for one, name in cycle)
            raise UsageError(f"the members form a cycle: {names}", detail=reasons)
        if step not in self._below:
            wanted = holding(self._projects[step.member].build_deps, step.variant)
            found: list[Step] = []
            for other, name in self._reached(step, [item.value for item in wanted]).items():
                found += [*self.below(other, [*path, (step, name)]), other]
            self._below[step] = list(dict.fromkeys(found))
        return self._below[step]

    def in_order(self, steps: Iterable[Step]) -> list[Step]:
        """With all that they need."""
        needed = dict.fromkeys(one for step in steps for one in (*self.below(step), step))
        return sorted(needed, key=lambda step: (len(self.below(step)), step.member))

    def of_members(self, variants: Mapping[str, Sequence[Variant]]) -> dict[str, list[str]]:
        """The members in order, each with those that some of these variants are built against."""
        below: dict[str, dict[str, None]] = {}
        for step in self.in_order(Step(name, one) for name in variants for one in variants[name]):
            below.setdefault(step.member, {}).update(
                dict.fromkeys(s.member for s in self.below(step))
            )
        return {name: list(below[name]) for name in sorted(below, key=lambda n: len(below[n]))}

    def counterpart(self, member: str, variant: Variant) -> Variant | None:
        """The member's variant for the same system. Without the profile, it is the release."""
        project, wanted = self._projects[member], variant.target
        targets = [
            target
            for target in project.targets.values()
            if (target.distro_name, target.release) == (wanted.distro_name, wanted.release)
            and variant.arch in target.arches
        ]
        if not targets:
            return None
        target = next((one for one in targets if one.name == wanted.name), targets[0])
        return like(variant, project, target)

    def _reached(self, step: Step, dependencies: Sequence[Dependency]) -> dict[Step, str]:
        """The members whose packages these bring, each with the name of the first."""
        reached: dict[Step, str] = {}
        seen: set[tuple[str, str]] = set()
        pending = [(dependency, True) for dependency in dependencies]
        while pending:
            dependency, is_direct = pending.pop(0)
            for member, package, name in self._makers_of(dependency, step.variant):
                # A project that needs itself to build takes the distro's package.
                if (member == step.member and is_direct) or (member, package.key) in seen:
                    continue
                if not (variant := self.counterpart(member, step.variant)):
                    target, arch = step.variant.target, step.variant.arch.name
                    raise UsageError(
                        f"{step.member} needs {name}, but {member} has no target for "
                        f"{target.distro_name} {target.release} on {arch}"
                    )
                if package.when.holds(variant):
                    seen.add((member, package.key))
                    reached.setdefault(Step(member, variant), name)
                    pending += [(one, False) for one in requirements(package, variant)]
                    break
        return reached

    def _makers_of(
        self, dependency: Dependency, variant: Variant
    ) -> Iterator[tuple[str, Package, str]]:
        """By its Debian name too, since every root but Tizen's own is a Debian one."""
        for format in (variant.target.format, "deb"):
            for requirement in dependency.get(format, ()):
                if maker := self._makers.get((format, requirement.name)):
                    yield (*maker, requirement.name)


def requirements(package: Package, variant: Variant) -> list[Dependency]:
    """What it cannot be installed without."""
    items = (*package.relations["pre_depends"], *package.relations["depends"])
    return [item.value for item in holding(items, variant)]


def _other_names(project: Project, package: Package) -> Iterator[tuple[str, str]]:
    for item in package.relations["provides"]:
        yield from ((format, one.name) for format, each in item.value.items() for one in each)
    # rpm makes these from the .pc files, whose names only a build would tell for certain.
    paths = (path.rest for rule in package.files for path in rule.value)
    modules = [Path(path).stem for path in paths if path.endswith(".pc")]
    if package.role == "dev":
        modules += [project.name, f"lib{project.name}", project.name.removeprefix("lib")]
    yield from (("rpm", f"pkgconfig({module})") for module in modules)
