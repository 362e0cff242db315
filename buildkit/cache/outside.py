"""What a build read outside its project, as it was when the build read it."""

import glob
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.cache import ccache
from buildkit.facts.arches import Arch
from buildkit.roots.host import Root
from buildkit.system.hashes import Hashes

_UNKNOWN = "changed during the build"  # equal to no hash
_NO_FILES = ("/dev/", "/proc/", "/sys/")
_CLOCK_TICK_NS = 20_000_000  # by which a file's times may lag
_INCLUDE_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")


class Outside(NamedTuple):
    hashes: Hashes
    own: Sequence[Path]  # the folders that are not outside
    since: int  # when the build began, in nanoseconds

    def holds(self, path: str) -> bool:
        return not f"{path}/".startswith((*(f"{folder}/" for folder in self.own), *_NO_FILES))

    def include_path(self, folders: Iterable[str]) -> dict[str, str]:
        """The names in each folder where a new header would be found."""
        paths = (below for top in filter(self.holds, folders) for below in self._folders(top))
        return self._as_read(paths)

    def inputs(
        self, compiled: Collection[str], mentioned: Iterable[str], include_path: Collection[str]
    ) -> dict[str, str]:
        """The files, and the names in the folders of the headers."""
        headers = list(filter(self.holds, compiled))
        files = [*headers, *filter(self.holds, mentioned)]
        # Configuration may have read a header that no source includes.
        for top in filter(self.holds, include_path):
            if not f"{top}/".startswith(ccache.DISTRO_HEADERS):
                files += (
                    h for f in self._folders(top) for h in glob.glob(f"{glob.escape(f)}/*.h*")
                )
        files += filter(self.holds, _assembled(compiled, include_path))
        folders = {os.path.dirname(header) for header in headers}
        return self._as_read([*filter(os.path.isfile, files), *folders])

    def _folders(self, top: str) -> Iterator[str]:
        yield top
        # dpkg accounts for what is below the distro's, and there are thousands.
        if not f"{top}/".startswith(ccache.DISTRO_HEADERS):
            for folder, names, _ in os.walk(top):
                names[:] = [n for n in names if n != ".git" and self.holds(f"{folder}/{n}")]
                yield from (os.path.join(folder, name) for name in names)

    def _as_read(self, paths: Iterable[str]) -> dict[str, str]:
        """Hashes first, so that a change in between shows in the times."""
        hashes = {path: self.hashes.of(path) for path in paths}
        parents = {os.path.dirname(path) for path in hashes}
        above = {str(step) for parent in parents for step in (Path(parent), *Path(parent).parents)}
        swapped = tuple(f"{folder}/" for folder in above if self._was_replaced(folder))
        return {
            path: _UNKNOWN if path.startswith(swapped) or self._has_changed(path) else sha
            for path, sha in hashes.items()
        }

    def _has_changed(self, path: str) -> bool:
        statuses = (os.lstat(path), os.stat(path)) if os.path.exists(path) else ()
        return any(status.st_ctime_ns >= self.since - _CLOCK_TICK_NS for status in statuses)

    def _was_replaced(self, folder: str) -> bool:
        """By a new link or a rename. A new file in it moves both of its times alike."""
        if not os.path.lexists(folder):
            return False
        status = os.lstat(folder)
        moved = stat.S_ISLNK(status.st_mode) or status.st_ctime_ns != status.st_mtime_ns
        return moved and status.st_ctime_ns >= self.since - _CLOCK_TICK_NS


def default_include_path(root: Root, env: Mapping[str, str], arch: Arch) -> list[str]:
    """What the host's compilers search without being told on the command line."""
    if root.isolated:
        return []
    given = [folder for name in _INCLUDE_VARIABLES for folder in env.get(name, "").split(":")]
    usual = ["/usr/local/include", f"/usr/include/{arch.multiarch}", "/usr/include"]
    return [os.path.normpath(folder) for folder in (*given, *usual) if os.path.isabs(folder)]


def _assembled(compiled: Collection[str], include_path: Collection[str]) -> set[str]:
    """Every file that an assembler's include may have found."""
    found: set[str] = set()
    while names := {n for each in ccache.assembler_includes(compiled).values() for n in each}:
        places = (os.path.join(folder, name) for name in names for folder in ("/", *include_path))
        compiled = {*filter(os.path.isfile, places)} - found
        found |= compiled
    return found
