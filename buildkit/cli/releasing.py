"""The verbs verify, bump and release."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from buildkit.cli import flags
from buildkit.errors import UsageError
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.cli.scope import Scope
    from buildkit.model.conditions import Variant
    from buildkit.model.findings import Result
    from buildkit.model.results import Outcome
    from buildkit.pipeline.plan import Plan
    from buildkit.pipeline.stack import Lineup
    from buildkit.release.archive import Archive
    from buildkit.release.cut import Release
    from buildkit.verify.subject import Candidate
    from buildkit.workspace.workspace import Workspace

Against = Annotated[
    str,
    typer.Option(
        "--against", metavar="DIR", help="The previous packages. Default: the last release's."
    ),
]
Reproducible = Annotated[
    bool, typer.Option("--reproducible", help="Also build again from nothing, and compare.")
]
Skip = Annotated[flags.Names, typer.Option("--skip", metavar="CHECK", help="Leave a check out.")]


def verify(
    context: typer.Context,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    against: Against = "",
    reproducible: Reproducible = False,
    only: Annotated[
        flags.Names, typer.Option("--only", metavar="CHECK", help="Run only this check.")
    ] = None,
    skip: Skip = None,
    no_build: Annotated[
        bool, typer.Option("--no-build", help="Check dist/ as it is, even if it is stale.")
    ] = False,
    root: Annotated[
        flags.RootKind | None,
        typer.Option("--root", help="Where to build. Default: where dist/ was built."),
    ] = None,
    refresh_root: flags.RefreshRoot = False,
    extra_packages: flags.ExtraPackages = None,
    snapshot: flags.Snapshot = False,
    jobs: flags.Jobs = None,
    no_cache: flags.NoCache = False,
    frozen: flags.Frozen = False,
    dry_run: flags.DryRun = False,
    verbose: Annotated[
        bool, typer.Option("-v", "--verbose", help="Also list the accepted findings.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Package if need be, then check the packages."""
    from buildkit.cli.scope import open_scope
    from buildkit.cli.verdict import show_results, stop_unless_verified
    from buildkit.model.manifest import Manifest, read_manifest
    from buildkit.pipeline.plan import Request
    from buildkit.pipeline.stack import Lineup, step_of
    from buildkit.release.baseline import lacking_release, rebuilt
    from buildkit.release.snapshot import as_snapshot
    from buildkit.verify.checks import CHECKS
    from buildkit.verify.runner import choose_checks
    from buildkit.verify.subject import Candidate

    scope = open_scope()
    chosen = scope.variants(flags.Choice(target, arch, profile, on, off, everything))
    checks = choose_checks(only or (), skip or (), reproducible)
    if not (no_build or dry_run):
        scope.changed(lambda workspace: _rendered(workspace, frozen))
    scope = scope.changed(as_snapshot) if snapshot else scope
    archive, lacking = context.with_resource(_archive(scope)), {}
    if not against and any(checks.get(check.name) for check in CHECKS if check.compares):
        found = (
            (n, lacking_release(archive, scope.workspaces[n], scope.releasing)) for n in chosen
        )
        lacking = {name: tag for name, tag in found if tag}
    previous = _previous(
        scope, archive, against, {n: chosen[n] for n in chosen if n not in lacking}
    )
    plans, jobs = [], jobs or flags.cores()
    for name, variant in [(one, each) for one in chosen for each in chosen[one]]:
        before = read_manifest(scope.workspaces[name].dist(variant), Manifest)
        clean = root.is_clean if root else bool(before and before.root == "clean")
        request = Request(
            "package", cache=not no_cache, clean_root=clean, refresh_root=refresh_root
        )
        plans.append(scope.plan(name, variant, request, extra_packages))
    lineup = scope.stack and Lineup(scope.stack, plans)
    plans = lineup.plans if lineup else plans
    if dry_run:
        used = {"variants": [p.name for p in plans], "checks": [c for c in checks if checks[c]]}
        earlier = [*map(str, previous.values()), *(tag.name for tag in lacking.values())]
        _show_plan(used | {"against": earlier}, as_json)
        return
    if not no_build:
        _package_or_stop(scope, lineup, plans, jobs, False, as_json)
    for name, tag in lacking.items():
        own = [plan for plan in plans if plan.project.name == name]
        if lineup:
            own = [lineup.offering(plan, lineup.order.below(step_of(plan))) for plan in own]
        if folder := rebuilt(tag, own, jobs):
            previous[name] = folder
    results = _check(lineup, [Candidate(plan) for plan in plans], checks, previous, jobs)
    stop_unless_verified(results, verbose, as_json)
    show_results(results, verbose, as_json)


