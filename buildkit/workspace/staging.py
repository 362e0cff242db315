"""A staged copy of a project, synced by content."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure
from buildkit.model.conditions import Target
from buildkit.system.files import digest, file_digest, remove
from buildkit.workspace.hashes import signature
from buildkit.workspace.sync import CHANGELOG, EXECUTABLES
from buildkit.workspace.workspace import Workspace


class Snapshot(NamedTuple):
    """A tree to be staged. `entries` are as in `list_sources`; `texts` need not be on disk."""

    folder: Path
    entries: Mapping[str, str]
    texts: Mapping[str, str]


def snapshot(
    workspace: Workspace, sources: Mapping[str, str], target: Target, changelog: str
) -> Snapshot:
    """The sources with `target`'s rendered files in place of the committed ones."""
    texts = {**workspace.rendered[target.name], CHANGELOG: changelog}
    entries = {path: entry for path, entry in sources.items() if path not in workspace.committed}
    for path, text in texts.items():
        entries[path] = f"{'x' if path in EXECUTABLES else 'f'}:{digest(text)}"
    return Snapshot(workspace.folder, entries, texts)


def stage(
    wanted: Snapshot, tree: Path, staged: Mapping[str, str] | None = None, keep: str = ""
) -> tuple[dict[str, str], list[str]]:
    """Makes `tree` hold exactly `wanted`, and what else matches the pattern `keep`.

    `staged` is the record that the last call returned. A file is rewritten, and so gets a new
    mtime, if its content changed or a build touched it. Returns the new record, and what was
    found that does not belong there.
    """
    folders = {""}
    for path in wanted.entries:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    record, strays = {}, []
    for folder in sorted(folders):
        place = f"{tree}/{folder}"
        if not os.path.isdir(place):
            os.makedirs(place)
            os.chmod(place, 0o755)
            continue
        for found in list(os.scandir(place)):
            path = f"{folder}/{found.name}" if folder else found.name
            if path in folders and found.is_dir(follow_symlinks=False):
                continue
            if path not in wanted.entries and path not in folders and re.fullmatch(keep, path):
                continue
            state = f"{wanted.entries.get(path)} {signature(found.stat(follow_symlinks=False))}"
            if staged and staged.get(path) == state:
                record[path] = state
            else:
                remove(Path(found.path))
                strays += [path] * (path not in wanted.entries)
    for path, entry in wanted.entries.items():
        if path not in record:
            _write(wanted, path, f"{tree}/{path}")
            record[path] = f"{entry} {signature(os.lstat(f'{tree}/{path}'))}"
    return record, strays


def _write(wanted: Snapshot, path: str, file: str) -> None:
    kind, _, value = wanted.entries[path].partition(":")
    if kind == "l":
        os.symlink(value, file)
        return
    if path in wanted.texts:
        Path(file).write_text(wanted.texts[path], encoding="utf-8")
    else:
        shutil.copyfile(f"{wanted.folder}/{path}", file)
        if file_digest(file) != value:
            raise Failure(f"{path} changed while buildkit was reading it", "run the command again")
    os.chmod(file, 0o755 if kind == "x" else 0o644)
