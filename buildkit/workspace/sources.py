"""The files that make up a project: what git tracks or would track, or else all of them."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from buildkit.errors import Failure
from buildkit.system import process
from buildkit.system.files import cache_folder
from buildkit.system.inputs import CONFIG
from buildkit.workspace.hashes import Hashes
from buildkit.workspace.workspace import DIST, WORK, Workspace

# Marks of a build folder, a virtual environment and a cache.
_NOT_SOURCE = ("meson-private", "pyvenv.cfg", "CACHEDIR.TAG")
_NEVER_SOURCE = {".git", ".hg", ".svn", WORK, "__pycache__"}
# What a plain dpkg-buildpackage leaves behind. Its stamp would make ours skip the tests.
_DEBHELPER_STATE = (
    r"\.debhelper|tmp|files|debhelper-build-stamp|[^/]*\.(substvars|debhelper(\.log)?)"
)


def list_sources(workspace: Workspace, hashes: Hashes) -> dict[str, str]:
    """Each file's path, with `f:<hash>`, `x:<hash>` if executable, or `l:<target>` for a link."""
    folder, project = str(workspace.folder), workspace.project
    paths = [*_own_files(folder), CONFIG, *project.unmanaged, *filter(None, [project.license_file])]
    for source in project.extra_sources:
        path = source.value.path
        paths += (
            _from_disk(f"{folder}/{path}", f"{path}/")
            if os.path.isdir(f"{folder}/{path}")
            else [path]
        )
    staging = "|".join(re.escape(p.names.get("deb", "tmp")) for p in project.packages.values())
    cache = re.escape(os.path.relpath(cache_folder(), folder))
    excluded = re.compile(
        rf"({DIST}|{re.escape(WORK)}|{cache}|obj-(deb|rpm)|debian/({_DEBHELPER_STATE}|{staging}))(/|$)"
    )
    return dict(_entries(folder, [path for path in paths if not excluded.match(path)], hashes))


def list_folder(folder: Path, hashes: Hashes) -> dict[str, str]:
    """The same, for a project that has no config yet."""
    return dict(_entries(str(folder), _own_files(str(folder)), hashes))


def _own_files(folder: str) -> list[str]:
    paths = _from_git(folder)
    if "meson.build" not in map(os.path.basename, paths):  # no repository, or one that ignores us
        return list(_from_disk(folder))
    return paths


def _entries(folder: str, paths: list[str], hashes: Hashes) -> Iterator[tuple[str, str]]:
    for path in paths:
        file = f"{folder}/{path}"
        try:
            status = os.lstat(file)
            if stat.S_ISLNK(status.st_mode):
                # A link to /dev/null, say, has no content to take.
                if not (os.path.isfile(file) or os.path.isdir(file)) or _stays_inside(folder, path):
                    yield path, f"l:{os.readlink(file)}"
                    continue
                status = os.stat(file)  # a staged copy could not follow it, so take the content
        except (FileNotFoundError, NotADirectoryError):
            continue  # removed, and git does not know yet
        if stat.S_ISDIR(status.st_mode):  # a submodule, a nested repository or such a link
            if not Path(folder).resolve().is_relative_to(os.path.realpath(file)):
                inner = _from_git(file) if os.path.exists(f"{file}/.git") else _from_disk(file)
                yield from _entries(folder, [f"{path.rstrip('/')}/{p}" for p in inner], hashes)
        elif stat.S_ISREG(status.st_mode):
            if not (sha := hashes.of(file, status)):
                raise Failure(f"{path} cannot be read")
            yield path, f"{'x' if status.st_mode & stat.S_IXUSR else 'f'}:{sha}"


def _stays_inside(folder: str, path: str) -> bool:
    target = os.readlink(f"{folder}/{path}")
    reached = os.path.normpath(os.path.join(os.path.dirname(path), target))
    return not os.path.isabs(target) and reached.split("/")[0] != ".."


def _from_git(folder: str) -> list[str]:
    if not shutil.which("git"):
        return []
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    return process.capture(command, cwd=Path(folder), check=False).stdout.split("\0")[:-1]


def _from_disk(folder: str, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if entry.name not in _NEVER_SOURCE]
    if prefix and any(entry.name in _NOT_SOURCE for entry in entries):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _from_disk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name
