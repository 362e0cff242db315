"""The stage `test`, and the judgement of its results."""

from collections.abc import Sequence
from pathlib import Path

from buildkit.model.conditions import holding
from buildkit.model.results import TestFailure, TestResult, tally
from buildkit.pipeline.diagnosis import diagnose
from buildkit.pipeline.plan import Plan
from buildkit.roots.shell import Environment, Shell
from buildkit.system import ui


def test_command(plan: Plan, shell: Shell, build: Path) -> list[str]:
    """As the rendered files have it, before the variant's skips and commands."""
    command = plan.system.test_command(plan.project, str(shell.root.path(build)))
    return [*command, plan.system.timeout_for(plan.project, plan.variant)]


def run_tests(
    plan: Plan, shell: Shell, tree: Path, build: Path, env: Environment
) -> list[TestResult]:
    shell.journal.stage("test")
    plan.system.forget_tests(build)
    selection = (item.value for item in holding(plan.project.tests.runner_arguments, plan.variant))
    succeeded = shell.run([*test_command(plan, shell, build), *selection], tree, env)
    results = passing_results(plan, shell, build)
    if not succeeded:
        raise diagnose(plan.system, shell, "the tests could not be run")
    return results


def passing_results(plan: Plan, shell: Shell, build: Path) -> list[TestResult]:
    results, idle_skips = plan.system.test_report(build, plan.project, plan.variant)
    shell.journal.notes += [f"the skip entry {entry} matches nothing" for entry in idle_skips]
    if failed := [result for result in results if result.status == "failed"]:
        names = ", ".join(result.name for result in failed[:5]) + (", ..." if failed[5:] else "")
        detail = "\n".join(f"{r.name}:\n" + "\n".join(_excerpt(r.output)) for r in failed[:3])
        hint = "fix it, or list it under [[tests.skip]] with a reason"
        raise TestFailure(results, f"{ui.count(len(failed), 'test')} failed: {names}", hint, detail)
    return results


def require_executed(plan: Plan, build: Path, results: Sequence[TestResult]) -> None:
    """After a run that exited with 0, which alone proves little."""
    commands = holding(plan.project.tests.commands, plan.variant)
    if (declared := plan.system.count_tests(build) + len(commands)) and not tally(results).executed:
        problem = f"no test was executed, though the project has {ui.count(declared, 'test')}"
        hint = "each was skipped or holds no case; to go on without tests, pass --no-tests"
        raise TestFailure(results, problem, hint, "")


def _excerpt(output: str) -> list[str]:
    lines = [line[:300] for line in output.strip().splitlines()]
    return lines if len(lines) <= 20 else [*lines[:8], "...", *lines[-12:]]
