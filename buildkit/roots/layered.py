"""A cached root with built packages on top, in a layer that is cached too."""

import contextlib
import fcntl
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.model.binaries import BinaryPackage
from buildkit.roots.bootstrap import Recipe, ensure_root
from buildkit.roots.bootstrapped import BootstrappedRoot
from buildkit.roots.bubblewrap import Mount
from buildkit.roots.host import installed_packages
from buildkit.roots.overlay import Overlay
from buildkit.system.files import digest, file_digest, locked, remove
from buildkit.system.process import Command

_MOUNT = '(cd "$0" && mount -t overlay -o lowerdir=upper:lower,userxattr overlay root) && exec "$@"'
_KEPT = 32  # layers


class Addition(NamedTuple):
    packages: Sequence[BinaryPackage]
    clauses: Sequence[str]  # the Debian dependencies that the root below must satisfy
    install: Callable[[Overlay], None]


class LayeredRoot(BootstrappedRoot):
    """Its `folder` is the layer's, whose name stands for all that it holds."""

    def __init__(
        self, recipe: Recipe, mounts: Sequence[Mount], refresh: bool, addition: Addition
    ) -> None:
        super().__init__(recipe, mounts, refresh)
        self._addition = addition

    def prepare(
        self, tools: Sequence[str], on_start: Callable[[], None], on_line: Callable[[str], None]
    ) -> None:
        super().prepare(tools, on_start, on_line)
        if lacking := _lacking(self._addition.clauses, self.recipe):
            self.recipe = self.recipe._replace(libraries=(*self.recipe.libraries, *lacking))
            self.base = ensure_root(self.recipe, on_start, on_line, self._refresh)
        hashes = sorted(file_digest(package.file) for package in self._addition.packages)
        name = digest(repr((self.base.name, self.base.stat().st_ino, hashes)))[:12]
        self.folder = self.base.with_name(f"layer-{self.recipe.arch.deb}-{name}")
        with locked(Path(f"{self.folder}.lock")):
            if not self.folder.is_dir():
                self._make()
            os.utime(self.folder)
            # Held until this process ends, so that no other one takes the layer for unused.
            fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_SH)
        _trim(self.folder.parent)

    def _make(self) -> None:
        remove(partial := Path(f"{self.folder}.partial"))
        partial.mkdir()
        try:
            self._addition.install(Overlay(self.recipe, partial))
            for name in ("work", "shared"):
                remove(partial / name)
            partial.rename(self.folder)
        finally:
            remove(partial)

    def overlay(self, folder: Path) -> Overlay:
        return Overlay(self.recipe, folder, self.folder / "upper")

    def added_packages(self) -> Sequence[Path]:
        return [package.file for package in self._addition.packages]

    def installed(self) -> Mapping[str, str]:
        added = {f"{one.name}:{one.arch}": one.version for one in self._addition.packages}
        return {**installed_packages(self.base), **added}

    def wrap(self, command: Command, cwd: Path) -> Command:
        mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, str(self.folder)]
        return [*mounted, *self._confined(self.folder / "root", command, cwd)]


def _lacking(clauses: Collection[str], recipe: Recipe) -> list[str]:
    """Without their bounds, so that the next version of a package needs no other root."""
    installed = installed_packages(recipe.folder)
    lacking = set()
    for clause in clauses:
        names = [choice.split()[0] for choice in clause.split("|")]
        arches = (recipe.arch.deb, "all")
        if not any(f"{n.partition(':')[0]}:{arch}" in installed for n in names for arch in arches):
            lacking.add(" | ".join(names))
    return sorted(lacking - {*recipe.libraries})


def _trim(roots: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # another run is trimming too
        layers = [one for one in roots.glob("layer-*") if not one.suffix]
        for layer in sorted(layers, key=os.path.getmtime, reverse=True)[_KEPT:]:
            with locked(lock := Path(f"{layer}.lock")), contextlib.ExitStack() as opened:
                opened.callback(os.close, descriptor := os.open(layer, os.O_RDONLY))
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(doomed := Path(f"{layer}.partial"))
                    remove(layer.rename(doomed))
                    lock.unlink()
