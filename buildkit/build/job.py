"""One variant's run: its request, its log and what it has found so far."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple

from buildkit.build.budget import Budget
from buildkit.errors import BuildkitError
from buildkit.model.conditions import Variant
from buildkit.model.results import Artifact, Outcome, Stage, TestResult
from buildkit.roots.host import Root, host_arch
from buildkit.system import process
from buildkit.system.files import locked
from buildkit.system.progress import Progress
from buildkit.workspace.hashes import Hashes
from buildkit.workspace.sources import list_sources
from buildkit.workspace.workspace import Workspace

_NINJA_STEP = re.compile(r"\[(\d+)/(\d+)\] ")


class Request(NamedTuple):
    verb: Literal["build", "test", "package"]
    jobs: int
    tests: bool = True
    cache: bool = True
    clean_root: bool = False
    dry_run: bool = False
    defines: Sequence[str] = ()  # -D on the command line
    retry_skipped: bool = False
    verbose: bool = False
    days_ahead: int = 0  # how far the build's clock is set forward, to test reproducibility


class Run:
    """What the jobs of one command share."""

    def __init__(
        self, workspace: Workspace, request: Request, budget: Budget, progress: Progress
    ) -> None:
        self.workspace, self.request = workspace, request
        self.budget, self.progress = budget, progress
        self.hashes = Hashes(workspace.work() / "hashes.json")
        self._sources: dict[str, str] = {}
        self._listing = Lock()

    def sources(self) -> Mapping[str, str]:
        with self._listing:
            self._sources = self._sources or list_sources(self.workspace, self.hashes)
        return self._sources


class Job:
    def __init__(self, run: Run, variant: Variant) -> None:
        self.run, self.variant = run, variant
        self.workspace, self.project = run.workspace, run.workspace.project
        self.request = run.request
        self.work = self.workspace.work(variant)
        self.log = self.work / f"{self.request.verb}.log"
        self.sources = self.workspace.folder  # what a direct build compiles
        self.root = Root()
        self.jobs = self.request.jobs
        self.tests: list[TestResult] | None = None
        self.artifacts: Sequence[Artifact] = ()
        self.manifest: Mapping[str, Any] = {}
        self.cached = False
        self.notes: list[str] = []
        self._stages: list[Stage] = []

    @property
    def is_cross(self) -> bool:
        return self.variant.arch != host_arch()

    @property
    def runs_tests(self) -> bool:
        return self.request.tests and self.project.tests.enabled and self.request.verb != "build"

    @property
    def owner(self) -> str:
        """The lock that this job holds, which also marks its processes."""
        return str(self.work / f"{'package' if self.request.verb == 'package' else 'build'}.lock")

    def lock(self) -> AbstractContextManager[None]:
        def announce() -> None:
            self.run.budget.stand_aside(self.variant.id)
            self.say("waiting for another buildkit that is working on this variant")

        return locked(Path(self.owner), announce)

    def say(self, text: str) -> None:
        self.run.progress.say(self.variant.id, text)

    def stage(self, name: str, quiet: bool = False) -> None:
        if self._stages and self._stages[-1].name == name:
            return
        self._close_stage()
        self._stages.append(Stage(name, time.time(), 0))
        if not quiet:
            self.run.progress.stage(self.variant.id, name)

    def execute(
        self,
        command: process.Command,
        cwd: Path,
        env: Mapping[str, str],
        stage_of: Callable[[str], str | None] = lambda line: None,
    ) -> bool:
        """Runs a command in the job's root, into its log. True if it succeeded."""

        def follow(line: str) -> None:
            self.record(line)
            if step := _NINJA_STEP.match(line):
                self.run.progress.step(self.variant.id, int(step[1]), int(step[2]))
            elif name := stage_of(line):
                self.stage(name)

        self.record(f"$ {process.quote(command)}\n")
        wrapped = self.root.wrap(command, cwd)
        return process.stream(wrapped, follow, cwd=cwd, env=env, owner=self.owner) == 0

    def ask(self, command: process.Command, cwd: Path, env: Mapping[str, str]) -> str:
        return process.capture(self.root.wrap(command, cwd), cwd=cwd, env=env).stdout

    def record(self, line: str) -> None:
        self._log_file.write(line)
        if self.request.verbose:
            self.say(line.rstrip("\n"))

    def log_text(self) -> str:
        return self.log.read_text(encoding="utf-8") if self._logged else ""

    def reached(self, stage: str) -> bool:
        return any(earlier.name == stage for earlier in self._stages)

    @property
    def _logged(self) -> bool:
        return "_log_file" in vars(self)

    @cached_property
    def _log_file(self) -> Any:
        self.work.mkdir(exist_ok=True)
        return self.log.open("w", encoding="utf-8", errors="replace", buffering=1)

    def outcome(self, error: BuildkitError | None) -> Outcome:
        self._close_stage()
        return Outcome(
            self.variant,
            self.log,
            self._logged,
            self._stages,
            error,
            self.tests,
            self.artifacts,
            self.manifest,
            self.cached,
            self.notes,
        )

    def _close_stage(self) -> None:
        if self._stages:
            self._stages[-1] = self._stages[-1]._replace(end=time.time())
