"""Facts about this machine, and the simplest root: the machine itself."""

import contextlib
import functools
import os
import platform
import re
import shutil
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from buildkit.errors import MissingTool, UsageError
from buildkit.facts import variables
from buildkit.facts.arches import ARCH_BY_ANY_NAME, Arch
from buildkit.facts.distros import DISTROS
from buildkit.facts.tools import EVERYDAY_PURPOSES, TOOLS, Tool
from buildkit.model.conditions import Target
from buildkit.roots import apt
from buildkit.system.hashes import signature
from buildkit.system.process import Command, capture

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# Asked once, since the first call of sysconfig is not safe among threads.
_OURS = {sysconfig.get_path("scripts"), sysconfig.get_path("scripts", "posix_user")}


class Root:
    """Where commands run. This one is the host, and the other kinds differ from it."""

    isolated = False  # whether it has tools and libraries of its own
    transparent = True  # whether we can run single steps in it, and know all that it holds
    keyed = re.compile(variables.TOOLCHAIN)  # the variables that it lets in
    unkeyed = re.compile(f"{variables.CCACHE_LIMITS}|{variables.SERVERS}|TMPDIR")
    folder = Path("/")

    def __init__(self) -> None:
        self.distro, self.release = host_release()

    def prepare(
        self, tools: Sequence[str], on_start: Callable[[], None], on_line: Callable[[str], None]
    ) -> None:
        """Sees to it that it has the tools for these purposes. `on_start` warns of a long wait."""
        require_tools(*tools)

    def remarks(self) -> list[str]:
        """What its user should know, once it is prepared."""
        return []

    def unmet(self, clauses: Sequence[str]) -> list[str]:
        """Those of the build dependencies that it lacks."""
        return apt.unmet(clauses)

    def exclusive(self) -> contextlib.AbstractContextManager[None]:
        """Held while a build runs in it."""
        return contextlib.nullcontext()

    def search_path(self, on_host: str) -> str:
        return on_host

    def path(self, path: Path) -> Path:
        """What a path of the host is called inside."""
        return path

    def host_path(self, path: str) -> str:
        """The reverse. Empty for the root's own files, which never change."""
        return path

    def wrap(self, command: Command, cwd: Path) -> Command:
        return command

    def added_packages(self) -> Sequence[Path]:
        """Those that it has beyond its repositories'."""
        return ()

    def is_of(self, target: Target) -> bool:
        return (self.distro, self.release) == (target.distro_name, target.release)

    def installed(self) -> Mapping[str, str]:
        return installed_packages(self.folder)


def host_arch() -> Arch:
    if (machine := platform.machine()) not in ARCH_BY_ANY_NAME:
        raise UsageError(f"this machine's architecture, {machine}, is not supported")
    return ARCH_BY_ANY_NAME[machine]


def host_release() -> tuple[str, str]:
    facts = platform.freedesktop_os_release()
    return facts["ID"], facts.get("VERSION_ID") or facts.get("VERSION_CODENAME", "")


def host_target() -> Target:
    """The host's own distro, as something to make a root of."""
    distro, release = host_release()
    if distro not in DISTROS:
        raise UsageError(
            f"a root of this machine's distro, {distro}, cannot be made", "try --root clean"
        )
    numbers = {codename: number for number, codename in DISTROS[distro].codenames.items()}
    return Target("host", distro, numbers.get(release, release), (host_arch(),))


def installed_packages(folder: Path) -> Mapping[str, str]:
    """Read from dpkg's database, which is ten times quicker than asking dpkg-query."""
    status = folder / "var/lib/dpkg/status"
    return _installed(status, signature(status.stat())) if status.exists() else {}


@functools.cache
def _installed(status: Path, as_of: str) -> Mapping[str, str]:
    text = status.read_bytes()
    others = rb"\n(?:.+\n)*?"
    fields = (rb"Package: (\S+)", rb"Status: \w+ ok installed", rb"Architecture: (\S+)")
    found = re.findall(others.join((*fields, rb"Version: (\S+)")), text)
    return {(name + b":" + arch).decode(): version.decode() for name, arch, version in found}


def distro_path() -> str:
    """The PATH without Python environments, so that packages are made by the distro's tools."""

    def is_python(folder: Path) -> bool:
        markers = (folder.parent / "pyvenv.cfg", folder.parent / "conda-meta")
        return str(folder) in _OURS or folder.name == "shims" or any(map(os.path.exists, markers))

    folders = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    system = SYSTEM_PATH.split(":")
    return ":".join(str(f) for f in folders if str(f) in system or not is_python(f))


def distro_tool(
    command: Command, env: Mapping[str, str] | None = None, **options: Any
) -> "CompletedProcess[str]":
    """Runs one of the distro's tools for its output, without the user's settings or language."""
    plain = {"PATH": distro_path(), "LC_ALL": "C.UTF-8", "TZ": "UTC", "HOME": "/nonexistent"}
    return capture(
        command, env={**plain, "TMPDIR": tempfile.gettempdir(), **(env or {})}, **options
    )


def sorts_below(first: str, second: str) -> bool:
    """Whether dpkg takes one version for older than another."""
    command = ["dpkg", "--compare-versions", first, "lt", second]
    return distro_tool(command, check=False).returncode == 0


def missing_tools(purposes: Iterable[str]) -> list[Tool]:
    path = distro_path()
    tools = dict.fromkeys(tool for purpose in purposes for tool in TOOLS[purpose])
    return [tool for tool in tools if not shutil.which(tool.program, path=path)]


def require_tools(*purposes: str) -> None:
    if missing := missing_tools(purposes):
        names = ", ".join(f"{tool.program} (package {tool.package})" for tool in missing)
        everyday = {*purposes} <= {*EVERYDAY_PURPOSES}
        hint = f"run: buildkit doctor --install{'' if everyday else ' --all'}"
        raise MissingTool(f"missing tools: {names}", hint)
