"""Chooses the root that a variant is built in, and says what that root must hold."""

from collections.abc import Mapping
from pathlib import Path

from buildkit.build.environment import ccache_folder
from buildkit.build.job import Job
from buildkit.errors import UsageError
from buildkit.facts.tools import TOOLS
from buildkit.formats.deb.view import clauses, tool_dependencies
from buildkit.model.conditions import Variant, holding
from buildkit.model.project import Project
from buildkit.roots.bootstrap import Recipe, ensure_root, read_keys
from buildkit.roots.host import host_arch, host_target, require_tools
from buildkit.roots.sandbox import EMULATOR, Sandbox
from buildkit.workspace.workspace import Workspace

# How much longer a test may take under qemu.
EMULATION_SLOWDOWN = 10


def build_dependencies(project: Project, variant: Variant) -> list[str]:
    """By their Debian names, which also serve an rpm that is built on Debian."""
    wanted = (item.value.get("deb") for item in holding(project.build_deps, variant))
    return [clause for alternatives in wanted if alternatives for clause in clauses(alternatives)]


def recipe_for(job: Job) -> Recipe | None:
    """None for a build on the host. A cross build always has a root, for its foreign libraries."""
    clean = job.request.clean_root
    if clean and job.variant.target.format == "rpm":
        hint = "gbs is Tizen's clean root, and it only packages: use buildkit package"
        raise UsageError(f"{job.request.verb} cannot run in a Tizen root", hint)
    return root_recipe(job.workspace, job.variant, clean) if clean or job.is_cross else None


def root_recipe(workspace: Workspace, variant: Variant, clean: bool) -> Recipe:
    """A root of the variant's own distro if `clean`, and else of the host's."""
    project, target = workspace.project, variant.target if clean else host_target()
    # One cross root serves both formats.
    with_rpm = not clean and variant.arch != host_arch() and project.first_target("rpm")
    others = [tool.package for tool in TOOLS["rpm"] if with_rpm]
    debian = variant.target if variant.target.format == "deb" else target
    *tools, pkg_config = tool_dependencies(project, debian)
    return Recipe(
        target,
        variant.arch,
        ("build-essential", "ccache", "libfaketime", *tools, *others),
        (pkg_config, *build_dependencies(project, variant)),
        read_keys(target, workspace.folder),
    )


def enter_root(job: Job, mounts: Mapping[str, Path]) -> None:
    """Sets the job's root, and makes it first if it is not in the cache."""
    if not (recipe := recipe_for(job)):
        return

    def announce() -> None:
        job.run.budget.stand_aside(job.variant.id)
        job.stage("root")

    require_tools("roots")
    sandbox = Sandbox(recipe, {"ccache": ccache_folder(), **mounts})
    if not job.request.dry_run:
        ensure_root(recipe, announce, job.record)
        ccache_folder().mkdir(parents=True, exist_ok=True)
    job.root = sandbox


def cross_file(job: Job) -> str:
    """meson's description of the target. Without an exe_wrapper it would skip every test."""
    arch = job.variant.arch
    assert arch != host_arch()
    prefix = arch.compiler_prefix
    return f"""\
[binaries]
c = ['ccache', '{prefix}-gcc']
cpp = ['ccache', '{prefix}-g++']
ar = '{prefix}-ar'
strip = '{prefix}-strip'
objcopy = '{prefix}-objcopy'
pkgconfig = '{prefix}-pkg-config'
pkg-config = '{prefix}-pkg-config'
exe_wrapper = '{EMULATOR}'

[properties]
needs_exe_wrapper = true

[host_machine]
system = 'linux'
cpu_family = '{arch.cpu_family}'
cpu = '{arch.name}'
endian = 'little'
"""


def timeout_argument(job: Job) -> str:
    factor = job.project.tests.timeout_multiplier * (EMULATION_SLOWDOWN if job.is_cross else 1)
    return f"--timeout-multiplier={factor:g}"
