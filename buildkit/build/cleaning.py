"""Removes buildkit's own outputs, and nothing else."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from buildkit.build import dist
from buildkit.system import process, ui
from buildkit.system.files import cache_folder, locked, remove
from buildkit.workspace.sync import BACKUPS
from buildkit.workspace.workspace import DIST, WORK


def clean_project(folder: Path, only: Collection[str] | None, dry_run: bool) -> list[Path]:
    """`only` holds variant ids. Backups stay: they are the user's files."""

    def chosen(path: Path) -> bool:
        return only is None or path.name.partition("+")[0] in only

    work = [p for p in sorted((folder / WORK).glob("*")) if p.name not in (BACKUPS, ".gitignore")]
    work = [path for path in work if chosen(path) and _has_content(path)]
    packages = [p for p in sorted((folder / DIST).glob("*")) if chosen(p) and dist.read_manifest(p)]
    if not dry_run:
        for name in dict.fromkeys(path.name for path in work + packages):
            _clean_variant(folder, name)
    return work + packages


def _has_content(path: Path) -> bool:
    return not path.is_dir() or any(child.suffix != ".lock" for child in path.iterdir())


def _clean_variant(folder: Path, name: str) -> None:
    work = folder / WORK / name
    with contextlib.ExitStack() as locks:
        for lock in sorted(work.glob("*.lock")):
            locks.enter_context(locked(lock, lambda: ui.note(f"waiting for the run of {name}")))
            process.end_leftovers(str(lock))
        dist.withdraw(folder, folder / DIST / name)
        packaging = (work / "package").resolve()
        if packaging.parent == Path("/var/tmp") and packaging.name.startswith("buildkit-"):
            remove(packaging)
        # The lock files stay: a run that waits on one must not be left holding a removed file.
        for path in list(work.iterdir()) if any(work.glob("*.lock")) else [work]:
            if path.suffix != ".lock":
                remove(path)


def clean_cache(results: bool, roots: bool, dry_run: bool) -> list[Path]:
    names = ["packages", "ccache", "configs"] * results + ["roots"] * roots
    folders = [cache_folder() / name for name in names if (cache_folder() / name).exists()]
    for folder in () if dry_run else folders:
        remove(folder)
    return folders
