"""What this machine needs for the chosen variants."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from buildkit.build.rooting import build_dependencies
from buildkit.facts.tools import EVERYDAY_JOBS, TOOLS
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.roots import apt
from buildkit.roots.host import host_arch, missing_tools


class Need(NamedTuple):
    name: str
    package: str  # a Debian dependency that brings it
    job: str
    present: bool


def examine(
    project: Project | None, variants: Sequence[Variant], clean_root: bool, everything: bool
) -> list[Need]:
    jobs = list(TOOLS if everything else _jobs(project, variants, clean_root))
    missing = missing_tools(jobs)
    needs = {
        tool.program: Need(tool.program, tool.package, job, tool not in missing)
        for job in reversed(jobs)
        for tool in reversed(TOOLS[job])
    }
    found = list(reversed(needs.values()))
    for name, distro in {v.target.distro_name: v.target.distro for v in variants}.items():
        if clean_root and distro.keyring_package:
            present = os.path.exists(distro.keyring)
            found.append(Need(f"{name}'s archive keys", distro.keyring_package, "roots", present))
    if project:
        on_host = [v for v in variants if v.arch == host_arch() and not clean_root]
        wanted = {c: "build-deps" for v in on_host for c in build_dependencies(project, v)}
        wanted |= dict.fromkeys(project.dev_deps if everything else (), "dev-deps")
        unmet = apt.unmet(list(wanted))
        found += [Need(clause, clause, job, clause not in unmet) for clause, job in wanted.items()]
    return found


def _jobs(project: Project | None, variants: Sequence[Variant], clean_root: bool) -> list[str]:
    if not project:
        return list(EVERYDAY_JOBS)
    cross = any(variant.arch != host_arch() for variant in variants)
    coverage = any(project.profiles[variant.profile].coverage for variant in variants)
    formats = dict.fromkeys(variant.target.format for variant in variants)
    extras = {"roots": clean_root or cross, "cross": cross, "coverage": coverage}
    return ["build", *formats, "speed", *(job for job, wanted in extras.items() if wanted)]
