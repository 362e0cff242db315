"""Content hashes of files, remembered for as long as the files are untouched."""

import contextlib
import json
import os
import time
from pathlib import Path

from buildkit.system.files import file_digest, write_atomically

# A file changed twice within the file system's clock tick would look untouched.
_SETTLED_NS = 2_000_000_000


def signature(status: os.stat_result) -> str:
    """No edit keeps this, not even one that restores the mtime: the ctime cannot be set."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Hashes:
    def __init__(self, memo: Path) -> None:
        self._memo, self._known, self._changed = memo, dict[str, str](), False
        self._used: set[str] = set()
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._known.update(json.loads(memo.read_bytes()))

    def of(self, path: str, status: os.stat_result | None = None) -> str:
        """The file's hash, or "" if it cannot be read."""
        try:
            status = status or os.stat(path)
            self._used.add(path)
            seen, _, sha = self._known.get(path, "").partition("=")
            if seen != signature(status):
                sha = file_digest(path)
                if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
                    self._known[path], self._changed = f"{signature(status)}={sha}", True
        except OSError:
            return ""
        return sha

    def save(self) -> None:
        if self._changed:
            kept = {p: h for p, h in self._known.items() if p in self._used or os.path.exists(p)}
            with contextlib.suppress(OSError):
                write_atomically(self._memo, json.dumps(kept))
