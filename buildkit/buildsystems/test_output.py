"""Reads what a test printed, down to single gtest cases."""

import re
from collections.abc import Iterator

import msgspec

from buildkit.model.results import TestResult, tally

_GOOD = ("OK", "EXPECTEDFAIL")
_SKIPPED = ("SKIP", "IGNORED")
_GTEST_LINE = re.compile(
    r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+\.[^\s,]+)(?:.*\((\d+) ms\)$)?", re.M
)
_GTEST_PASSED = re.compile(r"^\[  PASSED  \] (\d+) test", re.M)
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
_OUTPUT_LIMIT = 20_000


class TestRun(msgspec.Struct):
    """One run of a test or a test command, in the words of meson's log."""

    name: str
    result: str
    duration: float
    stdout: str | None = None
    stderr: str | None = None
    returncode: int | None = None


def results_of(run: TestRun, sanitized: bool) -> list[TestResult]:
    test, verdict, seconds, stdout = run.name, run.result, run.duration, run.stdout or ""
    output = (stdout + (run.stderr or "")).rstrip()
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
        unnamed = sum(map(int, summaries)) - tally(cases).passed
        return cases + [TestResult(test, f"case {n + 1}", "passed") for n in range(unnamed)]
    if any(case.status == "failed" for case in cases):
        return cases
    ending = f"[{verdict}, exit code {'not 0' if run.returncode is None else run.returncode}]"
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
