"""Dependencies as apt spells them; what the host lacks, how to install that, and its mirror."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure, MissingTool
from buildkit.facts.distros import Format
from buildkit.model.conditions import Target, Variant, holding
from buildkit.model.project import Package, Project, Requirement
from buildkit.system import process

NAMES: Format = "deb"  # whose names apt knows, whatever format is being built
_OPERATORS = {"<": "<<", ">": ">>"}


def clauses(alternatives: tuple[Requirement, ...], suffix: str = "") -> list[str]:
    """A relation holds one bound, so `a >= 1, < 2 | b` is `a (>= 1) | b, a (<< 2) | b`."""
    choices = (
        [f"{name} ({_OPERATORS.get(op, op)} {version})" for op, version in bounds] or [name]
        for name, bounds, _ in alternatives
    )
    return [" | ".join(f"{one}{suffix}" for one in each) for each in itertools.product(*choices)]


def debhelper_compat(target: Target) -> int:
    return 13 if target.is_at_least(target.distro.compat_13_since) else 12


def tool_dependencies(project: Project, target: Target) -> list[str]:
    """What every build needs, besides build-essential and the config's own list."""
    system = [clause for tool in project.build_tools("deb") for clause in clauses((tool,))]
    return [f"debhelper-compat (= {debhelper_compat(target)})", *system, "pkg-config"]


def build_dependencies(project: Project, variant: Variant) -> list[str]:
    """By their Debian names, which also serve an rpm that is built on Debian."""
    wanted = (item.value.get(NAMES) for item in holding(project.build_deps, variant))
    return [clause for alternatives in wanted if alternatives for clause in clauses(alternatives)]


def runtime_dependencies(packages: Sequence[Package], variant: Variant) -> list[str]:
    """Likewise, what the config says that the packages need, but for each other."""
    return [
        clause
        for package in packages
        for relation in ("pre_depends", "depends")
        for item in holding(package.relations[relation], variant)
        if (choices := item.value.get(NAMES)) and not any(one.sibling for one in choices)
        for clause in clauses(choices)
    ]


def unmet(clauses: Sequence[str]) -> list[str]:
    """The Debian dependencies that this machine does not satisfy."""
    if not clauses or not shutil.which("dpkg-checkbuilddeps"):
        return list(clauses)
    with tempfile.TemporaryDirectory() as folder:
        control = Path(folder, "control")
        control.write_text("Source: check\n\nPackage: check\nArchitecture: any\n")
        command = ["dpkg-checkbuilddeps", "-I", "-d", ", ".join(clauses), str(control)]
        done = process.capture(command, check=False, env={**os.environ, "LC_ALL": "C"})
    named = {*done.stderr.split()}
    return [clause for clause in clauses if done.returncode and clause.split()[0] in named]


def offers(package: str) -> bool:
    """False only if apt has its lists, and they lack the package."""

    def is_listed(name: str) -> bool:
        return bool(process.capture(["apt-cache", "madison", name], check=False).stdout)

    return not shutil.which("apt-cache") or is_listed(package) or not is_listed("dpkg")


def install_commands(clauses: Sequence[str]) -> list[list[str]]:
    if not shutil.which("apt-get"):
        raise MissingTool("apt-get is not installed", f"install by hand: {', '.join(clauses)}")
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    satisfy = ["satisfy", "--yes", "--no-install-recommends", "--no-remove", ", ".join(clauses)]
    return [[*apt, "update"], [*apt, *satisfy]]


def install(clauses: Sequence[str]) -> None:
    update, satisfy = install_commands(clauses)
    if not shutil.which(update[0]):
        raise MissingTool(
            "installing needs root or sudo", f"as root, run: {process.quote(satisfy[1:])}"
        )
    process.interact(update)  # one dead source makes it fail, though the others may be enough
    if process.interact(satisfy):
        raise Failure(f"apt could not install: {', '.join(clauses)}", "its reason is above")


def host_mirror(distro: str, pocket: str = "") -> str:
    """The mirror from which this machine gets that distro's packages, if it does."""
    fields = "$(ORIGIN) $(LABEL) $(REPO_URI)"
    command = ["apt-get", "indextargets", "--format", fields, "Component: main"]
    lines = (
        process.capture(command, check=False).stdout.splitlines() if shutil.which("apt-get") else []
    )
    for line in lines:
        names, _, uri = line.rpartition(" ")
        if names.lower() == f"{distro} {distro}{pocket}" and uri.startswith("http"):
            return uri.rstrip("/")
    return ""
