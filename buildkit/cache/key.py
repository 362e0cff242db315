"""All that a build depends on beside its sources, in named parts, so that a miss can say why."""

import itertools
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence

from buildkit.errors import UsageError
from buildkit.facts.arches import Arch
from buildkit.roots.host import SYSTEM_PATH, Root
from buildkit.system.files import digest
from buildkit.system.hashes import Hashes, changed_names, signature

Parts = Mapping[str, Mapping[str, str]]

_PROGRAMS = ("cc", "c++", "ld", "as", "pkg-config", "python3")
_SEARCH_PATHS = ("PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "LIBRARY_PATH", "LD_LIBRARY_PATH")
# Where a library that dpkg does not know can appear, and where the distro's tools are set up.
_LOCAL_FOLDERS = (
    "/usr/local/lib /usr/local/lib/pkgconfig /usr/local/lib/{0} /usr/local/lib/{0}/pkgconfig "
    "/usr/local/share/pkgconfig /usr/local/include /usr/lib/pkgconfig /usr/lib/{0}/pkgconfig "
    "/usr/share/pkgconfig /etc/rpm /etc/dpkg"
)
_MOST_PASSED_FILES = 200_000


def key_of(parts: Parts) -> str:
    return digest(json.dumps(parts, sort_keys=True))


def host_parts(
    variables: Mapping[str, str], programs: Sequence[str], path: str, arch: Arch, hashes: Hashes
) -> Parts:
    """The tools and libraries that dpkg may not know of."""
    chosen = [word for name in ("CC", "CXX") for word in variables.get(name, "").split()]
    files = {name: shutil.which(name, path=path) for name in (*_PROGRAMS, *programs, *chosen)}
    tools = {name: hashes.of(file) for name, file in files.items() if file}
    local = (folder for folder in path.split(":") if folder not in SYSTEM_PATH.split(":"))
    folders = [folder for name in _SEARCH_PATHS for folder in variables.get(name, "").split(":")]
    folders += re.findall(r"-L\s*(/\S+)", variables.get("LDFLAGS", ""))
    folders += _LOCAL_FOLDERS.format(arch.multiarch).split()
    return {
        "tools": tools | {"PATH": digest(path)} | {folder: hashes.of(folder) for folder in local},
        "libraries": {
            entry.path: _identity(hashes, entry)
            for folder in filter(os.path.isdir, folders)
            for entry in os.scandir(folder)
            if entry.is_file()
        },
    }


def root_parts(root: Root, variables: Mapping[str, str]) -> Parts:
    return {
        "the root": {"name": f"{root.distro} {root.release} {root.folder.name}"},
        "installed packages": root.installed(),
        "the environment": {name: digest(value) for name, value in variables.items()},
    }


def passed_files(passed: Mapping[str, str], hashes: Hashes) -> Parts:
    """The content of each file and folder that a variable of `pass-env` names."""
    files: dict[str, str] = {}
    for name, value in passed.items():
        # A relative path leads into the staged copy, and so to sources. A URL names no file.
        places = {value, *value.split(":")} if "://" not in value else {value}
        outside = sorted(filter(os.path.isabs, places))
        found = (path for place in outside for path in _all_below(place, set()))
        if len(paths := list(itertools.islice(found, _MOST_PASSED_FILES + 1))) > _MOST_PASSED_FILES:
            problem = f"{name}, of project.pass-env, names over {_MOST_PASSED_FILES} files"
            raise UsageError(problem, "the cache's key covers them all; name a smaller folder")
        files |= {path: hashes.of(path) for path in paths}
    return {"files named in pass-env": files}


def _all_below(path: str, seen: set[str]) -> Iterator[str]:
    """Links are followed, as a test would."""
    if os.path.exists(path):
        yield path
    if os.access(path, os.R_OK) and os.path.isdir(path) and os.path.realpath(path) not in seen:
        seen.add(os.path.realpath(path))
        for name in os.listdir(path):
            yield from _all_below(os.path.join(path, name), seen)


def _identity(hashes: Hashes, entry: os.DirEntry[str]) -> str:
    """A search folder may hold gigabytes that the build never reads."""
    status = entry.stat()
    return hashes.of(entry.path, status) if status.st_size < 100_000 else signature(status)


def describe_changes(old: Parts, new: Parts) -> str:
    changes = []
    for part in {**old, **new}:
        if names := changed_names(old.get(part, {}), new.get(part, {})):
            more = f" and {len(names) - 3} more" if names[3:] else ""
            changes.append(f"{part} changed ({', '.join(names[:3])}{more})")
    return "; ".join(changes)
