"""The verbs build, test and package."""

import os
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from buildkit.cli import flags
from buildkit.cli.flags import Choice
from buildkit.errors import UsageError
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.pipeline.plan import Request
    from buildkit.workspace.workspace import Workspace

Defines = Annotated[
    flags.Names, typer.Option("-D", metavar="OPTION=VALUE", help="Set a build option for this run.")
]


class Rendering(NamedTuple):
    frozen: bool
    force: bool
    snapshot: bool = False


class Running(NamedTuple):
    jobs: int | None
    verbose: bool
    report: str
    as_json: bool
    extra_packages: flags.Names


def build(
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    defines: Defines = None,
    root: flags.Root = flags.RootKind.host,
    refresh_root: flags.RefreshRoot = False,
    extra_packages: flags.ExtraPackages = None,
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
    from buildkit.pipeline.plan import Request

    request = Request(
        "build",
        cache=not no_cache,
        clean_root=root.is_clean,
        dry_run=dry_run,
        defines=defines or (),
        refresh_root=refresh_root,
    )
    choice = Choice(target, arch, profile, on, off, everything)
    _run(
        request,
        choice,
        Rendering(frozen, force),
        Running(jobs, verbose, report, as_json, extra_packages),
    )


def test(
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
    refresh_root: flags.RefreshRoot = False,
    extra_packages: flags.ExtraPackages = None,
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
    from buildkit.pipeline.plan import Request

    request = Request(
        "test",
        not no_tests,
        not no_cache,
        root.is_clean,
        dry_run,
        defines or (),
        skipped,
        refresh_root=refresh_root,
    )
    choice = Choice(target, arch, profile, on, off, everything)
    _run(
        request,
        choice,
        Rendering(frozen, force),
        Running(jobs, verbose, report, as_json, extra_packages),
    )


def package(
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
    refresh_root: flags.RefreshRoot = False,
    extra_packages: flags.ExtraPackages = None,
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
    rendering = Rendering(frozen, force, snapshot)
    if source:
        _package_sources(target, rendering, dry_run, as_json)
        return
    from buildkit.pipeline.plan import Request

    request = Request(
        "package", not no_tests, not no_cache, root.is_clean, dry_run, refresh_root=refresh_root
    )
    choice = Choice(target, arch, profile, on, off, everything)
    _run(request, choice, rendering, Running(jobs, verbose, report, as_json, extra_packages))


def _package_sources(
    names: flags.Names, rendering: Rendering, dry_run: bool, as_json: bool
) -> None:
    from buildkit.cli.scope import open_scope
    from buildkit.model.conditions import RELEASE
    from buildkit.pipeline.source_package import package_sources

    scope = open_scope()
    chosen = scope.variants(Choice(names, None, [RELEASE], everything=True))
    targets = {name: list(dict.fromkeys(one.target for one in chosen[name])) for name in chosen}
    names = list(dict.fromkeys(target.name for each in targets.values() for target in each))
    scope = scope.changed(lambda workspace: _render_first(workspace, rendering, dry_run))
    made = []
    for name in () if dry_run else targets:
        with scope.naming(name):
            made += package_sources(scope.workspaces[name], targets[name])
    if as_json:
        sources = [{"id": one.id, "version": one.version, "files": one.files} for one in made]
        ui.result_json({"ok": True, "sources": sources})
    elif made:
        rows = ([one.target.name, one.version, os.path.relpath(one.files[-1])] for one in made)
        ui.table(["Target", "Version", "Source package, unsigned"], rows)
    else:
        ui.result(f"Would make source packages for {', '.join(names)}")


def _run(request: "Request", choice: Choice, rendering: Rendering, running: Running) -> None:
    from buildkit.cache.store import size_limit
    from buildkit.cli.scope import open_scope
    from buildkit.cli.summary import conclude

    size_limit()
    scope = open_scope()
    chosen = scope.variants(choice)
    scope = scope.changed(lambda workspace: _render_first(workspace, rendering, request.dry_run))
    if request.verb == "package":
        from buildkit.pipeline.package import package as work
    else:
        from buildkit.pipeline.direct import build_and_test as work

        if not (choice.targets or choice.everything):
            chosen = {n: [v for v in own if v.target == own[0].target] for n, own in chosen.items()}
    plans = [scope.plan(n, v, request, running.extra_packages) for n in chosen for v in chosen[n]]
    outcomes = scope.run(plans, work, running.jobs or flags.cores(), running.verbose)
    report = running.report or (scope.report_folder() if choice.everything else "")
    conclude(scope, request, outcomes, running.as_json, report)


def _render_first(workspace: "Workspace", rendering: Rendering, dry_run: bool) -> "Workspace":
    """Returns the workspace to build, which for a snapshot is not the one on disk."""
    from buildkit.cli.rendering import bring_up_to_date
    from buildkit.workspace.sync import plan

    if dry_run and not rendering.frozen:
        changes, action = plan(workspace), "Would render"
    else:
        changes = bring_up_to_date(workspace, frozen=rendering.frozen, force=rendering.force)
        action = "Rendered"
    if changes:
        more = f" and {len(changes) - 4} more" if changes[4:] else ""
        ui.note(f"{action} {', '.join(change.path for change in changes[:4])}{more}")
    if not rendering.snapshot:
        return workspace
    from buildkit.release.snapshot import as_snapshot

    return as_snapshot(workspace)
