"""The results in meson's test log, and in the record that the rendered runner leaves beside it."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from buildkit.buildsystems.base import TestReport
from buildkit.buildsystems.test_output import TestRun, results_of
from buildkit.model.conditions import Variant, holding
from buildkit.model.project import Project
from buildkit.model.results import TestResult


def test_report(logs: Path, project: Project, variant: Variant) -> TestReport:
    file = logs / "run-tests.json"
    record = json.loads(file.read_bytes()) if file.exists() else {}
    sanitized = bool(project.profiles[variant.profile].sanitizers)
    runs = [*_logged_runs(logs), *msgspec.convert(record.get("commands", []), list[TestRun])]
    results = [result for run in runs for result in results_of(run, sanitized)]
    reasons = {s.value.argument: s.value.reason for s in holding(project.tests.skips, variant)}
    listed = {
        (s["test"], s["case"]): reasons.get(s["by"], s["by"]) for s in record.get("skipped", ())
    }
    results += [TestResult(*names, "skipped", reason=reason) for names, reason in listed.items()]
    return TestReport(results, record.get("unmatched", []))


def _logged_runs(logs: Path) -> Iterator[TestRun]:
    for log in logs.glob("testlog*.json"):  # a test setup adds its name
        with log.open("rb") as lines:
            whole = (line for line in lines if line.endswith(b"\n"))
            yield from (msgspec.convert(json.loads(line), TestRun) for line in whole)
