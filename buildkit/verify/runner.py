"""Runs the checks of all variants side by side."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from buildkit.errors import BuildkitError, Interrupted
from buildkit.model.findings import NotApplicable, Result
from buildkit.model.selection import known_names
from buildkit.roots.host import require_tools
from buildkit.system import process
from buildkit.system.files import remove
from buildkit.system.progress import progress_display
from buildkit.verify.checks import CHECKS, Check
from buildkit.verify.subject import Candidate, Subject


def choose_checks(only: Sequence[str], skip: Sequence[str], reproducible: bool) -> dict[str, bool]:
    """The checks to report on, and whether each is to run."""
    known = [check.name for check in CHECKS]
    names = known_names(only, known, "check") or [n for n in known if n != "reproducible"]
    skipped = known_names(skip, known, "check")
    if reproducible:
        names.append("reproducible")
    return {name: name not in skipped for name in names}


def run_checks(
    candidates: Sequence[Candidate], chosen: Mapping[str, bool], against: Path | None, jobs: int
) -> list[Result]:
    """A result for each variant and each chosen check that suits its format."""
    # Not in the project, which may lie on a file system that cannot hold an overlay.
    scratch = Path(tempfile.mkdtemp(prefix="buildkit-verify-"))
    try:
        with ThreadPoolExecutor(jobs) as pool, progress_display() as progress:
            try:
                progress.stage("verify", "checking")
                subjects = list(pool.map(lambda one: Subject(one, against, scratch), candidates))
                for subject in subjects:
                    subject.others = [other for other in subjects if other is not subject]
                futures = [
                    pool.submit(_attempt, check, subject, not chosen[check.name])
                    for check in CHECKS
                    for subject in subjects
                    if check.name in chosen and subject.format.name in check.formats
                ]
                for done, _ in enumerate(as_completed(futures), 1):
                    progress.step("verify", done, len(futures))
            except Interrupted:
                process.cancel()
                raise
    finally:
        remove(scratch)
    order = [one.plan.variant.id for one in candidates]
    results = (future.result() for future in futures)
    return sorted(results, key=lambda result: order.index(result.variant))


def _attempt(check: Check, subject: Subject, skipped: bool) -> Result:
    start, variant = time.monotonic(), subject.variant.id
    if skipped:
        return Result(variant, check.name, "skipped", "by --skip")
    if check.compares and not subject.has_previous:
        return Result(variant, check.name, "not applicable", "no previous release to compare with")
    try:
        require_tools(*check.tools)
        verdict = check.run(subject)
    except NotApplicable as why:
        return Result(variant, check.name, "not applicable", str(why))
    except Interrupted:
        raise
    except BuildkitError as error:
        reason = ": ".join([error.message, *error.detail.strip().splitlines()[-1:]])
        return Result(variant, check.name, "not checked", reason)
    findings = [finding.under(subject.project.accepted) for finding in verdict.findings]
    result = Result(
        variant, check.name, "passed", verdict.scope, findings, time.monotonic() - start
    )
    if any(finding.severity == "error" and not finding.accepted for finding in findings):
        return result._replace(status="failed")
    return result if verdict.complete else result._replace(status="not checked")
