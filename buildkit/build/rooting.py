"""Chooses the root that a variant is built in, and says what that root must hold."""

from collections.abc import Mapping
from pathlib import Path

from buildkit.build.environment import ccache_folder
from buildkit.build.job import Job
from buildkit.errors import UsageError
from buildkit.facts.tools import TOOLS
from buildkit.model.conditions import Target, Variant, holding
from buildkit.model.project import Project
from buildkit.render.debian import clauses, tool_dependencies
from buildkit.roots.bootstrap import Recipe, ensure_root, read_keys
from buildkit.roots.host import host_arch, host_target, require_tools
from buildkit.roots.sandbox import EMULATOR, Sandbox

# How much longer a test may take under qemu.
EMULATION_SLOWDOWN = 10


def build_dependencies(project: Project, variant: Variant) -> list[str]:
    """By their Debian names, which also serve an rpm that is built on Debian."""
    wanted = (item.value.get("deb") for item in holding(project.build_deps, variant))
    return [clause for alternatives in wanted if alternatives for clause in clauses(alternatives)]


def recipe_for(job: Job) -> Recipe | None:
    """None for a build on the host. A cross build always has a root, for its foreign libraries."""
    project, variant = job.project, job.variant
    if job.request.clean_root:
        if variant.target.format == "rpm":
            hint = "gbs is Tizen's clean root, and it only packages: use buildkit package"
            raise UsageError(f"{job.request.verb} cannot run in a Tizen root", hint)
        target, others = variant.target, []
    elif job.is_cross:
        # One root serves both formats.
        target, others = (
            host_target(),
            [t.package for t in TOOLS["rpm"] if project.first_target("rpm")],
        )
    else:
        return None
    *tools, pkg_config = tool_dependencies(project, _debian_target(job, target))
    return Recipe(
        target,
        variant.arch,
        ("build-essential", "ccache", *tools, *others),
        (pkg_config, *build_dependencies(project, variant)),
        read_keys(target, job.workspace.folder),
    )


def _debian_target(job: Job, fallback: Target) -> Target:
    return job.variant.target if job.variant.target.format == "deb" else fallback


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
