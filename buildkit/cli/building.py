"""The verbs build, test and package."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from buildkit.cli import flags
from buildkit.errors import UsageError
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.model.conditions import Variant
    from buildkit.workspace.workspace import Workspace

Defines = Annotated[
    flags.Names, typer.Option("-D", metavar="OPTION=VALUE", help="Set a meson option for this run.")
]


def build(
    context: typer.Context,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    defines: Defines = None,
    root: flags.Root = flags.RootKind.host,
    jobs: flags.Jobs = None,
    no_cache: flags.NoCache = False,
    frozen: flags.Frozen = False,
    force: flags.Force = False,
    dry_run: flags.DryRun = False,
    verbose: flags.Verbose = False,
    report: flags.Report = "",
    as_json: flags.Json = False,
) -> None:
    """Compile, by default for the first target."""
    _run(context)


def test(
    context: typer.Context,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    defines: Defines = None,
    skipped: Annotated[
        bool, typer.Option("--skipped", help="Also run the skipped tests; show which now pass.")
    ] = False,
    no_tests: Annotated[bool, typer.Option("--no-tests", hidden=True)] = False,
    root: flags.Root = flags.RootKind.host,
    jobs: flags.Jobs = None,
    no_cache: flags.NoCache = False,
    frozen: flags.Frozen = False,
    force: flags.Force = False,
    dry_run: flags.DryRun = False,
    verbose: flags.Verbose = False,
    report: flags.Report = "",
    as_json: flags.Json = False,
) -> None:
    """Compile and run the tests, by default for the first target."""
    _run(context)


def package(
    context: typer.Context,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    defines: Annotated[flags.Names, typer.Option("-D", hidden=True)] = None,
    no_tests: Annotated[bool, typer.Option("--no-tests", help="Do not run the tests.")] = False,
    source: Annotated[
        bool, typer.Option("--source", help="Make source packages instead, and compile nothing.")
    ] = False,
    snapshot: flags.Snapshot = False,
    root: flags.Root = flags.RootKind.host,
    jobs: flags.Jobs = None,
    no_cache: flags.NoCache = False,
    frozen: flags.Frozen = False,
    force: flags.Force = False,
    dry_run: flags.DryRun = False,
    verbose: flags.Verbose = False,
    report: flags.Report = "",
    as_json: flags.Json = False,
) -> None:
    """Build, test and package into dist/, by default for every target."""
    if defines:
        raise UsageError(
            "-D applies only to build and test: a package must be rebuildable from committed files",
            "set the option in a profile of buildkit.toml",
        )
    if source and (profile or arch or on or off):
        raise UsageError("a source package serves every profile, architecture and feature")
    (_package_sources if source else _run)(context)


def _package_sources(context: typer.Context) -> None:
    from buildkit.build.source import package_source
    from buildkit.model.selection import known_names
    from buildkit.workspace.workspace import open_workspace

    given, workspace = context.params, open_workspace()
    targets = workspace.project.targets
    names = known_names(given["target"] or targets, targets, "target")
    workspace = _render_first(workspace, context)
    made = [] if given["dry_run"] else [package_source(workspace, targets[name]) for name in names]
    if given["as_json"]:
        sources = [{"id": one.id, "version": one.version, "files": one.files} for one in made]
        ui.result_json({"ok": True, "sources": sources})
    elif made:
        rows = ([one.target.name, one.version, os.path.relpath(one.files[-1])] for one in made)
        ui.table(["Target", "Version", "Source package, unsigned"], rows)
    else:
        ui.result(f"Would make source packages for {', '.join(names)}")


def _run(context: typer.Context) -> None:
    from buildkit.build.cache import size_limit
    from buildkit.build.job import Request
    from buildkit.build.matrix import run_matrix
    from buildkit.cli.summary import conclude
    from buildkit.workspace.workspace import open_workspace

    given = context.params
    size_limit()
    request = Request(
        verb="package"
        if context.info_name == "package"
        else "test"
        if "skipped" in given
        else "build",
        jobs=given["jobs"] or flags.cores(),
        tests=not given.get("no_tests"),
        cache=not given["no_cache"],
        clean_root=given["root"] == flags.RootKind.clean,
        dry_run=given["dry_run"],
        defines=given["defines"] or (),
        retry_skipped=given.get("skipped", False),
        verbose=given["verbose"],
    )
    workspace = open_workspace()
    variants = _variants(workspace, context)
    workspace = _render_first(workspace, context)
    if request.verb == "package":
        from buildkit.build.package import package as work
    else:
        from buildkit.build.direct import build_and_test as work
    outcomes = run_matrix(workspace, variants, request, work)
    report = given["report"] or (workspace.work() / "report" if given["everything"] else "")
    conclude(workspace, request, outcomes, as_json=given["as_json"], report=report)


def _variants(workspace: "Workspace", context: typer.Context) -> "list[Variant]":
    given = context.params
    names = (given[name] for name in ("target", "arch", "profile", "on", "off", "everything"))
    variants = flags.chosen_variants(workspace.project, *names)
    if context.info_name == "package" or given["target"] or given["everything"]:
        return variants
    return [variant for variant in variants if variant.target == variants[0].target]


def _render_first(workspace: "Workspace", context: typer.Context) -> "Workspace":
    """Returns the workspace to build, which for a snapshot is not the one on disk."""
    from buildkit.cli.rendering import bring_up_to_date
    from buildkit.workspace.sync import plan

    given = context.params
    if given["dry_run"] and not given["frozen"]:
        changes, action = plan(workspace), "Would render"
    else:
        changes = bring_up_to_date(workspace, frozen=given["frozen"], force=given["force"])
        action = "Rendered"
    if changes:
        more = f" and {len(changes) - 4} more" if changes[4:] else ""
        ui.note(f"{action} {', '.join(change.path for change in changes[:4])}{more}")
    if not given.get("snapshot"):
        return workspace
    from buildkit.release.snapshot import as_snapshot

    return as_snapshot(workspace)