def bump(
    step: Annotated[
        str,
        typer.Argument(
            metavar="major|minor|patch|revision|VERSION", help="What to raise, or the new version."
        ),
    ],
    dry_run: flags.DryRun = False,
    as_json: flags.Json = False,
) -> None:
    """Set the version, and write its changelog entry from the git history."""
    from buildkit.release.bump import apply_bump, plan_bump
    from buildkit.workspace.workspace import open_workspace

    workspace = open_workspace()
    planned = plan_bump(workspace, step)
    files = [] if dry_run else apply_bump(planned)
    old, new = workspace.project.version.full, planned.version.full
    if as_json:
        entry = str(planned.entry)
        ui.result_json({"ok": True, "from": old, "to": new, "entry": entry, "written": files})
        return
    ui.result(f"{old} {'would become' if dry_run else 'is now'} {new}\n\n{planned.entry}")
    if not dry_run:
        ui.result(f"Wrote {', '.join(files)}")
        ui.result(
            "If you edit debian/changelog, run `buildkit render`. Commit, then: buildkit release"
        )


def release(
    context: typer.Context,
    target: flags.Targets = None,
    arch: Annotated[
        flags.Names, typer.Option("--arch", metavar="NAME", help="Default: all of each target.")
    ] = None,
    profile: Annotated[flags.Names, typer.Option("-p", "--profile", hidden=True)] = None,
    source_only: Annotated[
        flags.Names,
        typer.Option(
            "--source-only", metavar="TARGET", help="Release no binaries for this target."
        ),
    ] = None,
    root: flags.Root = flags.RootKind.clean,
    key: Annotated[
        str, typer.Option("--key", metavar="ID", help="The GPG key. Default: release.key.")
    ] = "",
    unsigned: Annotated[bool, typer.Option("--unsigned", help="Sign nothing.")] = False,
    output: Annotated[
        str, typer.Option("--output", metavar="DIR", help="Default: release.folder.")
    ] = "",
    against: Against = "",
    new_repository: Annotated[
        bool,
        typer.Option("--new-repository", help="Go without earlier releases that cannot be had."),
    ] = False,
    reproducible: Reproducible = False,
    skip: Skip = None,
    jobs: flags.Jobs = None,
    _: Annotated[bool, typer.Option("--frozen", "--no-cache", "--all", hidden=True)] = False,
    dry_run: flags.DryRun = False,
    verbose: flags.Verbose = False,
    as_json: flags.Json = False,
) -> None:
    """Build, test, verify and sign this commit, add it to the repositories, and tag it."""
    from buildkit.cli.scope import open_scope
    from buildkit.cli.verdict import show_results, stop_unless_verified
    from buildkit.model.results import label
    from buildkit.release.archive import complete
    from buildkit.release.cut import Built, Release, Shipment, publish
    from buildkit.release.signing import find_key, trusted_keys
    from buildkit.release.stack import line_up, members_to_cut
    from buildkit.verify.runner import choose_checks

    scope = open_scope()
    settings, maintainer = scope.releasing, scope.first.project.maintainer
    variants = _release_variants(scope, target, arch, profile, source_only)
    checks, jobs = choose_checks((), skip or (), reproducible), jobs or flags.cores()
    scope.changed(lambda workspace: _rendered(workspace, frozen=True))
    key = key or settings.key or scope.first.project.releasing.key
    signer = None if unsigned else find_key(key, maintainer)
    trusted = trusted_keys(settings, maintainer, signer)
    archive = context.with_resource(_archive(scope, output))
    complete(
        archive, [*scope.workspaces.values()], settings, trusted, bool(against), new_repository
    )
    cuts = []
    for name in members_to_cut(scope.stack, archive) if scope.stack else variants:
        if name in variants:
            with scope.naming(name):
                shipment = Shipment(*variants[name], root.is_clean, signer)
                cuts.append(Release(scope.workspaces[name], archive, shipment))
    if not cuts:
        raise UsageError("no member has changed since its release")
    new = [cut for cut in cuts if not cut.folder.exists()]
    previous = _previous(scope, archive, against, {cut.name: cut.variants for cut in new})
    plans, lineup = [plan for cut in new for plan in cut.plans(dry_run)], None
    if scope.stack:
        lineup, others = line_up(scope.stack, archive, new, dry_run)
        plans, previous = lineup.plans, {**previous, **others}

    def within(cut: Release, text: str) -> str:
        return label(cut.name if scope.stack else "", text)

    if dry_run:
        _package_or_stop(scope, lineup, plans, jobs, verbose, as_json)
        plan = {
            "binaries": [within(cut, one.id) for cut in cuts for one in cut.shipment.binaries],
            "sources": [within(cut, target.name) for cut in cuts for target in cut.targets],
            "checks": [name for name in checks if checks[name]],
            "key": [signer.fingerprint] if signer else [],
            "folder": [os.path.relpath(cut.folder) for cut in cuts],
            "tag": [cut.tag for cut in cuts],
        }
        _show_plan(plan, as_json)
        return
    archive.to_carry_over()  # a damaged package shows before the long builds
    scratch = Path(context.with_resource(tempfile.TemporaryDirectory(prefix="buildkit-release-")))
    for cut in cuts:
        if cut in new:
            with scope.naming(cut.name):
                cut.make_sources(scratch / cut.name)
        else:
            what = within(cut, cut.version.full)
            ui.note(f"{what} was built before; completing its repository and its tag")
    outcomes = _package_or_stop(scope, lineup, plans, jobs, verbose, as_json)
    results = _check(
        lineup, [one for cut in new for one in cut.candidates()], checks, previous, jobs
    )
    stop_unless_verified(results, verbose, as_json)
    builds = []
    for cut in cuts:
        start = within(cut, "")
        own = (
            r._replace(variant=r.variant.removeprefix(start))
            for r in results
            if r.variant.startswith(start)
        )
        builds.append(
            Built(cut, [one for one in outcomes if one.name.startswith(start)], list(own))
        )
    publish(archive, builds, signer, trusted)
    if results and not as_json:
        show_results(results, verbose, as_json)
    _show_release(scope, cuts, results, as_json)


