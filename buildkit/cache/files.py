"""The state of the files in a kept tree, so that it can be put back as the build left it."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from buildkit.system.files import remove
from buildkit.system.hashes import signature

States = Mapping[str, str]  # by absolute path


def scan(tops: Iterable[Path], known: States | None = None) -> dict[str, str]:
    """With `known`, it enters only the folders that are as known: the others may be unreadable."""
    found: dict[str, str] = {}
    pending = [(str(top), os.lstat(top)) for top in tops if os.path.lexists(top)]
    while pending:
        path, status = pending.pop()
        if not stat.S_ISDIR(status.st_mode):
            found[path] = signature(status)
            continue
        found[path] = f"folder {status.st_mode:o}"
        if known is None or known.get(path) == found[path]:
            with os.scandir(path) as entries:
                pending += [(entry.path, entry.stat(follow_symlinks=False)) for entry in entries]
    return found


def is_folder(state: str) -> bool:
    return state.startswith("folder ")


def remove_all(paths: Collection[str]) -> None:
    for path in sorted(paths):
        if os.path.dirname(path) not in paths:
            remove(Path(path))
