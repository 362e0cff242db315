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
    from buildkit.model.conditions import Variant
    from buildkit.model.findings import Result
    from buildkit.model.project import Project
    from buildkit.model.results import Outcome
    from buildkit.pipeline.plan import Plan
    from buildkit.release.archive import Archive
    from buildkit.release.cut import Release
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
    from buildkit.cli.rendering import bring_up_to_date
    from buildkit.cli.verdict import show_results, stop_unless_verified
    from buildkit.model.manifest import Manifest, read_manifest
    from buildkit.pipeline.plan import Plan, Request
    from buildkit.release.baseline import lacking_release, rebuilt
    from buildkit.release.snapshot import as_snapshot
    from buildkit.verify.checks import CHECKS
    from buildkit.verify.runner import choose_checks, run_checks
    from buildkit.verify.subject import Candidate
    from buildkit.workspace.workspace import open_workspace

    workspace = open_workspace()
    variants = flags.Choice(target, arch, profile, on, off, everything).variants(workspace.project)
    checks = choose_checks(only or (), skip or (), reproducible)
    if not (no_build or dry_run):
        bring_up_to_date(workspace, frozen=frozen)
    workspace = as_snapshot(workspace) if snapshot else workspace
    archive = context.with_resource(_archive(workspace))
    lacking = None
    if not against and any(checks.get(check.name) for check in CHECKS if check.compares):
        lacking = lacking_release(archive, workspace, workspace.project.releasing)
    previous = None if lacking else _previous(workspace, archive, against, variants)
    if dry_run:
        used = {"variants": [v.id for v in variants], "checks": [c for c in checks if checks[c]]}
        _show_plan(
            used | {"against": [str(previous)] if previous else [lacking.name] if lacking else []},
            as_json,
        )
        return
    plans, jobs = [], jobs or flags.cores()
    for variant in variants:
        before = read_manifest(workspace.dist(variant), Manifest)
        clean = root.is_clean if root else bool(before and before.root == "clean")
        request = Request(
            "package", cache=not no_cache, clean_root=clean, refresh_root=refresh_root
        )
        plans.append(Plan(workspace, variant, request))
    if not no_build:
        _package_or_stop(plans, jobs, False, as_json)
    if lacking:
        previous = rebuilt(lacking, plans, jobs)
    results = run_checks([Candidate(plan) for plan in plans], checks, previous, jobs)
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
    from buildkit.cli.rendering import bring_up_to_date
    from buildkit.cli.verdict import show_results, stop_unless_verified
    from buildkit.release.archive import complete
    from buildkit.release.cut import Built, Order, Release, publish
    from buildkit.release.signing import find_key, trusted_keys
    from buildkit.verify.runner import choose_checks, run_checks
    from buildkit.workspace.workspace import open_workspace

    workspace = open_workspace()
    project, archive = workspace.project, context.with_resource(_archive(workspace, output))
    binaries, trials = _release_variants(project, target, arch, profile, source_only)
    checks = choose_checks((), skip or (), reproducible)
    bring_up_to_date(workspace, frozen=True)
    signer = None if unsigned else find_key(key or project.releasing.key, project.maintainer)
    trusted = trusted_keys(project.releasing, project.maintainer, signer)
    complete(archive, [workspace], project.releasing, trusted, bool(against), new_repository)
    cut = Release(workspace, archive, Order(binaries, trials, root.is_clean, signer))
    previous = _previous(workspace, archive, against, binaries + trials)
    jobs = jobs or flags.cores()
    results: list[Result] = []
    if dry_run:
        _package_or_stop(cut.plans(dry_run=True), jobs, verbose, as_json)
        plan = {
            "binaries": [variant.id for variant in binaries],
            "sources": [target.name for target in cut.targets],
            "checks": [name for name in checks if checks[name]],
            "key": [signer.fingerprint] if signer else [],
            "folder": [os.path.relpath(cut.folder)],
            "tag": [cut.tag],
        }
        _show_plan(plan, as_json)
        return
    if cut.folder.exists():
        ui.note(f"{project.version.full} was built before; completing its repository and its tag")
        publish(archive, [Built(cut)], signer, trusted)
    else:
        with tempfile.TemporaryDirectory(prefix="buildkit-release-") as scratch:
            archive.to_carry_over()  # a damaged package shows before the long builds
            cut.make_sources(Path(scratch))
            outcomes = _package_or_stop(cut.plans(), jobs, verbose, as_json)
            results = run_checks(cut.candidates(), checks, previous, jobs)
            stop_unless_verified(results, verbose, as_json)
            publish(archive, [Built(cut, outcomes, results)], signer, trusted)
    if results and not as_json:
        show_results(results, verbose, as_json)
    _show_release(cut, results, as_json)


