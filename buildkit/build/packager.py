"""What the pipeline needs to know of a format's tool."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.build.job import Job
from buildkit.model.versions import Version
from buildkit.render.view import build_folder


class Unchanged(NamedTuple):
    """What an edit seems to have left as it was."""

    packages: set[str]
    linkage: bool  # the libraries and symbols that the binaries need and offer


class Packager(ABC):
    """Works in `folder`, whose subfolder `tree` is the staged copy."""

    def __init__(self, job: Job, folder: Path) -> None:
        self.job, self.folder = job, folder
        self.tree = folder / "tree"
        self.build = self.tree / build_folder(job.variant.target)
        self.output = folder / "output"  # the packages of the last run that succeeded
        self.cross_file = folder / "cross.ini"

    @property
    def on_host(self) -> bool:
        """Whether the root is another distro or release than the target."""
        return not self.job.root.is_of(self.job.variant.target)

    @property
    def version(self) -> Version:
        return self.job.project.version.built(self.job.variant.profile, self.on_host)

    @abstractmethod
    def commands(self, env: dict[str, str]) -> list[list[str]]:
        """The commands to run in the tree. Adds to `env` what they need."""

    def run(self, env: Mapping[str, str]) -> bool:
        env = dict(env)
        return all(self.job.execute(c, self.tree, env, self.stage_of) for c in self.commands(env))

    @abstractmethod
    def repack(self, env: dict[str, str], same: Unchanged) -> bool:
        """Tests and packages a tree that is already compiled."""

    def reused(self, same: Unchanged) -> Unchanged:
        """What `repack` takes from the last run."""
        return Unchanged(set(), linkage=False)

    @abstractmethod
    def stage_of(self, line: str) -> str | None:
        """The stage that this line of the log begins."""

    @property
    @abstractmethod
    def destdir(self) -> Path:
        """Where meson has installed."""

    @abstractmethod
    def packages(self) -> dict[Path, str]:
        """Each package that was made, with its name."""
