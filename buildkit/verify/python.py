"""Python modules in a throw-away root."""

import re

from buildkit.model.binaries import BinaryPackage
from buildkit.model.project import Package
from buildkit.roots.host import host_arch
from buildkit.verify.subject import Subject

_TOP_LEVEL = re.compile(r"(\w+)(?:/__init__)?(?:\.py|(?:\.[\w-]+)?\.so)")


def out_of_reach(subject: Subject) -> list[Package]:
    """A cross root has this machine's interpreter, and cannot hold the other one beside it."""
    if subject.variant.arch == host_arch():
        return []
    packages = subject.project.packages_for(subject.variant)
    keys = {one.key for one in packages if one.has_python and not one.arch_independent}
    for _ in packages:  # and all that need them
        keys |= {one.key for one in packages if keys & _siblings(one)}
    return [package for package in packages if package.key in keys]


def _siblings(package: Package) -> set[str]:
    needs = (*package.relations["pre_depends"], *package.relations["depends"])
    return {one.sibling for item in needs for choices in item.value.values() for one in choices}


def installable(subject: Subject, packages: list[BinaryPackage]) -> list[BinaryPackage]:
    names = {package.names[subject.variant.target.format] for package in out_of_reach(subject)}
    return [package for package in packages if package.name not in names]


def import_command(subject: Subject) -> list[str]:
    """Empty if there is no module, or if the root's interpreter is not the one it was built for."""
    is_foreign = subject.in_clean_root and not subject.variant.target.distro.is_bootstrapped
    if is_foreign or subject.variant.arch != host_arch():
        return []
    modules = {}
    for member in subject.packages.members():
        path = subject.layout.typed(member.path)
        if path.folder == "pythondir" and (found := _TOP_LEVEL.fullmatch(path.rest)):
            modules[found[1]] = member.path.removesuffix(path.rest)
    if not modules:
        return []
    folders = ":".join(dict.fromkeys(modules.values()))
    settings = [f"PYTHONPATH={folders}", f"LD_LIBRARY_PATH={subject.layout.folder('libdir')}"]
    return [*settings, "python3", "-B", "-c", f"import {', '.join(modules)}"]
