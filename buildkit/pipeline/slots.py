"""One -j for all variants."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping

from buildkit.system import process


class JobSlots:
    """At most `total` variants are at work, and at most `total` compilers run among them."""

    def __init__(self, jobs: int, variants: Mapping[str, object]) -> None:
        """Variants with equal values are likely to compile the same objects."""
        self._objects = variants
        self.total = self._free = self._free_compilers = jobs
        self._order = list(variants)
        self._undecided = set(self._order)
        self._queue: list[str] = []
        self._uncompiled: list[str] = []
        self._changed = threading.Condition()

    def expect(self, variant: str) -> None:
        """It has stood aside, and is about to say if it needs jobs after all."""
        with self._changed:
            self._undecided.add(variant)

    def stand_aside(self, variant: str) -> None:
        """The others need not wait to hear from this one."""
        with self._changed:
            self._undecided.discard(variant)
            self._changed.notify_all()

    @contextlib.contextmanager
    def share(self, variant: str) -> Iterator[int]:
        """Divides the jobs among the variants that need to build, once each has said if it does."""
        with self._changed:
            self._queue = sorted([*self._queue, variant], key=self._order.index)
            self.stand_aside(variant)
            self._wait(lambda: not self._undecided and self._free and self._queue[0] == variant)
            jobs = -(-self._free // len(self._queue))
            self._free -= jobs
            self._uncompiled.append(self._queue.pop(0))
            self._changed.notify_all()
        try:
            yield jobs
        finally:
            with self._changed:
                self._free += jobs
                self.has_compiled(variant)

    def has_compiled(self, variant: str) -> None:
        """Or will, out of sight. No other variant need wait for its objects."""
        with self._changed:
            self._uncompiled = [other for other in self._uncompiled if other != variant]
            self._changed.notify_all()

    @contextlib.contextmanager
    def compilers(self, variant: str, objects: int) -> Iterator[int]:
        """Within `share`: as many as there are objects to make.

        Of variants that compile alike, each waits for those before it, and then finds its objects
        in ccache. At the same moment, both would miss.
        """

        def is_next() -> bool:
            alike = (v for v in self._uncompiled if self._objects[v] == self._objects[variant])
            return next(alike) == variant

        wanted = min(self.total, objects)
        with self._changed:
            self._wait(lambda: not wanted or (is_next() and self._free_compilers >= wanted))
            self._free_compilers -= wanted
        try:
            yield max(wanted, 1)
        finally:
            with self._changed:
                self._free_compilers += wanted
                self.has_compiled(variant)

    def _wait(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.wait(0.1)
            process.pause(0)
