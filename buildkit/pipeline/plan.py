"""What is to be done with one variant, decided before anything runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from buildkit.buildsystems.base import BuildSystem
from buildkit.formats import FORMATS
from buildkit.formats.base import Format
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.model.results import label
from buildkit.model.stack import Extras
from buildkit.workspace.workspace import Workspace

LOCKS = {"build": "build.lock", "test": "build.lock", "package": "package.lock"}


class Request(NamedTuple):
    verb: Literal["build", "test", "package"]
    tests: bool = True
    cache: bool = True
    clean_root: bool = False
    dry_run: bool = False
    defines: Sequence[str] = ()  # -D on the command line
    retry_skipped: bool = False
    public: bool = False  # whether to build from what a source package holds, and nothing else
    days_ahead: int = 0  # how far the build's clock is set forward, to test reproducibility
    without_root: str = ""  # the advice for when the root cannot be had
    refresh_root: bool = False  # whether the root must hold what its archives hold now
    extras: Extras | None = None  # with these, even with none, it is built in a root


class Plan(NamedTuple):
    workspace: Workspace
    variant: Variant
    request: Request
    member: str = ""  # its project's name, in a stack

    @property
    def name(self) -> str:
        return label(self.member, self.variant.id)

    @property
    def project(self) -> Project:
        return self.workspace.project

    @property
    def format(self) -> Format:
        return FORMATS[self.variant.target.format]

    @property
    def system(self) -> BuildSystem:
        return self.workspace.system

    @property
    def work(self) -> Path:
        return self.workspace.work(self.variant)

    @property
    def dist(self) -> Path:
        return self.workspace.dist(self.variant)

    @property
    def lock(self) -> Path:
        return self.work / LOCKS[self.request.verb]

    @property
    def runs_tests(self) -> bool:
        return self.request.tests and self.project.tests.enabled and self.request.verb != "build"
