"""The verbs doctor and clean."""

import os
from typing import Annotated

import typer

from buildkit.cli import flags
from buildkit.errors import MissingTool
from buildkit.system import ui


def doctor(
    install: Annotated[bool, typer.Option("--install", help="Install them with apt.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="For all verbs and variants, and project.dev-deps.")
    ] = False,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    root: flags.Root = flags.RootKind.host,
    dry_run: flags.DryRun = False,
    as_json: flags.Json = False,
) -> None:
    """Find the missing tools and build dependencies."""
    from buildkit.cli.scope import open_scope
    from buildkit.pipeline.prerequisites import Prerequisite, examine
    from buildkit.roots import apt
    from buildkit.system.process import quote
    from buildkit.workspace.workspace import project_folder

    def needs() -> list[Prerequisite]:
        if not project_folder():
            return examine(None, [], root.is_clean, everything)
        scope, by_name = open_scope(), dict[str, Prerequisite]()
        choice = flags.Choice(target, arch, profile, on, off, everything)
        for name, variants in scope.variants(choice).items():
            project = scope.workspaces[name].project
            own = examine(project, variants, root.is_clean, everything, bool(scope.stack))
            by_name |= {f"{one.name} {one.purpose}": one for one in own}
        return list(by_name.values())

    found = needs()
    missing = list(dict.fromkeys(one.package for one in found if one.package and not one.present))
    if install and missing and dry_run:
        ui.result("\n".join(map(quote, apt.install_commands(missing))))
        return
    if install and missing:
        ui.note(f"Installing {', '.join(missing)}")
        apt.install(missing)
        found = needs()
    absent = [one for one in found if not one.present]
    if as_json:
        fields = ("name", "package", "job", "present")
        listed = [dict(zip(fields, one, strict=False)) for one in found]
        ui.result_json({"ok": not absent, "needs": listed})
    elif absent or not install:
        rows = ([n.name, "ok" if n.present else "missing", n.package, n.purpose] for n in found)
        ui.table(["Needed", "State", "Package", "For"], rows, {"ok": "green", "missing": "red"})
    if absent:
        names = ", ".join(one.name for one in absent)
        hints = [one.advice for one in absent if one.advice]
        if missing and not install:
            hints.insert(0, "to install them, add --install")
        ui.error(MissingTool(f"missing: {names}", "\n".join(hints)))
        raise typer.Exit(MissingTool.exit_code)


def clean(
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    cache: Annotated[
        bool, typer.Option("--cache", help="Also all projects' packages, objects and pins.")
    ] = False,
    roots: Annotated[
        bool, typer.Option("--roots", help="Also the cached roots, so that they are made anew.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="--cache and --roots.")] = False,
    dry_run: flags.DryRun = False,
    as_json: flags.Json = False,
) -> None:
    """Remove the work folders and the packages in dist/."""
    from buildkit.pipeline import cleaning
    from buildkit.workspace.workspace import find_project, open_workspace

    folder, only = find_project(), None
    if profile or target or arch:
        project = open_workspace(folder).project
        only = {
            v.id for v in flags.Choice(target, arch, profile, everything=True).variants(project)
        }
    removed = cleaning.clean_project(folder, only, dry_run)
    if cache or everything:
        removed += cleaning.clean_results(dry_run)
    if roots or everything:
        removed += cleaning.clean_roots(dry_run)
    if as_json:
        ui.result_json({"ok": True, "removed": removed})
        return
    for path in removed:
        name = os.path.relpath(path) if path.is_relative_to(folder) else path
        ui.result(f"{'would remove' if dry_run else 'removed'} {name}")
    if not removed:
        ui.result("Nothing to remove.")
