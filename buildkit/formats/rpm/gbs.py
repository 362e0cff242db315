"""Drives gbs, which runs rpmbuild in a root of its own."""

import time
from collections.abc import Sequence
from pathlib import Path

from buildkit.formats.driver import BuildArea
from buildkit.formats.rpm.driver import Rpmbuild
from buildkit.formats.rpm.reader import extract
from buildkit.model.manifest import DEBUG_SUFFIXES
from buildkit.roots.gbs import GbsRoot
from buildkit.roots.shell import Environment


class Gbs(Rpmbuild):
    def __init__(self, area: BuildArea, root: GbsRoot) -> None:
        super().__init__(area)
        self._root = root

    def commands(self) -> Sequence[Sequence[str]]:
        macros = self._choices()
        if not self.area.runs_tests:
            macros["__spec_check_pre"] = "exit 0"
        return self._root.commands(macros, self.area.afresh)

    def run(self, env: Environment) -> bool:
        project, started = self.area.project, time.time()
        succeeded = super().run(env)
        sources = self._root.top / "BUILD" / f"{project.name}-{project.version.upstream}"
        # gbs may fail before it clears away an earlier build, with its test results.
        if succeeded or (sources.exists() and sources.stat().st_ctime >= started):
            self.build = sources / self.build.name
        # rpm has removed its build root, after it saw each file of it in some package.
        self.destdir().mkdir()
        for file, name in self.packages().items() if succeeded else ():
            if not name.endswith(DEBUG_SUFFIXES):
                extract(file, self.destdir())
        return succeeded

    def destdir(self) -> Path:
        return self.area.destdir

    def _files(self) -> list[Path]:
        return self._root.results()

    def _environment(self, given: Environment) -> dict[str, str]:
        return dict(given)

    def _stage_of(self, line: str) -> str:
        return super()._stage_of(line.partition("] ")[2] or line)  # after its time stamp
