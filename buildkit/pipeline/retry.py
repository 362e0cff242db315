"""`test --skipped`: runs what the skip list leaves out, to show which entries can go."""

from collections.abc import Sequence
from pathlib import Path

from buildkit.model.conditions import holding
from buildkit.model.results import TestResult
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.testing import test_command
from buildkit.roots.shell import Environment, Shell


def retry_skipped(
    plan: Plan, shell: Shell, tree: Path, build: Path, env: Environment, tests: Sequence[TestResult]
) -> None:
    """Each test runs alone, and again without a case that took the program down with it."""
    skipped, notes = [result for result in tests if result.reason], shell.journal.notes
    commands = {item.value.name for item in holding(plan.project.tests.commands, plan.variant)}
    shell.journal.stage("retry")
    for test in dict.fromkeys(result.test for result in skipped):
        left = {result.case for result in skipped if result.test == test}
        command = [*test_command(plan, shell, build), f"--only-test={test}"]
        if test in commands:
            command.append(f"--command={test}")
        while left:
            plan.system.forget_tests(build)
            shell.run(
                [*command, *(f"--only-case={case}" for case in sorted(left) if case)], tree, env
            )
            results = plan.system.test_report(build, plan.project, plan.variant).results
            if left == {""}:
                statuses = {result.status for result in results}
                verdicts = {"": "passed" in statuses and "failed" not in statuses}
            else:
                verdicts = {r.case: r.status == "passed" for r in results if r.case in left}
            verdicts = verdicts or dict.fromkeys(left, False)
            for case, passed in verdicts.items():
                notes.append(f"{'now passes' if passed else 'still fails'}: {case or test}")
            left -= verdicts.keys()
    if not skipped:
        notes.append("the skip list leaves nothing out here")
