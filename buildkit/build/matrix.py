"""Runs variants side by side, and goes on past those that fail."""

import threading
from collections.abc import Callable, Sequence

from buildkit.build.budget import Budget
from buildkit.build.job import Job, Request, Run
from buildkit.errors import BuildkitError, as_failure
from buildkit.model.conditions import Variant
from buildkit.model.results import Outcome
from buildkit.system import process
from buildkit.system.progress import progress_display
from buildkit.workspace.workspace import Workspace


def run_matrix(
    workspace: Workspace, variants: Sequence[Variant], request: Request, work: Callable[[Job], None]
) -> list[Outcome]:
    outcomes: dict[Variant, Outcome] = {}
    crashes: list[Exception] = []
    finished = threading.Semaphore(0)

    def attempt(job: Job) -> None:
        error = None
        try:
            work(job)
        except BuildkitError as caught:
            error = caught
        except OSError as caught:
            error = as_failure(caught)
        except Exception as caught:
            crashes.append(caught)
        finally:
            run.budget.stand_aside(job.variant.id)
            outcomes[job.variant] = job.outcome(error)
            word = "failed" if error else "from the cache" if job.cached else "done"
            run.progress.finish(job.variant.id, word)
            finished.release()

    with progress_display() as progress:
        run = Run(workspace, request, Budget(request.jobs, [v.id for v in variants]), progress)
        threads = [threading.Thread(target=attempt, args=[Job(run, v)]) for v in variants]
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
    run.hashes.save()
    return [outcomes[variant] for variant in variants]
