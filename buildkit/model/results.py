"""What a run produces."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from buildkit.errors import BuildkitError
from buildkit.model.conditions import Variant


class TestResult(NamedTuple):
    test: str
    case: str
    status: Literal["passed", "failed", "skipped"]
    seconds: float = 0
    output: str = ""  # of a failure
    reason: str = ""  # set if a skip entry left it out

    @property
    def name(self) -> str:
        return self.case or self.test


def tally(results: Sequence[TestResult]) -> dict[str, int]:
    counts = dict.fromkeys(("passed", "failed", "skipped"), 0)
    for result in results:
        counts[result.status] += 1
    return {"executed": counts["passed"] + counts["failed"], **counts}


class Artifact(NamedTuple):
    file: str
    name: str
    debug: bool
    size: int
    sha256: str


class Stage(NamedTuple):
    name: str
    start: float
    end: float


class Outcome(NamedTuple):
    variant: Variant
    log: Path
    logged: bool  # whether this run wrote the log
    stages: Sequence[Stage]
    error: BuildkitError | None
    tests: Sequence[TestResult] | None  # None if they were not run
    artifacts: Sequence[Artifact]
    manifest: Mapping[str, Any]
    cached: bool
    notes: Sequence[str]

    @property
    def seconds(self) -> float:
        return sum(stage.end - stage.start for stage in self.stages if stage.name != "wait")
