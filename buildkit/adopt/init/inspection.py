"""Runs a trial on a copy of the project, and sees what it installs."""

import contextlib
import os
import posixpath
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.init.cmake import CMakeTrial
from buildkit.adopt.init.meson import MesonTrial
from buildkit.adopt.init.refusal import worded
from buildkit.adopt.init.trial import Scratch, Trial, Unconfigurable
from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.buildsystems.base import BuildSystem
from buildkit.errors import UsageError
from buildkit.model.paths import InstallPath, Layout
from buildkit.roots.host import distro_path, host_arch, require_tools
from buildkit.system.files import walk
from buildkit.system.hashes import Hashes
from buildkit.workspace.sources import list_folder
from buildkit.workspace.staging import stage

# By the build system's name. Where a project has the files of several, the first counts.
TRIALS: dict[str, type[Trial]] = {"meson": MesonTrial, "cmake": CMakeTrial}


class Inspection(NamedTuple):
    system: BuildSystem
    source: str  # the folder of the top build file, from the project's
    sources: Collection[str]  # every file's path
    scratch: Scratch
    trial: Trial
    installed: Mapping[InstallPath, Path]  # files and empty folders, each with its place on disk

    def pc_files(self) -> dict[str, str]:
        """The text of each of the project's own pkg-config modules."""
        files = (file for file in self.installed.values() if file.suffix == ".pc")
        return {
            f.stem: f.read_text(encoding="utf-8", errors="replace") for f in files if f.is_file()
        }


@contextlib.contextmanager
def inspected(folder: Path, source: str, defines: Sequence[str]) -> Iterator[Inspection]:
    """On a copy, since a build file may run commands that write into its sources."""
    system, source = _locate(folder, source)
    require_tools("build")
    env = {**os.environ, "PATH": distro_path(), "LC_ALL": "C.UTF-8"}
    values = {name: text for name, _, text in (define.partition("=") for define in defines)}
    with tempfile.TemporaryDirectory() as temporary:
        tree, destdir = Path(temporary, "tree"), Path(temporary, "destdir")
        build_file = os.path.normpath(f"{source}/{system.build_file}")
        sources = list_folder(folder, build_file, Hashes(Path(temporary, "hashes")))
        stage(sources, tree)
        scratch = Scratch(tree, tree / source, tree / "obj-init", env, values)
        try:
            trial = TRIALS[system.name](scratch)
        except Unconfigurable as refusal:
            raise worded(system.name, refusal, values) from None
        destdir.mkdir()
        trial.install(destdir)
        yield Inspection(system, source, sources.entries, scratch, trial, _installed(destdir))


def _locate(folder: Path, source: str) -> tuple[BuildSystem, str]:
    """In the folder that was named, the project's own, or the only one in it that can be built."""
    systems = [BUILD_SYSTEMS[name] for name in TRIALS]
    files = " or ".join(system.build_file for system in systems)
    place = posixpath.normpath(source)
    for system in systems:
        if not place.startswith(("/", "..")) and (folder / place / system.build_file).is_file():
            return system, place
    if source:
        raise UsageError(f"{place} is not a folder below this one that has a {files}")
    found = sorted({f.parent.name for one in systems for f in folder.glob(f"*/{one.build_file}")})
    if len(found) == 1:
        return _locate(folder, found[0])
    hint = f"choose one of {', '.join(found)} with --source" if found else "run it in the project"
    raise UsageError(f"there is no {files} in this folder", hint)


def _installed(destdir: Path) -> dict[InstallPath, Path]:
    layout = Layout(f"lib/{host_arch().multiarch}", "usr/lib")
    files = {
        layout.typed(re.sub("^/lib/(?=systemd/)", "/usr/lib/", path)): Path(entry.path)
        for path, entry in walk(destdir, "/")
        if not entry.is_dir(follow_symlinks=False)
        or not (os.listdir(entry.path) or layout.typed(path).is_system_folder)
    }
    return dict(sorted(files.items()))
