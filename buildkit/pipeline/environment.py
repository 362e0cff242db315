"""The environment of a build and its tests: one allow-list, which the cache's key holds too."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from buildkit.cache import ccache
from buildkit.cache.key import Parts, host_parts, passed_files, root_parts
from buildkit.facts import variables
from buildkit.facts.tools import TOOLS
from buildkit.model.project import Project
from buildkit.pipeline.plan import Plan
from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.host import Root, host_arch
from buildkit.system.hashes import Hashes
from buildkit.workspace.sources import Sources

_FAKETIME = "/usr/$LIB/faketime/libfaketime.so.1"  # the loader fills in $LIB
# A build has its own value of these, or a shell sets them.
_NEVER_MISSED = re.compile(r"PATH|HOME|PWD|OLDPWD|SHLVL|_|LANG\w*|LC_\w+|TZ|DESTDIR|CCACHE_DIR")


def passed_variables(project: Project) -> dict[str, str]:
    switches = {switch.variable for switch in project.switches}
    names = (n for n in os.environ if any(fnmatchcase(n, glob) for glob in project.pass_env))
    return {name: os.environ[name] for name in sorted(names) if name not in switches}


def keyed_variables(project: Project, root: Root) -> dict[str, str]:
    usual = {
        n: value for n, value in sorted(os.environ.items()) if value and root.keyed.fullmatch(n)
    }
    return usual | passed_variables(project) if root.transparent else usual


def recorded_variables(project: Project, root: Root) -> dict[str, str | None]:
    keyed = keyed_variables(project, root).items()
    return {n: value if re.fullmatch(variables.COMPILERS, n) else None for n, value in keyed}


def surroundings(plan: Plan, root: Root, path: str, tools: Sequence[str], hashes: Hashes) -> Parts:
    """The key's parts for all that the environment and the root bring."""
    keyed = keyed_variables(plan.project, root)
    passed = passed_files(passed_variables(plan.project), hashes)
    parts = {**root_parts(root, keyed), **passed}
    if not root.isolated:
        programs = [tool.program for purpose in tools for tool in TOOLS[purpose]]
        parts |= host_parts(keyed, programs, path, plan.variant.arch, hashes)
    return parts


def base_environment(plan: Plan, root: Root, path: str, jobs: int) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if root.unkeyed.fullmatch(name)}
    for name, value in keyed_variables(plan.project, root).items():
        env[name] = str(root.path(Path(value))) if root.isolated and names_path(value) else value
    env.update(PATH=path, LC_ALL="C.UTF-8")
    if not root.transparent:
        return env
    if not root.isolated and os.path.isdir(hosts := os.path.expanduser("~/.distcc")):
        env.setdefault("DISTCC_DIR", hosts)  # packaging gets another home
    env |= ccache.settings(root.path(ccache.folder()), env) | plan.system.parallel_tests(jobs)
    if not plan.request.cache:
        env |= ccache.OFF
    if plan.variant.arch != host_arch():
        env["EXE_WRAPPER"] = EMULATOR
    if days := plan.request.days_ahead:
        env.update(LD_PRELOAD=_FAKETIME, FAKETIME=f"+{days}d", NO_FAKE_STAT="1")
    return plan.system.environment(
        env, has_ccache=root.isolated or bool(shutil.which("ccache", path=path))
    )


def names_path(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)


def withheld(env: Mapping[str, str]) -> list[str]:
    return sorted(
        name for name in os.environ if name not in env and not _NEVER_MISSED.fullmatch(name)
    )


def withheld_hint(project: Project, env: Mapping[str, str], sources: Sources) -> str:
    """For a failure: the variables that are set here, that the sources use, and that it lacked."""
    switches = {switch.variable for switch in project.switches}
    if not (
        names := [name for name in withheld(env) if name.isidentifier() and name not in switches]
    ):
        return ""
    use = re.compile(rf"""[$"'{{]({"|".join(names)})\b(?![ .-])|\$({"|".join(names)})\b""".encode())
    if not (used := sorted({(one[1] or one[2]).decode() for one in sources.mentions(use)})):
        return ""
    return (
        f"not passed on from your environment: {', '.join(used)}; if needed, see project.pass-env"
    )
