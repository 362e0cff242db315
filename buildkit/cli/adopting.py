"""The verbs audit and import."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from buildkit.cli import flags
from buildkit.errors import UsageError
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.adopt.audit.findings import Finding
    from buildkit.adopt.audit.table import Row
    from buildkit.adopt.importer.remarks import Remark
    from buildkit.adopt.legacy.existing import Existing

SpecPath = Annotated[
    str, typer.Option("--spec", metavar="FILE", help="The spec. Default: the project's only one.")
]
_CELL_WIDTH = 36


def audit(
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Let a finding pass: its name, its code or a glob."),
    ] = None,
    spec: SpecPath = "",
    as_json: flags.Json = False,
) -> None:
    """Find drift between hand-written debian/, spec and build files."""
    from buildkit.adopt.audit import report, table
    from buildkit.adopt.legacy.existing import read_existing

    report.check_names(accept or ())
    existing = read_existing(Path.cwd(), spec)
    found, rows = report.audit(existing, accept or ()), table.option_rows(existing)
    refusals = list(report.refusals(existing))
    groups = {
        "contradictions": found.contradictions,
        "differences": found.differences,
        "accepted": found.accepted,
    }
    if as_json:
        ui.result_json(
            {
                "ok": not found.contradictions,
                "files": {format: side.source.path for format, side in existing.sides.items()},
                "options": [_row_json(row) for row in rows],
                **{
                    name: [{"name": f.name, **_with_places(f)} for f in group]
                    for name, group in groups.items()
                },
                "not_evaluated": refusals,
            }
        )
    else:
        _print_table(existing, rows)
        _print_list("Not evaluated", refusals)
        _print_list("Accepted", [finding.name for finding in found.accepted])
        _print_findings("Differences, which may be deliberate", found.differences, "yellow")
        _print_findings("Contradictions", found.contradictions, "red")
        scenarios = sum(len(side.evaluations) for side in existing.sides.values())
        ui.result(
            f"{ui.count(len(found.contradictions), 'contradiction')} and "
            f"{ui.count(len(found.differences), 'difference')} in {scenarios} scenarios."
        )
    if len(existing.sides) == 1:
        lacking = "spec" if existing.debian else "debian/rules"
        ui.warning(f"there is no {lacking}, so the formats were not compared")
    for name in found.idle:
        ui.warning(f"--accept {name} matches no finding")
    if found.contradictions:
        ui.note("Let one pass with --accept NAME, or replace the files: buildkit import")
        raise typer.Exit(1)


def import_(
    spec: SpecPath = "", dry_run: flags.DryRun = False, as_json: flags.Json = False
) -> None:
    """Write buildkit.toml from hand-written debian/ and spec files."""
    from buildkit.adopt.importer.draft import draft
    from buildkit.adopt.legacy.existing import read_existing
    from buildkit.system.files import write_atomically
    from buildkit.system.inputs import CONFIG

    _refuse_existing([] if dry_run else [CONFIG])
    made = draft(read_existing(Path.cwd(), spec))
    if not dry_run:
        _refuse_existing(list(made.files))
        for path, text in made.files.items():
            write_atomically(Path(path), text)
    if as_json:
        ui.result_json(
            {
                "ok": not made.fault,
                "written": not dry_run,
                "files": made.files,
                "conflicts": [*map(_with_places, made.conflicts)],
                "not_carried_over": [*map(_with_places, made.left_out)],
                "superseded": made.superseded,
            }
        )
    elif dry_run:
        ui.result(made.files[CONFIG].rstrip("\n"))
    else:
        _print_list(f"Conflicts, marked in {CONFIG}", [f"{c.key}: {c}" for c in made.conflicts])
        _print_list("Not carried over", [*map(str, made.left_out)])
        ui.result("\n".join(f"wrote {path}" for path in made.files))
    if made.fault:
        ui.error(made.fault, "the config needs an edit before it renders")
        raise typer.Exit(1)
    if not dry_run:
        removal = [shlex.join(["rm", "--", *made.superseded])] if made.superseded else []
        steps = ["buildkit render --force", *removal, "buildkit package"]
        steps.append("buildkit verify --against DIR")
        ui.note(
            "\n  ".join(
                ["Keep the old packages in a folder DIR, settle the conflicts, then:", *steps]
            )
        )


def _refuse_existing(paths: list[str]) -> None:
    for path in filter(os.path.lexists, paths):
        raise UsageError(f"{path} exists already", "move it away, or look first with --dry-run")


def _row_json(row: "Row") -> dict[str, object]:
    cells = {str(format): cell._asdict() for format, cell in row.cells.items()}
    return {"when": row.when, "option": row.option, **cells}


def _with_places(item: "Finding | Remark") -> dict[str, object]:
    return {**item._asdict(), "places": [place._asdict() for place in item.places]}


def _print_table(existing: "Existing", rows: "list[Row]") -> None:
    lines, last = [], ""
    for row in rows:
        line = [row.when if row.when != last else "", row.option]
        for format in existing.sides:
            value, passed = row.cells.get(format, ("-", True))
            value = value if len(value) <= _CELL_WIDTH else f"{value[: _CELL_WIDTH - 3]}..."
            line.append(value if passed else f"({value})")
        lines.append(line)
        last = row.when
    ui.table(["When", "Option", *(side.source.path for side in existing.sides.values())], lines)
    ui.result("(x): not passed, so the project's default.  -: this side has no such switch.\n")


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        ui.result("\n  ".join([ui.styled(title, "bold", sys.stdout), *lines]) + "\n")


def _print_findings(title: str, findings: "list[Finding]", style: str) -> None:
    _print_list(
        title,
        [
            f"{ui.styled(one.name, style, sys.stdout)}  {' '.join(map(str, one.places))}\n"
            f"    {one.message}"
            for one in findings
        ],
    )
