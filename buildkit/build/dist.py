"""dist/<variant>/, which holds this run's packages or none."""

import contextlib
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from buildkit.errors import Failure
from buildkit.model.results import Artifact
from buildkit.system import ui
from buildkit.system.files import file_digest, ignored_folder, remove, write_atomically
from buildkit.workspace.sync import backup_folder

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 1


class Damaged(Failure):
    """A package is not what its hash says."""


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty unless the folder has a manifest of ours."""
    with contextlib.suppress(OSError, ValueError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and {"variant", "packages"} <= manifest.keys():
            return manifest
    return {}


def withdraw(project_folder: Path, folder: Path) -> None:
    """Removes an earlier run's packages. One that was changed since, say signed, is kept aside."""
    remove(_partial(folder))
    manifest = read_manifest(folder)
    written = {package["file"]: package["sha256"] for package in manifest.get("packages", ())}
    changed = []
    for file in sorted(folder.glob("*")):
        if file.name in written and file_digest(file) == written[file.name]:
            file.unlink()
        elif file.name in written:
            changed.append(file)
    _set_aside(project_folder, changed)
    if manifest:
        (folder / MANIFEST).unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()


def publish(
    project_folder: Path,
    folder: Path,
    source: Path,
    artifacts: Sequence[Artifact],
    manifest: Mapping[str, Any],
) -> None:
    """All packages appear at once, each checked against its hash."""
    if not folder.parent.exists():
        ignored_folder(folder.parent)
    partial = _partial(folder)
    try:
        write_atomically(partial / MANIFEST, json.dumps(manifest, indent=2) + "\n")
        for artifact in artifacts:
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(source / artifact.file, partial / artifact.file)
                if file_digest(partial / artifact.file) == artifact.sha256:
                    continue
            raise Damaged(f"{source / artifact.file} is damaged")
        if not folder.exists():
            partial.rename(folder)
            return
        names = [MANIFEST, *(artifact.file for artifact in artifacts)]  # beside the user's files
        _set_aside(project_folder, [folder / name for name in names if (folder / name).exists()])
        for name in names:
            (partial / name).rename(folder / name)
    finally:
        remove(partial)


def _partial(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.partial")


def _set_aside(project_folder: Path, files: Sequence[Path]) -> None:
    if files:
        backup = backup_folder(project_folder)
        for file in files:
            shutil.move(file, backup)
            ui.warning(f"{file.name} is not as buildkit wrote it; moved to {backup}")
