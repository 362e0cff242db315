"""Reads the results of a test run, down to single gtest cases, and judges them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from buildkit.build.job import Job
from buildkit.build.mesondir import introspect
from buildkit.errors import Failure
from buildkit.model.conditions import holding
from buildkit.model.results import TestResult, tally
from buildkit.system import ui

_GOOD = ("OK", "EXPECTEDFAIL")
_SKIPPED = ("SKIP", "IGNORED")
_GTEST_LINE = re.compile(
    r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+\.[^\s,]+)(?:.*\((\d+) ms\)$)?", re.M
)
_GTEST_PASSED = re.compile(r"^\[  PASSED  \] (\d+) test", re.M)
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_OUTPUT_LIMIT = 20_000


def forget_results(build: Path) -> None:
    """An earlier run's log must never be read as this one's."""
    for pattern in ("testlog*", "cases*", "run-tests.json"):
        for file in (build / "meson-logs").glob(pattern):
            file.unlink()


def log_entries(build: Path, name: str = "testlog*") -> Iterator[dict[str, Any]]:
    for log in (build / "meson-logs").glob(f"{name}.json"):  # a test setup adds its name
        with log.open("rb") as lines:
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def runner_record(build: Path) -> dict[str, Any]:
    file = build / "meson-logs" / "run-tests.json"
    record: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
    return record


def read_results(job: Job, build: Path) -> list[TestResult]:
    record = runner_record(build)
    sanitized = bool(job.project.profiles[job.variant.profile].sanitizers)
    entries = [*log_entries(build), *record.get("commands", ())]
    results = [result for entry in entries for result in results_of(entry, sanitized)]
    reasons = {
        s.value.argument: s.value.reason for s in holding(job.project.tests.skips, job.variant)
    }
    listed = {
        (skip["test"], skip["case"]): reasons[skip["by"]] for skip in record.get("skipped", ())
    }
    results += [TestResult(*names, "skipped", reason=reason) for names, reason in listed.items()]
    job.notes += [
        f"the skip entry {entry} matches nothing" for entry in record.get("unmatched", ())
    ]
    return results


def results_of(entry: dict[str, Any], sanitized: bool = False) -> list[TestResult]:
    test, verdict, seconds = entry["name"], entry["result"], entry["duration"]
    stdout = entry.get("stdout") or ""
    output = (stdout + (entry.get("stderr") or "")).rstrip()
    if sanitized and (report := _SANITIZER_REPORT.search(output)):
        start = output.rfind("\n", 0, report.start()) + 1
        return [TestResult(test, "", "failed", seconds, output[start:][:_OUTPUT_LIMIT])]
    if verdict in _SKIPPED:
        return [TestResult(test, "", "skipped", seconds)]
    cases = list(_gtest_cases(test, stdout)) if verdict != "EXPECTEDFAIL" else []
    if verdict in _GOOD:
        if not (summaries := _GTEST_PASSED.findall(stdout)) or verdict == "EXPECTEDFAIL":
            return [TestResult(test, "", "passed", seconds)]
        # With --gtest_brief, only the summary counts the cases that passed.
        unnamed = sum(map(int, summaries)) - tally(cases)["passed"]
        return cases + [TestResult(test, f"case {n + 1}", "passed") for n in range(unnamed)]
    if any(case.status == "failed" for case in cases):
        return cases
    ending = f"[{verdict}, exit code {entry.get('returncode', 'not 0')}]"
    return [*cases, TestResult(test, "", "failed", seconds, f"{output}\n{ending}"[-_OUTPUT_LIMIT:])]


def _gtest_cases(test: str, stdout: str) -> Iterator[TestResult]:
    running, start = "", 0
    for line in _GTEST_LINE.finditer(stdout):
        word, case, milliseconds = line.groups()
        if word == "RUN":
            running, start = case, line.end()
        elif case == running:
            seconds, running = int(milliseconds or 0) / 1000, ""
            if word == "FAILED":
                said = stdout[start : line.start()].strip()[-_OUTPUT_LIMIT:]
                yield TestResult(test, case, "failed", seconds, said)
            else:
                yield TestResult(test, case, "passed" if word == "OK" else "skipped", seconds)
    if running:
        said = f"{stdout[start:].strip()}\n[the program ended in this case]"[-_OUTPUT_LIMIT:]
        yield TestResult(test, running, "failed", 0, said)


def raise_for_failures(results: Sequence[TestResult]) -> None:
    if failed := [result for result in results if result.status == "failed"]:
        names = ", ".join(result.name for result in failed[:5]) + (", ..." if failed[5:] else "")
        detail = (f"{r.name}:\n" + "\n".join(_excerpt(r.output)) for r in failed[:3])
        hint = "fix it, or list it under [[tests.skip]] with a reason"
        raise Failure(f"{ui.count(len(failed), 'test')} failed: {names}", hint, "\n".join(detail))


def _excerpt(output: str) -> list[str]:
    lines = [line[:300] for line in output.strip().splitlines()]
    return lines if len(lines) <= 20 else [*lines[:8], "...", *lines[-12:]]


def judge(job: Job, build: Path) -> None:
    """After a run that exited with 0, which alone proves little."""
    results = job.tests or []
    raise_for_failures(results)
    declared = len(introspect(build, "tests")) + len(
        holding(job.project.tests.commands, job.variant)
    )
    if declared and not tally(results)["executed"]:
        raise Failure(
            f"no test was executed, though the project has {ui.count(declared, 'test')}",
            "each was skipped or holds no case; to go on without tests, pass --no-tests",
        )
