"""dist/<variant>/, which holds this run's packages or none."""

import contextlib
import re
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.formats import FORMATS
from buildkit.model.manifest import MANIFEST, Listing, read_manifest
from buildkit.system import ui
from buildkit.system.files import file_digest, ignored_folder, remove, write_atomically
from buildkit.workspace.sync import backup_folder
from buildkit.workspace.workspace import Workspace

_IGNORE = ".gitignore"
_IGNORE_TEXT = "# Packages by buildkit\n*\n"
_MAKING_DIST = threading.Lock()


class Damaged(Failure):
    """A package is not what its hash says."""


def withdraw(workspace: Workspace, folder: Path) -> None:
    """Leaves no package. What buildkit cannot show to be its own is kept aside."""
    is_listed = read_manifest(folder, Listing)
    remove_listed(workspace.folder, folder)
    project = workspace.project
    names = {project.name, *(n for p in project.packages.values() for n in p.names.values())}
    ours = re.compile(rf"({'|'.join(map(re.escape, names))})(-d\w+)?[-_]\d" if is_listed else "")
    files = [file for file in sorted(folder.glob("*")) if file.is_file() and ours.match(file.name)]
    packages = [file for file in files if file.name == MANIFEST or is_package(file)]
    _set_aside(workspace.folder, packages)
    with contextlib.suppress(OSError):
        folder.rmdir()


def remove_listed(project_folder: Path, folder: Path) -> None:
    """Removes an earlier run's packages. One that was changed since, say signed, is kept aside."""
    remove(_partial(folder))
    if not (manifest := read_manifest(folder, Listing)):
        return
    written = {artifact.file: artifact.sha256 for artifact in manifest.packages}
    listed = [file for file in sorted(folder.iterdir()) if file.name in written and file.is_file()]
    _set_aside(project_folder, [file for file in listed if file_digest(file) != written[file.name]])
    for file in (*listed, folder / MANIFEST):
        file.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        if (folder / _IGNORE).read_bytes() == _IGNORE_TEXT.encode():
            (folder / _IGNORE).unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()


def publish(workspace: Workspace, folder: Path, source: Path, manifest: Listing) -> None:
    """All packages appear at once, each checked against its hash."""
    with _MAKING_DIST:  # another variant must not see it without its .gitignore
        if not folder.parent.exists():
            ignored_folder(folder.parent)
    partial = _partial(folder)
    try:
        write_atomically(partial / MANIFEST, manifest.text())
        if not _ignores_all(folder.parent) and not folder.exists():  # the project's own dist/
            write_atomically(partial / _IGNORE, _IGNORE_TEXT)
        for artifact in manifest.packages:
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(source / artifact.file, partial / artifact.file)
                if file_digest(partial / artifact.file) == artifact.sha256:
                    continue
            raise Damaged(f"{source / artifact.file} is damaged")
        if not folder.exists():
            partial.rename(folder)
            return
        names = [file.name for file in partial.iterdir()]  # beside the user's files
        _set_aside(workspace.folder, [folder / name for name in names if (folder / name).exists()])
        for name in names:
            shutil.move(partial / name, folder / name)
    finally:
        remove(partial)


def is_package(file: Path) -> bool:
    return any(
        format.reader.is_binary(file) or format.source.is_source(file)
        for format in FORMATS.values()
    )


def _ignores_all(folder: Path) -> bool:
    return (folder / _IGNORE).is_file() and b"*" in (folder / _IGNORE).read_bytes().split()


def _partial(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.partial")


def _set_aside(project_folder: Path, files: Sequence[Path]) -> None:
    if files:
        backup = backup_folder(project_folder)
        for file in files:
            shutil.move(file, backup)
            ui.warning(f"{file.name} is not as buildkit wrote it; moved to {backup}")
