"""`test --skipped`: runs what the skip list leaves out, to show which entries can go."""

from collections.abc import Mapping
from pathlib import Path

from buildkit.build import testlog
from buildkit.build.job import Job
from buildkit.model.conditions import holding


def retry_skipped(job: Job, build: Path, runner: list[str], env: Mapping[str, str]) -> None:
    """Each test runs alone, and again without a case that took the program down with it."""
    skipped = [result for result in job.tests or () if result.reason]
    commands = {item.value.name for item in holding(job.project.tests.commands, job.variant)}
    sanitized = bool(job.project.profiles[job.variant.profile].sanitizers)
    job.stage("retry")
    for test in dict.fromkeys(result.test for result in skipped):
        left = {result.case for result in skipped if result.test == test}
        while left:
            testlog.forget_results(build)
            cases = [f"--only-case={case}" for case in sorted(left) if case]
            command = [f"--command={test}"] * (test in commands)
            job.execute([*runner, f"--only-test={test}", *command, *cases], job.sources, env)
            entries = [
                *testlog.log_entries(build),
                *testlog.runner_record(build).get("commands", ()),
            ]
            results = [r for entry in entries for r in testlog.results_of(entry, sanitized)]
            if left == {""}:
                statuses = {result.status for result in results}
                verdicts = {"": "passed" in statuses and "failed" not in statuses}
            else:
                verdicts = {r.case: r.status == "passed" for r in results if r.case in left}
            verdicts = verdicts or dict.fromkeys(left, False)
            for case, passed in verdicts.items():
                job.notes.append(f"{'now passes' if passed else 'still fails'}: {case or test}")
            left -= verdicts.keys()
    if not skipped:
        job.notes.append("the skip list leaves nothing out here")
