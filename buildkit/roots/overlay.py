"""A throw-away root: a writable layer over a cached root, entered without network or privileges."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import CompletedProcess

from buildkit.errors import Failure
from buildkit.roots import bubblewrap
from buildkit.roots.bootstrap import Recipe
from buildkit.roots.bubblewrap import DEVICES, PROCESSES, Mount, empty, read_only, writable
from buildkit.roots.host import SYSTEM_PATH, distro_path, distro_tool, host_arch
from buildkit.roots.ownerless import chown_filter
from buildkit.system.elf import loader_of
from buildkit.system.files import walk
from buildkit.system.process import Command

# bubblewrap has overlays of its own only from 0.11 on, which Ubuntu 24.04 lacks.
_MOUNT = "mount -t overlay -o lowerdir={},upperdir=upper,workdir=work,userxattr overlay root"
_TIMEOUT = 600
HOST = "/run/host"


class Overlay:
    def __init__(self, recipe: Recipe, folder: Path, layer: Path | None = None) -> None:
        """`layer` is the `upper` of an earlier one, which then lies between."""
        self.recipe, self._folder = recipe, folder
        self.upper, self._below = folder / "upper", {"lower": recipe.folder}
        if layer:
            self._below = {"layer": layer, **self._below}
        self.place = folder / "root"  # where it is mounted while a command runs
        for name in ("upper", "work", "root", "shared"):
            (folder / name).mkdir()
        for name, below in self._below.items():
            (folder / name).symlink_to(below)  # mount options cannot hold every path
        (folder / "filter").write_bytes(chown_filter(host_arch()))
        if (trial := self.run(["true"])).returncode:
            reason = trial.stdout.strip().partition("\n")[0]
            raise Failure(f"a throw-away root needs overlayfs in a user namespace ({reason})")

    def bring(self, files: Sequence[Path]) -> list[str]:
        """Copies files in, and returns their paths there."""
        return [f"/build/{Path(shutil.copy(file, self._folder / 'shared')).name}" for file in files]

    def run(self, command: Command, more: Sequence[Mount] = ()) -> "CompletedProcess[str]":
        mounts = [writable(self.place, "/"), DEVICES, PROCESSES, empty("/tmp"), empty("/run")]
        mounts += [writable("shared", "/build"), *bubblewrap.emulator_for(self.recipe.arch), *more]
        return self._enter(mounts, "/build", ["/usr/bin/env", f"PATH={SYSTEM_PATH}", *command])

    def run_from_host(self, command: Command, settings: Sequence[str]) -> "CompletedProcess[str]":
        """For a tool that the root lacks. It finds the host's files, read-only, below HOST.

        It starts inside, by the host's loader: Ubuntu's AppArmor leaves it no right to chroot.
        """
        program = Path(shutil.which(str(command[0]), path=distro_path()) or command[0]).resolve()
        loader = Path(loader_of(program)).resolve()
        start = [f"{HOST}{loader}", "--library-path", f"{HOST}{loader.parent}", f"{HOST}{program}"]
        return self.run([*settings, *start, *command[1:]], [read_only("/", HOST)])

    def new_paths(self) -> Iterator[str]:
        """What is in the root now, and was not at the start."""
        for path, _ in walk(self.upper, "/"):
            if not any(os.path.lexists(f"{below}{path}") for below in self._below.values()):
                yield path

    def _enter(self, mounts: list[Mount], cwd: str, command: Command) -> "CompletedProcess[str]":
        namespace = ["unshare", "--map-root-user", "--mount"]
        mount = _MOUNT.format(":".join(self._below))
        mounted = ["sh", "-c", f'exec 2>&1 9<filter; {mount} && exec "$@"', "sh"]
        mounts = [*mounts, Mount("--seccomp", "9")]
        return distro_tool(
            [*namespace, *mounted, *bubblewrap.confined(command, mounts, cwd, privileged=True)],
            cwd=self._folder,
            env={"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": "/tmp"},
            check=False,
            timeout=_TIMEOUT,
        )
