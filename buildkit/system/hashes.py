"""Hashes of files and folders, remembered for as long as they are untouched."""

import contextlib
import os
import stat
import time
from collections.abc import Mapping
from pathlib import Path

from buildkit.system.files import digest, file_digest
from buildkit.system.records import read_record, save_record

# A file changed twice within the file system's clock tick would look untouched.
_SETTLED_NS = 2_000_000_000


def signature(status: os.stat_result) -> str:
    """No edit keeps this, not even one that restores the mtime: the ctime cannot be set."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def changed_names(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in old.items() ^ new.items()}) if old != new else []


class Hashes:
    def __init__(self, memo: Path) -> None:
        self._memo, self._known = memo, read_record(memo, dict[str, str]) or {}
        self._used: set[str] = set()
        self._changed = False

    def of(self, path: str, status: os.stat_result | None = None) -> str:
        """The hash of a file's content or of a folder's names. Empty if it cannot be read."""
        try:
            status = status or os.stat(path)
            self._used.add(path)
            seen, _, sha = self._known.get(path, "").partition("=")
            if seen != signature(status):
                sha = _digest(path, status)
                if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
                    self._known[path], self._changed = f"{signature(status)}={sha}", True
        except OSError:
            return ""
        return sha

    def first_change(self, recorded: Mapping[str, str]) -> str:
        """A path whose hash is no longer the recorded one, if there is any."""
        return next((path for path, sha in recorded.items() if self.of(path) != sha), "")

    def save(self) -> None:
        if self._changed:
            kept = {p: h for p, h in self._known.items() if p in self._used or os.path.exists(p)}
            with contextlib.suppress(OSError):
                save_record(self._memo, kept)


def _digest(path: str, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return digest("/".join(sorted(os.listdir(path))))
    return file_digest(path) if stat.S_ISREG(status.st_mode) else "special"