def _rendered(workspace: "Workspace", frozen: bool) -> "Workspace":
    from buildkit.cli.rendering import bring_up_to_date

    bring_up_to_date(workspace, frozen=frozen)
    return workspace


@contextlib.contextmanager
def _archive(scope: "Scope", output: str = "") -> "Iterator[Archive]":
    from buildkit.release.archive import Archive
    from buildkit.release.stack import store_of
    from buildkit.release.store import Store

    folder = Path(output).absolute() if output else scope.folder / scope.releasing.folder
    store = (
        store_of(scope.stack, folder)
        if scope.stack
        else Store(folder, scope.name, {scope.name: [folder]})
    )
    with tempfile.TemporaryDirectory(prefix="buildkit-archive-") as scratch:
        yield Archive(store, [one.project for one in scope.workspaces.values()], Path(scratch))


def _previous(
    scope: "Scope", archive: "Archive", against: str, variants: "dict[str, list[Variant]]"
) -> dict[str, Path]:
    """For a stack, `against` has a folder for each member that is to be compared with."""
    from buildkit.verify.subject import folder_of_packages

    if against and scope.stack and not any(Path(against, n).is_dir() for n in scope.workspaces):
        raise UsageError(
            f"{against} has no folder with a member's name, such as {scope.first.project.name}"
        )
    found = {}
    for name, own in variants.items():
        given, workspace = Path(against, name if scope.stack else ""), scope.workspaces[name]
        if against and (given.is_dir() or not scope.stack):
            found[name] = folder_of_packages(given, workspace, own)
        elif folder := archive.previous(workspace, own):
            found[name] = folder
    return found


