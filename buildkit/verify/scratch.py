"""A throw-away root: a writable layer over a cached root, entered without network or privileges."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import CompletedProcess

from buildkit.errors import Failure
from buildkit.roots.bootstrap import Recipe
from buildkit.roots.host import SYSTEM_PATH, distro_tool, host_arch
from buildkit.roots.sandbox import EMULATOR, emulator
from buildkit.system.files import walk
from buildkit.system.process import Command

# bubblewrap has overlays of its own only from 0.11 on, which Ubuntu 24.04 lacks.
_MOUNT = "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr overlay root"
_TIMEOUT = 600


class ScratchRoot:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe, self._folder = recipe, folder
        self.place = folder / "root"  # where it is mounted while a command runs
        for name in ("upper", "work", "root", "shared"):
            (folder / name).mkdir()
        (folder / "lower").symlink_to(recipe.folder)  # mount options cannot hold every path
        if (trial := self.run(["true"])).returncode:
            reason = trial.stdout.strip().partition("\n")[0]
            raise Failure(f"a throw-away root needs overlayfs in a user namespace ({reason})")

    def bring(self, files: Sequence[Path]) -> list[str]:
        """Copies files in, and returns their paths there."""
        return [f"/build/{Path(shutil.copy(file, self._folder / 'shared')).name}" for file in files]

    def run(self, command: Command) -> "CompletedProcess[str]":
        mounts: list[str | Path] = ["--bind", self.place, "/", "--dev", "/dev", "--proc", "/proc"]
        mounts += ["--tmpfs", "/tmp", "--tmpfs", "/run", "--bind", "shared", "/build"]
        if self.recipe.arch != host_arch():
            mounts += ["--ro-bind", emulator(self.recipe.arch), EMULATOR]
        return self._enter([*mounts, "--chdir", "/build", "--setenv", "PATH", SYSTEM_PATH], command)

    def run_from_host(self, command: Command) -> "CompletedProcess[str]":
        """For a tool that the root lacks. It can write only to the root, at `place`."""
        mounts: list[str | Path] = ["--ro-bind", "/", "/", "--dev", "/dev"]
        mounts += ["--bind", self.place, self.place, "--dev", self.place / "dev"]
        return self._enter([*mounts, "--tmpfs", self.place / "run"], command)

    def new_paths(self) -> Iterator[str]:
        """What is in the root now, and was not at the start."""
        for path, _ in walk(self._folder / "upper", "/"):
            before = self.recipe.folder / path[1:]
            if not before.is_symlink() and not before.exists():
                yield path

    def _enter(self, options: Command, command: Command) -> "CompletedProcess[str]":
        namespace = ["unshare", "--map-root-user", "--mount"]
        mounted = ["sh", "-c", f'exec 2>&1; {_MOUNT} && exec "$@"', "sh"]
        sandbox = ["bwrap", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
        return distro_tool(
            [*namespace, *mounted, *sandbox, *options, "--", *command],
            cwd=self._folder,
            env={"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": "/tmp"},
            check=False,
            timeout=_TIMEOUT,
        )
