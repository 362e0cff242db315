"""How a run of variants ends: the failures, then a table or JSON, then the exit code."""

import os
from collections.abc import Sequence
from pathlib import Path

import typer

from buildkit.cli.scope import Scope
from buildkit.model.results import Outcome
from buildkit.pipeline import reports
from buildkit.pipeline.plan import Request
from buildkit.system import ui

_STYLES = {"ok": "green", "failed": "red"}


def conclude(
    scope: Scope,
    request: Request,
    outcomes: Sequence[Outcome],
    as_json: bool,
    report: str | Path,
) -> None:
    errors = [outcome.error for outcome in outcomes if outcome.error]
    _show_failures(outcomes)
    files = []
    if report and not request.dry_run:
        files = reports.write_reports(scope.name, scope.title, outcomes, Path(report))
    if as_json:
        variants = [reports.as_json(outcome) for outcome in outcomes]
        ui.result_json({"ok": not errors, "variants": variants, "reports": files})
    else:
        if not request.dry_run:
            _show_table(scope, request, outcomes)
        _show_notes(outcomes)
        if len({outcome.variant.arch for outcome in outcomes}) > 1 and not request.dry_run:
            _show_grid(outcomes)
        if files:
            ui.result(f"Reports: {', '.join(os.path.relpath(file) for file in files)}")
    if errors:
        raise typer.Exit(min(error.exit_code for error in errors))


def _show_failures(outcomes: Sequence[Outcome]) -> None:
    """Variants that failed for one reason share one message."""
    by_cause: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.error:
            by_cause.setdefault(outcome.error.message, []).append(outcome)
    for group in by_cause.values():
        assert group[0].error
        ui.error(group[0].error, ", ".join(outcome.name for outcome in group))
        for outcome in group:
            if outcome.logged:
                ui.note(f"  log: {os.path.relpath(outcome.log)}")


def _status(outcome: Outcome) -> str:
    return "failed" if outcome.error else "ok (cached)" if outcome.cached else "ok"


def _show_table(scope: Scope, request: Request, outcomes: Sequence[Outcome]) -> None:
    columns = {
        "Variant": [outcome.name for outcome in outcomes],
        "Result": [_status(outcome) for outcome in outcomes],
        "Time": [f"{outcome.seconds:.1f} s" for outcome in outcomes],
    }
    if request.verb != "build":
        columns["Tests"] = [reports.test_summary(outcome) for outcome in outcomes]
    if request.verb == "package":
        columns["Packages"] = [
            f"{len(o.artifacts)} in {os.path.relpath(scope.workspace_of(o).dist(o.variant))}"
            if o.artifacts
            else "none"
            for o in outcomes
        ]
    else:
        columns["Folder"] = [
            os.path.relpath(scope.workspace_of(o).work(o.variant) / "build") for o in outcomes
        ]
    ui.table(list(columns), zip(*columns.values(), strict=True), _STYLES)


def _show_notes(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        skips = [f"skipped {r.name}: {r.reason}" for r in outcome.tests or () if r.reason]
        if len(skips) > 10:
            skips[10:] = [f"skipped {len(skips) - 10} more; --json lists them all"]
        for note in (*skips, *outcome.notes):
            ui.result(f"{outcome.name}: {note}")
    if any(outcome.cached for outcome in outcomes):
        ui.result("Cached: the packages and their test results come from the cache.")
    manifests = [outcome.manifest for outcome in outcomes if outcome.manifest]
    for host in {manifest.host for manifest in manifests if manifest.host}:
        ui.result(f"Host build on {host}, marked ~host. --root clean uses the target's own distro.")
    variables = {name for manifest in manifests for name in manifest.environment}
    if variables:
        ui.result(f"Built with {', '.join(sorted(variables))} from the environment.")


def _show_grid(outcomes: Sequence[Outcome]) -> None:
    arches, rows = reports.grid(outcomes)
    cells = ([name, *(_status(o) if o else "-" for o in row)] for name, row in rows.items())
    ui.result()
    ui.table(["", *arches], cells, _STYLES)
