"""What one variant's run leaves for people to read: its log, its timeline and its notes."""

import os
import time
from pathlib import Path
from typing import NamedTuple, TextIO

from buildkit.system.progress import Progress


class Stage(NamedTuple):
    name: str
    start: float
    end: float


def log_tail(log: Path, size: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read().decode(errors="replace")


class Journal:
    def __init__(self, name: str, log: Path, progress: Progress, verbose: bool) -> None:
        self.name, self.log = name, log
        self.notes: list[str] = []
        self.stages: list[Stage] = []
        self._progress, self._verbose = progress, verbose
        self._file: TextIO | None = None

    @property
    def logged(self) -> bool:
        """A run that starts no tool leaves the last run's log alone."""
        return self._file is not None

    def say(self, text: str) -> None:
        self._progress.say(self.name, text)

    def stage(self, name: str, quiet: bool = False) -> None:
        if self.stages and self.stages[-1].name == name:
            return
        self.end_stage()
        self.stages.append(Stage(name, time.time(), 0))
        if not quiet:
            self._progress.stage(self.name, name)

    def step(self, done: int, total: int) -> None:
        self._progress.step(self.name, done, total)

    def end_stage(self) -> None:
        if self.stages:
            self.stages[-1] = self.stages[-1]._replace(end=time.time())

    def record(self, line: str) -> None:
        if not self._file:
            self.log.parent.mkdir(exist_ok=True)
            self._file = self.log.open("w", encoding="utf-8", errors="replace", buffering=1)
        self._file.write(line)
        if self._verbose:
            self.say(line.rstrip("\n"))

    def text(self) -> str:
        """The end of the log, where the cause of a failure is."""
        return log_tail(self.log, 5_000_000) if self.logged else ""
