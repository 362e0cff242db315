"""Progress of parallel variants: live rows on a terminal, plain lines in a log."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildkit.system import ui

if TYPE_CHECKING:
    import rich.progress


class Progress:
    """Plain lines, one for each stage."""

    def stage(self, row: str, name: str) -> None:
        self.say(row, name)

    def step(self, row: str, done: int, total: int) -> None:
        """How far the current stage is."""

    def finish(self, row: str, word: str) -> None:
        self.say(row, word)

    def say(self, row: str, text: str) -> None:
        ui.note(f"[{row}] {text}")

    def close(self) -> None:
        """Gives the terminal back."""


class LiveProgress(Progress):
    def __init__(self) -> None:
        self._rows: dict[str, rich.progress.TaskID] = {}
        self._live: rich.progress.Progress | None = None
        self._lock = threading.Lock()

    def stage(self, row: str, name: str) -> None:
        with self._lock:
            live = self._live = self._live or _start()
            if row not in self._rows:
                self._rows[row] = live.add_task(row, total=1, stage="", step="")
            live.update(self._rows[row], completed=0, stage=name, step="")

    def step(self, row: str, done: int, total: int) -> None:
        if self._live:
            # One more than the total, so that rich keeps the row's clock running.
            self._live.update(
                self._rows[row], completed=done, total=total + 1, step=f"{done}/{total}"
            )

    def finish(self, row: str, word: str) -> None:
        if self._live and row in self._rows:
            self._live.update(self._rows[row], completed=1, total=1, stage=word, step="")

    def close(self) -> None:
        if self._live:
            self._live.stop()


def _start() -> "rich.progress.Progress":
    from rich import console, progress

    live = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[stage]:<10}", style="bold", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.fields[step]:<9}"),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        refresh_per_second=5,
    )
    live.start()
    return live


@contextlib.contextmanager
def progress_display() -> Iterator[Progress]:
    display = LiveProgress() if ui.is_terminal(sys.stderr) else Progress()
    try:
        yield display
    finally:
        display.close()
