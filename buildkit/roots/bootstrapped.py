"""A root that mmdebstrap made, entered read-only, without network and without privileges."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from buildkit.facts import variables
from buildkit.roots import bubblewrap
from buildkit.roots.bootstrap import Recipe, days_old, ensure_root
from buildkit.roots.bubblewrap import Mount
from buildkit.roots.host import SYSTEM_PATH, Root, require_tools
from buildkit.roots.overlay import Overlay
from buildkit.system.process import Command

_PROCESSORS = "/sys/devices/system/cpu"


class BootstrappedRoot(Root):
    isolated = True
    keyed = re.compile("|".join(variables.FLAGS))  # the others name things of the host
    unkeyed = re.compile(variables.CCACHE_LIMITS)

    def __init__(self, recipe: Recipe, mounts: Sequence[Mount], refresh: bool = False) -> None:
        """`mounts` are the host's folders that a build sees, innermost first."""
        require_tools("roots")
        self.distro, self.release = recipe.target.distro_name, recipe.target.release
        self.folder, self.recipe, self._mounts = recipe.folder, recipe, mounts
        self.base, self._refresh = self.folder, refresh  # `base` is what mmdebstrap made
        self._emulator = bubblewrap.emulator_for(recipe.arch)

    def prepare(
        self, tools: Sequence[str], on_start: Callable[[], None], on_line: Callable[[str], None]
    ) -> None:
        self.folder = self.base = ensure_root(self.recipe, on_start, on_line, self._refresh)

    def remarks(self) -> list[str]:
        if (days := days_old(self.base)) < 7:
            return []
        return [f"its root is {days} days old; --refresh-root brings it up to date"]

    def search_path(self, on_host: str) -> str:
        return SYSTEM_PATH

    def path(self, path: Path) -> Path:
        mount = next((mount for mount in self._mounts if path.is_relative_to(mount.source)), None)
        return Path(mount.point, path.relative_to(mount.source)) if mount else path

    def host_path(self, path: str) -> str:
        for _, point, source in self._mounts:
            if f"{path}/".startswith(f"{point}/"):
                return f"{source}{path[len(os.fspath(point)) :]}"
        return ""

    def unmet(self, clauses: Sequence[str]) -> list[str]:
        return []

    def wrap(self, command: Command, cwd: Path) -> Command:
        return self._confined(self.folder, command, cwd)

    def overlay(self, folder: Path) -> Overlay:
        """A throw-away root over this one."""
        return Overlay(self.recipe, folder)

    def _confined(self, top: Path, command: Command, cwd: Path) -> Command:
        system = [bubblewrap.read_only(top, "/"), bubblewrap.DEVICES, bubblewrap.PROCESSES]
        system += map(bubblewrap.empty, ("/tmp", "/var/tmp", "/run"))
        if os.path.isdir(_PROCESSORS):  # libraries count the cores there
            system += [bubblewrap.empty("/sys"), bubblewrap.read_only(_PROCESSORS, _PROCESSORS)]
        mounts = [*system, *self._emulator, *self._mounts]
        return bubblewrap.confined(command, mounts, self.path(cwd))
