"""The verb init."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from buildkit.cli import flags
from buildkit.errors import StaleFiles
from buildkit.system import ui


def init(
    source: Annotated[
        str, typer.Option("--source", metavar="DIR", help="The folder of meson.build.")
    ] = "",
    defines: Annotated[
        flags.Names,
        typer.Option("-D", metavar="OPTION=VALUE", help="Set a meson option for all packages."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace buildkit.toml, keeping a backup.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the config instead.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Write a buildkit.toml for the meson project in this folder."""
    from buildkit.adopt.init.draft import draft
    from buildkit.system.files import write_atomically
    from buildkit.system.inputs import CONFIG
    from buildkit.workspace.sync import backup_folder

    folder = Path.cwd()
    file = folder / CONFIG
    if file.exists() and not (force or dry_run):
        raise StaleFiles(f"{CONFIG} is already there", "to start again, add --force")
    text, doubts = draft(folder, source, defines or ())
    if not dry_run:
        if file.exists():
            ui.note(f"The old config is kept as {shutil.copy2(file, backup_folder(folder))}")
        write_atomically(file, text)
    for doubt in doubts:
        ui.note(f"to check: {doubt}")
    if as_json:
        ui.result_json({"ok": True, "written": not dry_run, "config": text, "to_check": doubts})
    else:
        ui.result(text.rstrip() if dry_run else f"Wrote {CONFIG}. Next: buildkit package")
