"""Runs variants side by side, and goes on past those that fail."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from buildkit.errors import BuildkitError, as_failure
from buildkit.model.results import Outcome, Product, TestFailure
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.slots import JobSlots
from buildkit.system import process
from buildkit.system.files import locked
from buildkit.system.hashes import Hashes
from buildkit.system.journal import Journal
from buildkit.system.progress import progress_display
from buildkit.workspace.sources import Sources, list_sources


class SourceListings:
    """Lists a project once for all of its variants."""

    def __init__(self, hashes: Hashes) -> None:
        self._hashes, self._lock = hashes, threading.Lock()
        self._listed: dict[tuple[object, ...], Sources] = {}

    def of(self, plan: Plan) -> Sources:
        with self._lock:
            if (which := (plan.workspace.folder, plan.request.public)) not in self._listed:
                self._listed[which] = list_sources(plan.workspace, self._hashes, which[1])
            return self._listed[which]


class Run(NamedTuple):
    """What a variant's stages are given besides its plan."""

    journal: Journal
    slots: JobSlots
    hashes: Hashes
    sources: SourceListings
    started: int  # in nanoseconds

    @contextlib.contextmanager
    def alone(self, plan: Plan) -> Iterator[None]:
        def announce() -> None:
            self.slots.stand_aside(self.journal.name)
            self.journal.say("waiting for another buildkit that is working on this variant")

        with locked(plan.lock, announce):
            self.journal.stage("check", quiet=True)
            yield

    def jobs(self) -> contextlib.AbstractContextManager[int]:
        self.journal.stage("wait", quiet=True)
        return self.slots.share(self.journal.name)

    @contextlib.contextmanager
    def compilers(self, objects: int) -> Iterator[int]:
        self.journal.stage("wait", quiet=True)
        with self.slots.compilers(self.journal.name, objects) as jobs:
            self.journal.stage("compile")
            yield jobs


def _objects_of(plan: Plan) -> object:
    """Targets share a compiler unless each has its own root."""
    variant = plan.variant
    root = variant.target.name if plan.request.clean_root else ""
    return (plan.workspace.folder, root, variant.arch, variant.profile, variant.features)


def run_matrix(
    plans: Sequence[Plan], work: Callable[[Plan, Run], Product], jobs: int, verbose: bool = False
) -> list[Outcome]:
    hashes = plans[0].workspace.hashes()
    slots, sources = (
        JobSlots(jobs, {plan.name: _objects_of(plan) for plan in plans}),
        SourceListings(hashes),
    )
    outcomes: dict[int, Outcome] = {}
    crashes: list[Exception] = []
    finished = threading.Semaphore(0)

    def attempt(index: int, plan: Plan) -> None:
        name, product = plan.name, Product()
        error: BuildkitError | None = None
        journal = Journal(name, logs[index], progress, verbose)
        try:
            product = work(plan, Run(journal, slots, hashes, sources, time.time_ns()))
        except TestFailure as caught:
            product, error = Product(caught.results), caught
        except (BuildkitError, OSError) as caught:
            error = as_failure(caught)
        except Exception as caught:
            crashes.append(caught)
        finally:
            slots.stand_aside(name)
            journal.end_stage()
            written = (journal.log, journal.logged, journal.stages, journal.notes)
            outcomes[index] = Outcome(plan.variant, *written, error, *product, plan.member)
            progress.finish(
                name, "failed" if error else "from the cache" if product.cached else "done"
            )
            finished.release()

    logs = [plan.work / f"{plan.request.verb}.log" for plan in plans]
    with progress_display() as progress:
        threads = [threading.Thread(target=attempt, args=pair) for pair in enumerate(plans)]
        try:
            for thread in threads:
                thread.start()
            for _ in threads:
                finished.acquire()  # an interrupted Thread.join would take its thread for dead
        except BaseException:
            process.cancel()
            raise
        finally:
            for thread in threads:
                if thread.is_alive():
                    thread.join()
    if crashes:
        raise crashes[0]
    hashes.save()
    return [outcomes[index] for index in range(len(plans))]