def _release_variants(
    scope: "Scope",
    targets: flags.Names,
    arches: flags.Names,
    profiles: flags.Names,
    source_only: flags.Names,
) -> "dict[str, tuple[list[Variant], list[Variant]]]":
    """Each project's variants whose binaries are released, and one trial for each other target."""
    from buildkit.model.conditions import RELEASE
    from buildkit.model.selection import switched_profile
    from buildkit.roots.host import host_arch

    for workspace in scope.workspaces.values():
        if (chosen := profiles or [switched_profile(workspace.project, os.environ)]) != [RELEASE]:
            hint = "drop -p, and unset the profile's switch in the environment"
            raise UsageError(f"a release has the release profile, not {', '.join(chosen)}", hint)
    variants = scope.variants(flags.Choice(targets, arches, [RELEASE], everything=True))
    others = (
        scope.variants(flags.Choice(source_only, None, [RELEASE], everything=True))
        if source_only
        else {}
    )
    found = {}
    for name in {**variants, **others}:
        native_last = sorted(others.get(name, ()), key=lambda one: one.arch == host_arch())
        trials = {variant.target: variant for variant in native_last}
        found[name] = (
            [v for v in variants.get(name, ()) if v.target not in trials],
            [*trials.values()],
        )
    return found


def _package_or_stop(
    scope: "Scope",
    lineup: "Lineup | None",
    plans: "list[Plan]",
    jobs: int,
    verbose: bool,
    as_json: bool,
) -> "list[Outcome]":
    from buildkit.cli.summary import conclude
    from buildkit.pipeline.matrix import run_matrix
    from buildkit.pipeline.package import package

    if not plans:
        return []
    outcomes = (
        lineup.run(package, jobs, verbose) if lineup else run_matrix(plans, package, jobs, verbose)
    )
    if any(outcome.error for outcome in outcomes):
        conclude(scope, plans[0].request, outcomes, as_json, report="")
    return outcomes


def _check(
    lineup: "Lineup | None",
    candidates: "list[Candidate]",
    checks: dict[str, bool],
    previous: dict[str, Path],
    jobs: int,
) -> "list[Result]":
    from buildkit.verify.runner import run_checks
    from buildkit.verify.stack import check_stack

    if lineup:
        return check_stack(lineup, candidates, checks, previous, jobs)
    return run_checks(candidates, checks, next(iter(previous.values()), None), jobs)


def _show_plan(plan: dict[str, list[str]], as_json: bool) -> None:
    if as_json:
        ui.result_json({"ok": True, **plan})
    else:
        ui.table(["Would use", ""], ([name, ", ".join(plan[name]) or "none"] for name in plan))


def _show_release(
    scope: "Scope", cuts: "list[Release]", results: "list[Result]", as_json: bool
) -> None:
    from msgspec import to_builtins

    from buildkit.release.record import read_record
    from buildkit.system.process import quote

    repository = cuts[0].store.repository
    upload = ["rsync", "-a", "--delay-updates", f"{os.path.relpath(repository)}/", "HOST:FOLDER/"]
    commands = [*(quote(command) for cut in cuts for command in cut.next_commands()), quote(upload)]
    if as_json:
        records = {c.name: {**to_builtins(read_record(c.folder)), "folder": c.folder} for c in cuts}
        own = {"members": records} if scope.stack else records[scope.name]
        checks = [result.as_json() for result in results]
        ui.result_json(
            {"ok": True, **own, "repository": repository, "checks": checks, "next": commands}
        )
        return
    ui.result()
    for cut in cuts:
        what = f"{cut.name} {cut.version.full}" if scope.stack else cut.version.full
        ui.result(f"Released {what} in {os.path.relpath(cut.folder)}, tagged {cut.tag}.")
    if not cuts[0].shipment.key:
        ui.result("Nothing is signed. A PPA takes an upload only after `debsign`.")
    ui.result("Nothing was pushed or uploaded. To publish:")
    ui.result("\n".join(f"  {command}" for command in commands))
