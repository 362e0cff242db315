"""After an edit to compiled files alone: ninja, then only the packages that it touched.

Which those are is a guess from the files that meson installs from. It is checked against what
was then really installed, so a wrong guess costs time and nothing else.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from buildkit.build import mesondir
from buildkit.build.claims import Owners, check_claims
from buildkit.build.packager import Packager, Unchanged
from buildkit.build.warmth import WarmTree
from buildkit.formats.rpm.view import spec_path
from buildkit.roots.host import distro_tool
from buildkit.system.files import digest, walk

# Steps whose commands say all: they read nothing that only the distro's tool would set.
_PLAIN_STEP = re.compile(r"\[\d+/\d+\] (Compiling|Linking|Generating symbol file) |ninja: no work")
# In readelf's output: a file's start, a library, or a symbol without its address and size.
_LINKAGE = re.compile(
    r"^(File): |\((NEEDED|SONAME)\)(.*)|^ *\d+: \w+ +\w+ (.*?) (?:\d+|([A-Z]{3})) (.*)",
    re.MULTILINE,
)


def take_shortcut(packager: Packager, tree: WarmTree, env: Mapping[str, str]) -> bool | None:
    """Whether the packages were made, or None if they must be made the long way."""
    job, before = packager.job, tree.packed
    project = job.project
    customised = project.templates or {"debian/rules", spec_path(project)} & {*project.unmanaged}
    if not before or customised:
        return None
    plan = job.ask(["ninja", "-n"], packager.build, env).splitlines()
    if not all(map(_PLAIN_STEP.match, plan)):
        return None
    job.stage("compile")
    if not job.execute(["ninja", "-v", f"-j{job.jobs}"], packager.build, env):
        return False
    tree.packed = {}
    packages, origins = before["packages"], _origins(packager)
    untouched = {
        name
        for name, package in packages.items()
        if all(job.run.hashes.of(path) == sha for path, sha in package["origins"].items())
    }
    same = Unchanged(untouched, _linkage(origins) == before["linkage"])
    if not packager.repack(dict(env), same):
        return False
    after, reused = (
        packed_state(packager, check_claims(job, packager.destdir)),
        packager.reused(same),
    )
    right = [after["packages"][n]["installed"] == packages[n]["installed"] for n in reused.packages]
    right += [after["linkage"] == before["linkage"]] * reused.linkage
    return all(right) or None


def packed_state(packager: Packager, owners: Owners) -> dict[str, Any]:
    """For each package, the files that it is made from and a hash of what they became."""
    job, origins = packager.job, _origins(packager)
    packages = {
        name: {
            "origins": {origins[f]: job.run.hashes.of(origins[f]) for f in files if f in origins},
            "installed": _installed(packager, files),
        }
        for name, files in owners.items()
    }
    installed = {path: entry.path for path, entry in walk(packager.destdir, "/")}
    return {"packages": packages, "linkage": _linkage(installed)}


def _linkage(files: Mapping[str, str]) -> str:
    """A hash of what decides library dependencies. `files` are by their installed paths."""
    linked = {path: files[path] for path in sorted(files) if _is_executable(files[path])}
    command = ["xargs", "--null", "readelf", "--wide", "--dynamic", "--dyn-syms"]
    said = distro_tool(command, input="\0".join(linked.values()), check=False).stdout
    return digest(repr([list(linked), _LINKAGE.findall(said)]))


def _is_executable(file: str) -> bool:
    """As all that a linker writes is, libraries included."""
    return os.path.isfile(file) and not os.path.islink(file) and os.access(file, os.X_OK)


def _origins(packager: Packager) -> dict[str, str]:
    """Where each installed file comes from, as far as meson says."""
    inside, origins = packager.job.root.path(packager.tree), dict[str, str]()
    for path, place in mesondir.introspect(packager.build, "installed").items():
        if Path(path).is_relative_to(inside):
            origin, place = packager.tree / Path(path).relative_to(inside), os.path.normpath(place)
            if origin.is_dir():
                origins |= {name: entry.path for name, entry in walk(origin, f"{place}/")}
            else:
                origins[place] = str(origin)
    return origins


def _installed(packager: Packager, files: list[str]) -> str:
    def identity(file: str) -> str:
        if os.path.islink(file):
            return os.readlink(file)
        return f"{os.stat(file).st_mode} {packager.job.run.hashes.of(file)}"

    return digest(repr([(path, identity(f"{packager.destdir}{path}")) for path in sorted(files)]))
