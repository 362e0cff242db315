"""One -j for all variants."""

import contextlib
import threading
from collections.abc import Iterable, Iterator

from buildkit.system import process


class JobSlots:
    """Divides the jobs among the variants that need to build, once each has said if it does."""

    def __init__(self, jobs: int, variants: Iterable[str]) -> None:
        self.total = jobs
        self._free, self._undecided = jobs, set(variants)
        self._order = list(variants)
        self._queue: list[str] = []
        self._changed = threading.Condition()

    def stand_aside(self, variant: str) -> None:
        """The others need not wait to hear from this one."""
        with self._changed:
            self._undecided.discard(variant)
            self._changed.notify_all()

    @contextlib.contextmanager
    def share(self, variant: str) -> Iterator[int]:
        with self._changed:
            self._queue = sorted([*self._queue, variant], key=self._order.index)
            self.stand_aside(variant)
            while self._undecided or not self._free or self._queue[0] != variant:
                self._changed.wait(0.1)
                process.pause(0)
            jobs = -(-self._free // len(self._queue))
            self._free -= jobs
            self._queue.pop(0)
            self._changed.notify_all()
        try:
            yield jobs
        finally:
            with self._changed:
                self._free += jobs
                self._changed.notify_all()
