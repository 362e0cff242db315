"""How the checks' results are shown: the findings, then a table or JSON."""

import sys
import textwrap
from collections.abc import Sequence

import typer

from buildkit.model.findings import Finding, Result, objection
from buildkit.system import ui

_SEVERITIES = {"error": "red", "warning": "yellow", "note": "dim"}
_STATUSES = {"passed": "green", "failed": "red", "not": "yellow", "skipped": "yellow"}


def stop_unless_verified(results: Sequence[Result], verbose: bool, as_json: bool) -> None:
    if error := objection(results):
        show_results(results, verbose, as_json)
        ui.error(error)
        raise typer.Exit(error.exit_code)


def show_results(results: Sequence[Result], verbose: bool, as_json: bool) -> None:
    if as_json:
        checks = [result.as_json() for result in results]
        ui.result_json({"ok": not objection(results), "checks": checks})
        return
    for result in results:
        alike: dict[Finding, list[str]] = {}
        for finding in result.findings:
            if verbose or not finding.accepted:
                alike.setdefault(finding._replace(place=""), []).append(finding.place)
        for finding, places in alike.items():
            _show_finding(result.variant, finding, places)
    rows = ([r.variant, r.check, r.status, _summary(r)] for r in results)
    ui.table(["Variant", "Check", "Result", "Detail"], rows, _STATUSES)
    if not verbose and any(finding.accepted for result in results for finding in result.findings):
        ui.result("-v lists the accepted findings, each with its reason.")


def _show_finding(variant: str, finding: Finding, places: Sequence[str]) -> None:
    word, style = ("accepted", "dim") if finding.accepted else (finding.severity, "")
    label = ui.styled(f"{word}:", style or _SEVERITIES[finding.severity], sys.stdout)
    ui.result(f"{label} {variant}: {finding.message} [{finding.code}]")
    for place in places:
        ui.result(f"  at {place}")
    if finding.detail:
        ui.result(textwrap.indent(finding.detail, "  | ", lambda _: True))
    ui.result(f"  reason: {finding.accepted}\n" if finding.accepted else f"  fix: {finding.fix}\n")


def _summary(result: Result) -> str:
    standing = [finding.severity for finding in result.findings if not finding.accepted]
    counts = [
        ui.count(standing.count(word), word) for word in ("error", "warning") if word in standing
    ]
    if accepted := len(result.findings) - len(standing):
        counts.append(f"{accepted} accepted")
    return "; ".join(filter(None, [", ".join(counts), result.scope]))
