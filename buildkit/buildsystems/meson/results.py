"""The results in meson's test log."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from buildkit.buildsystems.long_logs import abridged_lines
from buildkit.buildsystems.test_output import TestRun


def logged_runs(logs: Path) -> Iterator[TestRun]:
    for log in logs.glob("testlog*.json"):  # a test setup adds its name
        whole = (line for line in abridged_lines(log) if line.endswith("\n"))
        yield from (msgspec.convert(json.loads(line), TestRun) for line in whole)
