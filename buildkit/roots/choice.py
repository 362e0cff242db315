"""Chooses the root that a variant is built in, and says what that root must hold."""

from collections.abc import Sequence
from pathlib import Path

from buildkit.facts.tools import TOOLS
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.roots import apt
from buildkit.roots.bootstrap import Recipe, read_keys
from buildkit.roots.bootstrapped import BootstrappedRoot
from buildkit.roots.bubblewrap import Mount
from buildkit.roots.gbs import GbsRoot
from buildkit.roots.host import Root, host_arch, host_target


def choose_root(
    project: Project,
    folder: Path,
    variant: Variant,
    clean: bool,
    mounts: Sequence[Mount],
    refresh: bool,
    offered: Sequence[Path] = (),
) -> Root:
    """`offered` are packages for a root that installs the build dependencies by itself."""
    if clean and variant.target.distro.clean_root == "gbs":
        return GbsRoot(project.name, variant, folder, offered)
    if runs_in_root(variant, clean):
        return BootstrappedRoot(root_recipe(project, folder, variant, clean), mounts, refresh)
    return Root()


def runs_in_root(variant: Variant, clean: bool) -> bool:
    """A cross build always does, for its foreign libraries."""
    return clean or variant.arch != host_arch()


def root_recipe(
    project: Project, folder: Path, variant: Variant, clean: bool, builds: bool = False
) -> Recipe:
    """A root of the variant's own distro if `clean` and that can be had, and else of the host's.

    `builds` is whether even a native variant is built in it, and not only installed.
    """
    is_own = clean and variant.target.distro.is_bootstrapped
    target = variant.target if is_own else host_target()
    others: list[str] = []
    is_foreign = builds and variant.target.format != target.format
    if not is_own and (is_foreign or variant.arch != host_arch()):  # one root serves all formats
        formats = dict.fromkeys(one.format for one in project.targets.values())
        others = [tool.package for name in formats if name != target.format for tool in TOOLS[name]]
    debian = variant.target if variant.target.format == target.format else target
    *tools, pkg_config = apt.tool_dependencies(project, debian)
    return Recipe(
        target,
        variant.arch,
        ("build-essential", "ccache", "libfaketime", *tools, *others),
        (pkg_config, *apt.build_dependencies(project, variant)),
        read_keys(target, folder),
    )
