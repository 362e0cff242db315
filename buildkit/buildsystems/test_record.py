"""The record that the rendered test runner leaves, and the report made from it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from buildkit.buildsystems.long_logs import abridged_lines
from buildkit.buildsystems.test_output import TestRun, results_of
from buildkit.model.conditions import Variant, holding
from buildkit.model.project import Project
from buildkit.model.results import TestResult


class Skipped(msgspec.Struct):
    test: str
    case: str
    by: str  # the runner's argument


class Record(msgspec.Struct):
    declared: int = 0
    skipped: list[Skipped] = []
    unmatched: list[str] = []
    runs: list[TestRun] = []  # those that are not in a log of the build system's own


class TestReport(NamedTuple):
    results: list[TestResult]
    idle_skips: list[str]  # the skip entries that match nothing


def read_record(logs: Path) -> Record:
    file = logs / "run-tests.json"
    text = "".join(abridged_lines(file)) if file.exists() else "{}"
    return msgspec.convert(json.loads(text), Record)


def report_of(
    record: Record, logged: Iterable[TestRun], project: Project, variant: Variant
) -> TestReport:
    sanitized = bool(project.profiles[variant.profile].sanitizers)
    results = [result for run in (*logged, *record.runs) for result in results_of(run, sanitized)]
    reasons = {s.value.argument: s.value.reason for s in holding(project.tests.skips, variant)}
    listed = {(s.test, s.case): reasons.get(s.by, s.by) for s in record.skipped}
    results += [TestResult(*names, "skipped", reason=reason) for names, reason in listed.items()]
    return TestReport(results, record.unmatched)
