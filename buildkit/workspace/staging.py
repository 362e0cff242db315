"""A staged copy of a project's sources."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from buildkit.errors import Failure
from buildkit.system.files import file_digest
from buildkit.system.reads import folders_of
from buildkit.workspace.sources import Sources


def stage(sources: Sources, tree: Path, paths: Collection[str] | None = None) -> None:
    """Writes these of the sources, or all, into `tree`, which does not have them yet."""
    paths = sources.entries if paths is None else paths
    for folder in sorted(folders_of(paths)):
        if not os.path.isdir(place := f"{tree}/{folder}"):
            os.makedirs(place)
            os.chmod(place, 0o755)
    for path in paths:
        _write(sources, path, f"{tree}/{path}")


def _write(sources: Sources, path: str, file: str) -> None:
    kind, _, value = sources.entries[path].partition(":")
    if kind == "l":
        os.symlink(value, file)
        return
    if path in sources.texts:
        Path(file).write_text(sources.texts[path], encoding="utf-8", errors="surrogateescape")
    else:
        shutil.copyfile(sources.file(path), file)
        if file_digest(file) != value:
            raise Failure(f"{path} changed while buildkit was reading it", "run the command again")
    os.chmod(file, 0o755 if kind == "x" else 0o644)