@contextlib.contextmanager
def _archive(workspace: "Workspace", output: str = "") -> "Iterator[Archive]":
    from buildkit.release.archive import Archive
    from buildkit.release.store import Store

    project = workspace.project
    folder = Path(output).absolute() if output else workspace.folder / project.releasing.folder
    store = Store(folder, project.name, {project.name: [folder]})
    with tempfile.TemporaryDirectory(prefix="buildkit-archive-") as scratch:
        yield Archive(store, [project], Path(scratch))


def _previous(
    workspace: "Workspace", archive: "Archive", against: str, variants: "list[Variant]"
) -> Path | None:
    from buildkit.verify.subject import folder_of_packages

    if against:
        return folder_of_packages(Path(against), workspace, variants)
    return archive.previous(workspace, variants)


def _release_variants(
    project: "Project",
    targets: flags.Names,
    arches: flags.Names,
    profiles: flags.Names,
    source_only: flags.Names,
) -> "tuple[list[Variant], list[Variant]]":
    """Those whose binaries are released, and one trial for each other target."""
    from buildkit.model.conditions import RELEASE
    from buildkit.model.selection import switched_profile
    from buildkit.roots.host import host_arch

    if (chosen := profiles or [switched_profile(project, os.environ)]) != [RELEASE]:
        hint = "drop -p, and unset the profile's switch in the environment"
        raise UsageError(f"a release has the release profile, not {', '.join(chosen)}", hint)
    variants = flags.Choice(targets, arches, chosen, everything=True).variants(project)
    others = flags.Choice(source_only, None, chosen, everything=True).variants(project)
    others = sorted(others, key=lambda variant: variant.arch == host_arch()) if source_only else []
    trials = {variant.target: variant for variant in others}
    return [v for v in variants if v.target not in trials], list(trials.values())


def _package_or_stop(
    plans: "list[Plan]", jobs: int, verbose: bool, as_json: bool
) -> "list[Outcome]":
    from buildkit.cli.summary import conclude
    from buildkit.pipeline.matrix import run_matrix
    from buildkit.pipeline.package import package

    outcomes = run_matrix(plans, package, jobs, verbose)
    if any(outcome.error for outcome in outcomes):
        conclude(plans[0].workspace, plans[0].request, outcomes, as_json, report="")
    return outcomes


def _show_plan(plan: dict[str, list[str]], as_json: bool) -> None:
    if as_json:
        ui.result_json({"ok": True, **plan})
    else:
        ui.table(["Would use", ""], ([name, ", ".join(plan[name]) or "none"] for name in plan))


def _show_release(cut: "Release", results: "list[Result]", as_json: bool) -> None:
    from msgspec import to_builtins

    from buildkit.release.record import read_record
    from buildkit.system.process import quote

    upload = [
        "rsync",
        "-a",
        "--delay-updates",
        f"{os.path.relpath(cut.store.repository)}/",
        "HOST:FOLDER/",
    ]
    commands = [quote(command) for command in (*cut.next_commands(), upload)]
    if as_json:
        checks = [result.as_json() for result in results]
        where = {"folder": cut.folder, "repository": cut.store.repository}
        ui.result_json(
            {
                "ok": True,
                **to_builtins(read_record(cut.folder)),
                **where,
                "checks": checks,
                "next": commands,
            }
        )
        return
    ui.result(f"\nReleased {cut.version.full} in {os.path.relpath(cut.folder)}, tagged {cut.tag}.")
    if not cut.order.key:
        ui.result("Nothing is signed. A PPA takes an upload only after `debsign`.")
    ui.result("Nothing was pushed or uploaded. To publish:")
    ui.result("\n".join(f"  {command}" for command in commands))
