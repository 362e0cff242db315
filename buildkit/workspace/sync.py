"""Brings the rendered files on disk up to date, and touches nothing that it did not write."""

import json
import os
import posixpath
import shutil
import tempfile
import time
from pathlib import Path
from typing import Literal, NamedTuple

from buildkit.errors import StaleFiles, UsageError
from buildkit.system.files import digest, exact_text, ignored_folder, locked, write_atomically
from buildkit.system.inputs import plain_text
from buildkit.workspace.workspace import WORK, Workspace

RECORD = "buildkit.lock"
RECORD_FORMAT = 1
CHANGELOG = "debian/changelog"
BACKUPS = "backups"
_ESCAPE_HATCHES = """To keep such a change, in order of preference:
  say it in buildkit.toml
  extend the template (project.templates)
  keep the whole file by hand (project.unmanaged = ["{path}"])
To drop it: buildkit render --force (keeps a backup)"""


class Change(NamedTuple):
    path: str
    state: Literal["missing", "stale", "obsolete", "edited", "foreign"]
    old: str
    new: str | None  # None removes the file

    @property
    def loses_work(self) -> bool:
        return self.state in ("edited", "foreign")

    def diff(self) -> str:
        import difflib

        old, new = ((text or "").splitlines() for text in (self.old, self.new))
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm="")
        return "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()


class Synced(NamedTuple):
    changes: list[Change]
    backup: Path | None = None


def plan(workspace: Workspace) -> list[Change]:
    folder, wanted = workspace.folder, workspace.committed
    recorded = read_lock(folder)
    changes = []
    for path in sorted({*wanted, *recorded} - {*workspace.project.unmanaged}):
        old, new = _read(folder, path), wanted.get(path)
        # git may check files out with CRLF, which is no edit but breaks make.
        plain = old.replace("\r\n", "\n") if old else old
        if old is None:
            if new is not None:
                changes.append(Change(path, "missing", "", new))
        elif plain != new and digest(plain or "") != recorded.get(path):
            changes.append(Change(path, "edited" if path in recorded else "foreign", old, new))
        elif old != new or (is_script(old) and not os.access(folder / path, os.X_OK)):
            changes.append(Change(path, "obsolete" if new is None else "stale", old, new))
    changes += _changelog_change(workspace)
    record, old = _record_text(wanted), _read(folder, RECORD)
    if old is None or old.replace("\r\n", "\n") != record:
        changes.append(Change(RECORD, "missing" if old is None else "stale", old or "", record))
    return changes


def sync(workspace: Workspace, *, frozen: bool = False, force: bool = False) -> Synced:
    """Checks all files before it writes any."""
    with locked(workspace.folder):
        changes = plan(workspace)
        at_risk = [change for change in changes if change.loses_work]
        if (at_risk and not force) or (changes and frozen):
            raise refusal(changes)
        backup = backup_folder(workspace.folder) if at_risk else None
        for change in at_risk:
            assert backup
            (backup / change.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(workspace.folder / change.path, backup / change.path)
        for change in changes:
            if change.new is None:
                (workspace.folder / change.path).unlink()
            else:
                mode = 0o755 if is_script(change.new) else 0o644
                write_atomically(workspace.folder / change.path, change.new, mode)
        return Synced(changes, backup)


def is_script(rendered: str) -> bool:
    return rendered.startswith("#!")


def refusal(changes: list[Change]) -> StaleFiles:
    if at_risk := [change for change in changes if change.loses_work]:
        reasons = {"edited": "was edited by hand", "foreign": "was not written by buildkit"}
        return StaleFiles(
            "; ".join(f"{change.path} {reasons[change.state]}" for change in at_risk),
            _ESCAPE_HATCHES.format(path=at_risk[0].path),
            "".join(change.diff() for change in at_risk),
        )
    listing = ", ".join(f"{change.path} ({change.state})" for change in changes)
    return StaleFiles(f"rendered files are stale: {listing}", "run: buildkit render")


def backup_folder(project_folder: Path) -> Path:
    backups = ignored_folder(project_folder / WORK) / BACKUPS
    backups.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(dir=backups, prefix=time.strftime("%Y%m%d-%H%M%S-")))


def leftovers(workspace: Workspace) -> list[str]:
    """Packaging files that are neither ours nor declared; the distro's tools still read them."""
    known = {*workspace.committed, *workspace.project.unmanaged, CHANGELOG}
    known |= {*workspace.project.symbols_files}
    known |= {source.value.path for source in workspace.project.extra_sources}
    patterns = ("debian/*", "debian/source/*", "packaging/*.spec", "packaging/*.manifest")
    files = (file for pattern in patterns for file in workspace.folder.glob(pattern))
    found = (str(file.relative_to(workspace.folder)) for file in files if file.is_file())
    return sorted(path for path in found if path not in known)


def read_lock(folder: Path) -> dict[str, str]:
    if (text := _read(folder, RECORD)) is None:
        return {}
    try:
        record = json.loads(text.removeprefix("\ufeff"))
        if record["format"] > RECORD_FORMAT:
            raise UsageError(f"{RECORD} was written by a newer buildkit", "upgrade buildkit")
        return {str(path): str(sha) for path, sha in record["files"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        hint = "after a merge conflict take either side; or remove it and run: buildkit render"
        raise StaleFiles(f"{RECORD} is not a record of rendered files", hint) from None


def _record_text(files: dict[str, str]) -> str:
    record = {"format": RECORD_FORMAT, "files": {path: digest(files[path]) for path in files}}
    return json.dumps(record, indent=2) + "\n"


def _changelog_change(workspace: Workspace) -> list[Change]:
    old = _read(workspace.folder, CHANGELOG)
    if old is None:
        return [Change(CHANGELOG, "missing", "", workspace.changelog)]
    history = plain_text(old)
    if history == workspace.changelog:
        return []
    if history.strip() and not workspace.changelog.endswith(history):
        raise StaleFiles(f"{CHANGELOG} changed while buildkit was running", "run it again")
    return [Change(CHANGELOG, "stale", old, workspace.changelog)]


def _read(folder: Path, path: str) -> str | None:
    file = folder / path
    parent = Path(os.path.realpath(folder / posixpath.dirname(path)))
    if file.is_symlink() or not parent.is_relative_to(os.path.realpath(folder)):
        raise StaleFiles(f"{path} is a link or lies outside the project", "remove the link")
    try:
        return exact_text(file)
    except FileNotFoundError:
        return None
    except (IsADirectoryError, NotADirectoryError):
        raise StaleFiles(f"{path} cannot be written: something else is in its way") from None
