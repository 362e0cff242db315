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
from buildkit.build.packager import Packager
from buildkit.build.warmth import WarmTree
from buildkit.render.rpm import spec_path
from buildkit.system.files import digest, walk

# Steps whose commands say all: they read nothing that only the distro's tool would set.
_PLAIN_STEP = re.compile(r"\[\d+/\d+\] (Compiling|Linking|Generating symbol file) |ninja: no work")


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
    same = {
        name: package["installed"]
        for name, package in before.items()
        if all(job.run.hashes.of(path) == sha for path, sha in package["origins"].items())
    }
    if not packager.repack(dict(env), set(same)):
        return False
    owners = check_claims(job, packager.destdir)
    reused = packager.reused(set(same))
    return all(_installed(packager, owners[name]) == same[name] for name in reused) or None


def packed_state(packager: Packager, owners: Owners) -> dict[str, Any]:
    """For each package, the files that it is made from and a hash of what they became."""
    job, origins = packager.job, _origins(packager)
    return {
        name: {
            "origins": {origins[f]: job.run.hashes.of(origins[f]) for f in files if f in origins},
            "installed": _installed(packager, files),
        }
        for name, files in owners.items()
    }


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
