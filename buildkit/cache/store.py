"""The store of finished packages and their test results."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.model.manifest import Manifest
from buildkit.model.results import TestResult
from buildkit.system.files import cache_folder, remove, walk
from buildkit.system.records import checked_text, read_record, save_record

_DEFAULT_SIZE = "5G"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_MEMO_LIFETIME = 30 * 24 * 3600
_KEY = "[0-9a-f]" * 64
_RECORD = "entry"


class Entry(NamedTuple):
    manifest: Manifest
    tests: Sequence[TestResult] | None
    notes: Sequence[str]
    outside: Mapping[str, str]  # what the build read outside the project, with its hash


def size_limit() -> int:
    text = os.environ.get("BUILDKIT_CACHE_SIZE") or _DEFAULT_SIZE
    if not (found := re.fullmatch(r"(\d{1,20}(?:\.\d+)?) ?([kmgt]?)b?", text.lower())):
        raise UsageError(f"BUILDKIT_CACHE_SIZE is {text!r}, which is not a size such as 500M or 5G")
    return int(float(found[1]) * _UNITS[found[2]])


def entry_folder(key: str) -> Path:
    return cache_folder() / "packages" / key


def read_entry(key: str) -> Entry | None:
    """Whoever copies its packages checks them against their hashes."""
    with contextlib.suppress(OSError):
        os.utime(entry_folder(key))  # the least recently used go first
    return read_record(entry_folder(key) / _RECORD, Entry)


def evict(key: str) -> None:
    remove(entry_folder(key))


def add_entry(key: str, entry: Entry, packages: Path) -> None:
    folder = entry_folder(key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=folder.parent, prefix=f"{key}."))
    try:
        save_record(partial / _RECORD, entry)
        for artifact in entry.manifest.packages:
            shutil.copyfile(packages / artifact.file, partial / artifact.file)
        partial.chmod(0o755)
        remove(folder)
        partial.rename(folder)
    finally:
        remove(partial)
    _trim()


def stored_packages() -> list[Path]:
    """The cache's folders may hold other people's files too."""
    records = cache_folder().glob(f"packages/{_KEY}*/{_RECORD}")
    return [record.parent for record in records if not record.parent.is_symlink()]


def stored_configs(older_than: float = 0) -> list[Path]:
    files = cache_folder().glob(f"configs/{_KEY}")
    return [f for f in files if time.time() - f.lstat().st_mtime >= older_than and checked_text(f)]


def _trim() -> None:
    room = size_limit()
    with contextlib.suppress(FileNotFoundError):  # another run is trimming too
        for folder in sorted(stored_packages(), key=os.path.getmtime, reverse=True):
            room -= sum(entry.stat().st_size for _, entry in walk(folder))
            if room < 0:
                remove(folder)
        for memo in stored_configs(_MEMO_LIFETIME):
            memo.unlink()
