"""What this machine must have for the chosen variants."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from buildkit.facts.arches import ARCHES
from buildkit.facts.tools import EVERYDAY_PURPOSES, TOOLS
from buildkit.model.conditions import Target, Variant
from buildkit.model.project import Project
from buildkit.roots import apt
from buildkit.roots.bootstrap import keys_hint
from buildkit.roots.bubblewrap import static_qemu
from buildkit.roots.choice import runs_in_root
from buildkit.roots.host import host_arch, missing_tools


class Prerequisite(NamedTuple):
    name: str
    package: str  # a Debian dependency that brings it, if apt has one
    purpose: str
    present: bool
    advice: str = ""  # how to get it without apt


def examine(
    project: Project | None,
    variants: Sequence[Variant],
    clean_root: bool,
    everything: bool,
    in_stack: bool = False,
) -> list[Prerequisite]:
    """A stack's members are built in roots, and need none of their build dependencies here."""
    purposes = list(TOOLS) if everything else _purposes(project, variants, clean_root)
    purposes += ["roots", "install"] if in_stack else []
    missing, tools = missing_tools(purposes), dict[str, Prerequisite]()
    if static_qemu(ARCHES["aarch64"]):
        missing = [tool for tool in missing if tool not in TOOLS["cross"]]
    for purpose in purposes:
        for tool in TOOLS[purpose]:
            tools.setdefault(tool.program, Prerequisite(*tool, purpose, tool not in missing))
    found = list(tools.values())
    for target in dict.fromkeys(variant.target for variant in variants):
        if clean_root and target.distro.keyring_package and (keys := _keys(target)) not in found:
            found.append(keys)
    if project:
        on_host = [
            variant for variant in variants if not (in_stack or runs_in_root(variant, clean_root))
        ]
        wanted = {c: "build-deps" for v in on_host for c in apt.build_dependencies(project, v)}
        wanted |= dict.fromkeys(project.dev_deps if everything else (), "dev-deps")
        unmet = apt.unmet(list(wanted))
        found += [Prerequisite(c, c, purpose, c not in unmet) for c, purpose in wanted.items()]
    return found


def _keys(target: Target) -> Prerequisite:
    name, package = f"{target.distro_name}'s archive keys", target.distro.keyring_package
    present = os.path.exists(target.distro.keyring) or bool(target.keyrings)
    if present or apt.offers(package):
        return Prerequisite(name, package, "roots", present)
    return Prerequisite(name, "", "roots", present, keys_hint(target))


def _purposes(project: Project | None, variants: Sequence[Variant], clean_root: bool) -> list[str]:
    if not project:
        return list(EVERYDAY_PURPOSES)
    cross = any(variant.arch != host_arch() for variant in variants)
    coverage = any(project.profiles[variant.profile].coverage for variant in variants)
    formats = dict.fromkeys(variant.target.format for variant in variants)
    extras = {"roots": clean_root or cross, "cross": cross, "coverage": coverage}
    return ["build", project.build_system, *formats, "speed", *filter(extras.get, extras)]
