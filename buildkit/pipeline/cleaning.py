"""Removes what buildkit can show that it made. Its folders may be shared, or links."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from buildkit.cache import ccache, store
from buildkit.model.manifest import Listing, read_manifest
from buildkit.pipeline import dist
from buildkit.pipeline.plan import LOCKS
from buildkit.pipeline.reports import REPORTS
from buildkit.roots.cached import cached_roots, remove_root
from buildkit.system import process, ui
from buildkit.system.files import cache_folder, locked, remove
from buildkit.system.records import checked_text
from buildkit.workspace.packaging_folder import remove_packaging_folder
from buildkit.workspace.workspace import DIST, HASHES, WORK

# What a run puts beside its lock. The lock stays: a run that waits on it must not lose it.
_OF_A_VARIANT = "package last-key build build-state sources bin coverage cross.ini configure-record"


def clean_project(folder: Path, only: Collection[str] | None, dry_run: bool) -> list[Path]:
    """`only` holds variant ids. Backups stay: they are the user's files."""

    def chosen(top: str) -> list[Path]:
        paths = sorted((folder / top).glob("*"))
        return [path for path in paths if only is None or path.name.partition("+")[0] in only]

    work = [path for path in chosen(WORK) if _made_in(path)]
    packages = [path for path in chosen(DIST) if read_manifest(path, Listing)]
    others = [*filter(checked_text, [folder / WORK / HASHES])]
    others += filter(Path.is_file, (folder / WORK / "report" / name for name in REPORTS))
    others = others if only is None else []
    if not dry_run:
        for name in dict.fromkeys(path.name for path in work + packages):
            _clean_variant(folder, name)
        for file in others:
            file.unlink()
    return work + others + packages


def _locks(work: Path) -> list[Path]:
    return [work / name for name in sorted({*LOCKS.values()}) if (work / name).is_file()]


def _made_in(work: Path) -> list[Path]:
    names = [*_OF_A_VARIANT.split(), *(f"{verb}.log" for verb in LOCKS)] if _locks(work) else []
    return [work / name for name in names if (work / name).exists() or (work / name).is_symlink()]


def _clean_variant(folder: Path, name: str) -> None:
    work = folder / WORK / name
    with contextlib.ExitStack() as locks:
        for lock in _locks(work):
            locks.enter_context(locked(lock, lambda: ui.note(f"waiting for the run of {name}")))
            process.end_leftovers(str(lock))
        dist.remove_listed(folder, folder / DIST / name)
        for path in _made_in(work):
            (remove_packaging_folder if path.name == "package" else remove)(path)


def clean_results(dry_run: bool) -> list[Path]:
    """Returns the folders that it removes something from."""
    from buildkit.workspace.downloads import stored_downloads  # urllib is slow to import

    paths = [*store.stored_packages(), *store.stored_configs(), *stored_downloads()]
    paths += cache_folder().glob("apt-contents/*_Contents-*")  # which `init` looks into
    folders = list(dict.fromkeys(path.parent for path in paths))
    if not dry_run:
        for path in paths:
            remove(path)
        for folder in folders:
            with contextlib.suppress(OSError):
                folder.rmdir()
    if ccache.folder().is_dir():
        folders.append(ccache.folder())
        if not dry_run:
            ccache.clear()
    return folders


def clean_roots(dry_run: bool) -> list[Path]:
    roots = cached_roots()
    for root in () if dry_run else roots:
        remove_root(root)
    return roots
