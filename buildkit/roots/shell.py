"""Runs a variant's commands in its root, into its log."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.roots.host import Root
from buildkit.system import process
from buildkit.system.journal import Journal

Environment = Mapping[str, str]
_STEP = re.compile(r"\[(\d+)/(\d+)\] ")  # ninja's
_TIME_STAMP = re.compile(r"^\[ *\d+s\] ")  # gbs puts one before each line of the build


class Shell(NamedTuple):
    root: Root
    journal: Journal
    owner: str  # marks the processes, so that a later run can end what a killed one left

    def run(
        self,
        command: process.Command,
        cwd: Path,
        env: Environment,
        stage_of: Callable[[str], str] | None = None,
    ) -> bool:
        """True if it succeeded. `stage_of` names the stage that a line begins, for the timeline."""
        journal = self.journal

        def follow(line: str) -> None:
            journal.record(line := _TIME_STAMP.sub("", line))
            if step := _STEP.match(line):
                if stage_of and journal.stages[-1].name == "configure":
                    journal.stage("compile")
                journal.step(int(step[1]), int(step[2]))
            elif stage_of and (name := stage_of(line)):
                journal.stage(name)

        journal.record(f"$ {process.quote(command)}\n")
        wrapped = self.root.wrap(command, cwd)
        return process.stream(wrapped, follow, cwd=cwd, env=env, owner=self.owner) == 0

    def ask(self, command: process.Command, cwd: Path, env: Environment) -> str:
        return process.capture(self.root.wrap(command, cwd), cwd=cwd, env=env).stdout
