"""All that a build's result depends on, in named parts, so that a miss can say what changed."""

import os
import re
import shutil
from collections.abc import Mapping

from buildkit.build.environment import relevant_variables
from buildkit.build.job import Job
from buildkit.workspace.hashes import signature

Parts = Mapping[str, Mapping[str, str]]

_PROGRAMS = "cc c++ ld as meson ninja pkg-config python3 make dh dpkg-buildpackage rpmbuild"
_SEARCH_PATHS = ("PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "LIBRARY_PATH", "LD_LIBRARY_PATH")
# Where a library that dpkg does not know can appear, and where the distro's tools are set up.
_LOCAL_FOLDERS = (
    "/usr/local/lib /usr/local/lib/pkgconfig /usr/local/lib/{0} /usr/local/lib/{0}/pkgconfig "
    "/usr/local/share/pkgconfig /usr/local/include /usr/lib/pkgconfig /usr/lib/{0}/pkgconfig "
    "/usr/share/pkgconfig /etc/rpm /etc/dpkg"
)


def system_parts(job: Job, path: str) -> dict[str, Mapping[str, str]]:
    variables = relevant_variables(job)
    parts = {"the environment": variables, "installed packages": job.root.installed()}
    if job.root.isolated:
        return parts
    chosen = [word for name in ("CC", "CXX") for word in variables.get(name, "").split()]
    programs = {name: shutil.which(name, path=path) for name in (*_PROGRAMS.split(), *chosen)}
    parts["tools"] = {name: job.run.hashes.of(file) for name, file in programs.items() if file}
    folders = [folder for name in _SEARCH_PATHS for folder in variables.get(name, "").split(":")]
    folders += re.findall(r"-L\s*(/\S+)", variables.get("LDFLAGS", ""))
    folders += _LOCAL_FOLDERS.format(job.variant.arch.multiarch).split()
    parts["libraries"] = {
        entry.path: _identity(job, entry)
        for folder in filter(os.path.isdir, folders)
        for entry in os.scandir(folder)
        if entry.is_file()
    }
    return parts


def _identity(job: Job, entry: os.DirEntry[str]) -> str:
    """A search folder may hold gigabytes that the build never reads."""
    status = entry.stat()
    return job.run.hashes.of(entry.path, status) if status.st_size < 100_000 else signature(status)


def changed_names(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in old.items() ^ new.items()}) if old != new else []


def describe_changes(old: Parts, new: Parts) -> str:
    changes = []
    for part in {**old, **new}:
        if names := changed_names(old.get(part, {}), new.get(part, {})):
            more = f" and {len(names) - 3} more" if names[3:] else ""
            changes.append(f"{part} changed ({', '.join(names[:3])}{more})")
    return "; ".join(changes)
