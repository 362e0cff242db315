"""Enters a bootstrapped root with bubblewrap: read-only, without network and without privileges."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from buildkit.errors import MissingTool
from buildkit.facts.arches import Arch
from buildkit.roots.bootstrap import Recipe
from buildkit.roots.host import Root, distro_path, host_arch
from buildkit.system.process import Command

EMULATOR = "/run/qemu"


class Sandbox(Root):
    isolated = True

    def __init__(self, recipe: Recipe, mounts: Mapping[str, Path]) -> None:
        """`mounts` maps the root's mount points to the host's folders, innermost first."""
        self.distro, self.release = recipe.target.distro_name, recipe.target.release
        self.folder, self.mounts = recipe.folder, mounts
        self._emulator = [] if recipe.arch == host_arch() else [emulator(recipe.arch), EMULATOR]

    def path(self, path: Path) -> Path:
        point, folder = next(pair for pair in self.mounts.items() if path.is_relative_to(pair[1]))
        return Path("/", point, path.relative_to(folder))

    def wrap(self, command: Command, cwd: Path) -> Command:
        binds = [
            word
            for point, folder in self.mounts.items()
            for word in ("--ro-bind" if point == "source" else "--bind", folder, f"/{point}")
        ]
        return [
            shutil.which("bwrap", path=distro_path()) or "bwrap",
            *("--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL"),
            *("--hostname", "buildkit", "--die-with-parent"),
            *("--ro-bind", self.folder, "/", "--dev", "/dev", "--proc", "/proc"),
            *("--tmpfs", "/tmp", "--tmpfs", "/var/tmp", "--tmpfs", "/run"),
            *(["--ro-bind", *self._emulator] if self._emulator else []),
            *binds,
            *("--chdir", self.path(cwd), "--"),
            *command,
        ]


def emulator(arch: Arch) -> str:
    """A static qemu runs in any root, and meson calls it directly, so binfmt is not needed."""
    if found := shutil.which(f"qemu-{arch.qemu}-static", path=distro_path()):
        return found
    raise MissingTool(
        f"qemu-{arch.qemu}-static is not installed",
        f"run: buildkit doctor --install --arch {arch.name}",
    )
