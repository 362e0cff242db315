"""The verb render."""

import shutil
from typing import TYPE_CHECKING, Annotated

import typer

from buildkit.cli import flags
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.workspace.sync import Change
    from buildkit.workspace.workspace import Workspace


def render(
    check: Annotated[
        bool, typer.Option("--check", "--frozen", help="Write nothing; exit with 3 if stale.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Write nothing; show the changes.")] = False,
    force: flags.Force = False,
    dry_run: flags.DryRun = False,
    as_json: flags.Json = False,
) -> None:
    """Write meson's options, debian/ and the spec from buildkit.toml."""
    from buildkit.workspace import sync
    from buildkit.workspace.workspace import open_workspace

    workspace = open_workspace()
    looks_only = check or diff or dry_run
    changes = sync.plan(workspace) if looks_only else bring_up_to_date(workspace, force=force)
    refused = (check and changes) or (dry_run and not force and any(c.loses_work for c in changes))
    if as_json:
        files = [{"path": c.path, "state": c.state, "diff": c.diff()} for c in changes]
        ui.result_json({"ok": not refused, "written": not looks_only, "files": files})
    elif not changes:
        ui.result("The rendered files are up to date.")
    elif diff:
        ui.result("".join(c.diff() for c in changes if c.path != sync.RECORD).rstrip("\n"))
    elif not refused:
        for change in changes:
            ui.result(f"{_action(change, done=not looks_only)} {change.path}")
    if refused:
        ui.error(refusal := sync.refusal(changes))
        raise typer.Exit(refusal.exit_code)


def bring_up_to_date(
    workspace: "Workspace", *, frozen: bool = False, force: bool = False
) -> "list[Change]":
    from buildkit.workspace import sync

    changes, backup = sync.sync(workspace, frozen=frozen, force=force)
    if backup:
        ui.note(f"The overwritten files are kept in {backup.relative_to(workspace.folder)}")
    if (changes or force) and (leftovers := sync.leftovers(workspace)):
        ui.warning(f"the distro's tools also read these leftover files: {', '.join(leftovers)}")
    _name_downgrade(workspace)
    return changes


def _name_downgrade(workspace: "Workspace") -> None:
    from buildkit.render.changelog import PATH, earlier_versions
    from buildkit.roots.host import sorts_below

    version = workspace.project.version._replace(snapshot="").full
    for earlier in earlier_versions(workspace.changelog) if shutil.which("dpkg") else ():
        if sorts_below(version, earlier):
            ui.warning(
                f"{version} is a downgrade from {earlier} in {PATH}, and will not replace it: "
                "raise project.version or project.epoch, or remove that entry if it never shipped"
            )
            return


def _action(change: "Change", done: bool) -> str:
    if change.new is None:
        return "removed" if done else "would remove"
    return "wrote" if done else "would write"
