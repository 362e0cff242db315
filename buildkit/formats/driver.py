"""What the pipeline asks of a format's tool, and the place where that tool works."""

import contextlib
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.base import BuildSystem
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.render.view import build_folder
from buildkit.roots.host import Root, distro_path, host_arch
from buildkit.roots.shell import Environment, Shell
from buildkit.system.files import list_tree, write_atomically


class BuildArea(NamedTuple):
    project: Project
    variant: Variant
    system: BuildSystem
    shell: Shell
    folder: Path
    runs_tests: bool
    afresh: bool  # whether to do without any cache
    jobs: int

    @property
    def root(self) -> Root:
        return self.shell.root

    @property
    def tree(self) -> Path:
        """The staged copy of the sources."""
        return self.folder / "tree"

    @property
    def destdir(self) -> Path:
        """Where the stage `install` puts the files."""
        return self.folder / "installed"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def programs(self) -> Path:
        """The first folder on the PATH."""
        return self.folder / "bin"

    @property
    def cross_file(self) -> Path | None:
        return None if self.variant.arch == host_arch() else self.folder / "cross.ini"

    @property
    def on_host(self) -> bool:
        """Whether the root is another distro or release than the target."""
        return not self.root.is_of(self.variant.target)

    @property
    def version(self) -> Version:
        return self.project.version.built(self.variant.profile, self.on_host)

    def inside(self, path: Path) -> str:
        """As a word of a script in the root."""
        return shlex.quote(str(self.root.path(path)))

    @contextlib.contextmanager
    def in_place_of(self, program: str, script: str) -> Iterator[None]:
        """The format's tool gets this shell script for `program`, which it can call as $real."""
        real = None if self.root.isolated else shutil.which(program, path=distro_path())
        start = f"#!/bin/sh\nreal={shlex.quote(real or f'/usr/bin/{program}')}\n"
        write_atomically(self.programs / program, start + script, 0o755)
        try:
            yield
        finally:  # a build may have noted the path
            write_atomically(self.programs / program, f'{start}exec "$real" "$@"\n', 0o755)


class LastPacking(NamedTuple):
    """What of the last run's packing still holds."""

    files: Mapping[Path, str]  # its packages, each with its name
    unchanged: Collection[str]  # those packages that would come out the same
    dependencies: Mapping[str, str]  # the computed ones, if no linkage has changed


class Driver(ABC):
    """Each of its steps returns whether it succeeded."""

    def __init__(self, area: BuildArea) -> None:
        self.area = area
        self.build = area.tree / build_folder(area.variant.target)
        self.places: dict[str, str] = {}  # where those of `paths_to_split` lie that it renamed

    @property
    @abstractmethod
    def is_as_rendered(self) -> bool:
        """Whether the tool does what buildkit's own templates say. Then its steps are known."""

    def _renders(self, path: str, template: str) -> bool:
        return (
            path not in self.area.project.unmanaged and template not in self.area.project.extended
        )

    @abstractmethod
    def commands(self) -> Sequence[Sequence[str]]:
        """Those of `run`."""

    @abstractmethod
    def run(self, env: Environment) -> bool:
        """Builds, installs, packs and tests in one run of the tool."""

    @abstractmethod
    def destdir(self) -> Path:
        """Where `run` has installed, if it got so far."""

    @abstractmethod
    def move_python(self, env: Environment) -> bool:
        """Puts the modules in the area's `destdir` where the rendered files will have them."""

    @abstractmethod
    def decides_contents(self, path: str) -> bool:
        """Whether a file of the project, or a template, has a say in what the packages hold."""

    def distro_flags(self) -> Sequence[str]:
        """The distro's own compiler flags, where they may raise the CPU's baseline."""
        return ()

    def paths_to_split(self, destdir: Path) -> list[str]:
        """What the packages' rules are matched against, as `list_tree` gives it."""
        return list_tree(destdir)

    @abstractmethod
    def configure(self, env: Environment) -> bool:
        """Runs the tool up to where it has called ninja."""

    @abstractmethod
    def pack(self, env: Environment, last: LastPacking) -> bool:
        """Makes the packages from the area's `destdir`."""

    @abstractmethod
    def packages(self) -> dict[Path, str]:
        """Each package that was made, with its name."""

    def packs_separately(self, hand_written: Collection[str]) -> bool:
        """Whether a package is made from its own installed files alone, given these sources."""
        return False

    def computed_dependencies(self) -> dict[str, str]:
        """For a later `pack`, by package."""
        return {}
