"""A run as JSON, as JUnit XML and as one self-contained page."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import to_builtins

from buildkit.model.results import Outcome, TestResult, label, tally
from buildkit.render import TEMPLATES
from buildkit.system import ui
from buildkit.system.files import write_atomically
from buildkit.system.journal import log_tail

# Colour codes, and the characters that XML cannot hold.
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
)
REPORTS = ("report.html", "junit.xml")
_LOG_TAIL = 40_000


def as_json(outcome: Outcome) -> object:
    error = outcome.error
    return {
        "variant": outcome.variant.id,
        **({"member": outcome.member} if outcome.member else {}),
        "ok": not error,
        "cached": outcome.cached,
        "seconds": round(outcome.seconds, 2),
        "error": error and {"message": error.message, "hint": error.hint, "detail": error.detail},
        "log": str(outcome.log),
        "host": outcome.manifest and outcome.manifest.host,
        "tests": None if outcome.tests is None else to_builtins(tally(outcome.tests)),
        "skips": [{"name": r.name, "reason": r.reason} for r in outcome.tests or () if r.reason],
        "packages": to_builtins(outcome.artifacts),
        "notes": outcome.notes,
    }


def test_summary(outcome: Outcome) -> str:
    if outcome.tests is None:
        return "not run"
    counts = tally(outcome.tests)
    numbers = {"failed": counts.failed, "passed": counts.passed, "skipped": counts.skipped}
    return ", ".join(f"{number} {word}" for word, number in numbers.items() if number) or "none"


def grid(outcomes: Sequence[Outcome]) -> tuple[list[str], dict[str, list[Outcome | None]]]:
    """A column for each architecture, and a row for each target and profile."""
    arches = list(dict.fromkeys(outcome.variant.arch.name for outcome in outcomes))
    rows: dict[str, list[Outcome | None]] = {}
    for outcome in outcomes:
        variant = outcome.variant
        row = rows.setdefault(
            label(outcome.member, f"{variant.target.name} {variant.profile}"), [None] * len(arches)
        )
        row[arches.index(variant.arch.name)] = outcome
    return arches, rows


def write_reports(name: str, title: str, outcomes: Sequence[Outcome], folder: Path) -> list[Path]:
    import jinja2

    def printable(value: object) -> object:
        return _UNPRINTABLE.sub("", value) if type(value) is str else value

    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "report"),
        autoescape=True,
        finalize=printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(size=ui.size, tally=tally, test_summary=test_summary)
    jinja.filters.update(log_tail=_log_tail, junit_cases=_junit_cases)
    stages = [stage for outcome in outcomes for stage in outcome.stages]
    start = min((stage.start for stage in stages), default=0)
    span = max((stage.end - start for stage in stages), default=0) or 1
    values = {"name": name, "title": title, "outcomes": outcomes, "grid": grid(outcomes)}
    files = [folder / report for report in REPORTS]
    for file in files:
        write_atomically(file, jinja.get_template(file.name).render(values, start=start, span=span))
    return files


def _junit_cases(outcome: Outcome) -> list[TestResult]:
    """A variant that failed outside its tests must not look green."""
    results = list(outcome.tests or ())
    if outcome.error and not tally(results).failed:
        said = f"{outcome.error.message}\n{outcome.error.detail}"
        results.append(TestResult("build", "", "failed", outcome.seconds, said))
    return results


def _log_tail(outcome: Outcome) -> str:
    return log_tail(outcome.log, _LOG_TAIL) if outcome.logged else ""
