"""What a run produces."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from buildkit.errors import BuildkitError, Failure
from buildkit.model.conditions import Variant
from buildkit.model.manifest import Artifact, Manifest, TestCounts
from buildkit.system.journal import Stage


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


class TestFailure(Failure):
    def __init__(self, results: Sequence[TestResult], message: str, hint: str, detail: str) -> None:
        super().__init__(message, hint, detail)
        self.results = results


def tally(results: Sequence[TestResult]) -> TestCounts:
    counts = Counter(result.status for result in results)
    passed, failed = counts["passed"], counts["failed"]
    return TestCounts(passed + failed, passed, failed, counts["skipped"])


class Product(NamedTuple):
    """What a verb has made of one variant."""

    tests: Sequence[TestResult] | None = None  # None if they were not run
    manifest: Manifest | None = None
    cached: bool = False


def label(member: str, text: str) -> str:
    return f"{member}/{text}" if member else text


class Outcome(NamedTuple):
    variant: Variant
    log: Path
    logged: bool  # whether this run wrote the log
    stages: Sequence[Stage]
    notes: Sequence[str]
    error: BuildkitError | None
    tests: Sequence[TestResult] | None
    manifest: Manifest | None
    cached: bool
    member: str = ""  # in a stack

    @property
    def name(self) -> str:
        return label(self.member, self.variant.id)

    @property
    def artifacts(self) -> Sequence[Artifact]:
        return self.manifest.packages if self.manifest else ()

    @property
    def seconds(self) -> float:
        return sum(stage.end - stage.start for stage in self.stages if stage.name != "wait")
