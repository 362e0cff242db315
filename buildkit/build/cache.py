"""The cache of finished packages and their test results."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from buildkit.build.state import read_state, save_state
from buildkit.errors import UsageError
from buildkit.system.files import cache_folder, remove, walk

_DEFAULT_SIZE = "5G"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_MEMO_LIFETIME = 30 * 24 * 3600


def size_limit() -> int:
    text = os.environ.get("BUILDKIT_CACHE_SIZE") or _DEFAULT_SIZE
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)b?", text.lower())):
        raise UsageError(f"BUILDKIT_CACHE_SIZE is {text!r}, which is not a size such as 500M or 5G")
    return int(float(found[1]) * _UNITS[found[2]])


def entry_folder(key: str) -> Path:
    return cache_folder() / "packages" / key


def read_entry(key: str) -> dict[str, Any]:
    """Empty if there is none. Whoever copies its packages checks them against their hashes."""
    entry = read_state(entry_folder(key) / "entry")
    with contextlib.suppress(OSError):
        os.utime(entry_folder(key))  # the least recently used go first
    return entry


def store(key: str, entry: dict[str, Any], files: Sequence[Path]) -> None:
    folder = entry_folder(key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(dir=folder.parent, prefix="partial-"))
    try:
        for file in files:
            shutil.copyfile(file, partial / file.name)
        save_state(partial / "entry", entry)
        partial.chmod(0o755)
        remove(folder)
        partial.rename(folder)
    finally:
        remove(partial)
    _trim(folder.parent)


def _trim(packages: Path) -> None:
    room = size_limit()
    with contextlib.suppress(FileNotFoundError):  # another run is trimming too
        for folder in sorted(packages.iterdir(), key=os.path.getmtime, reverse=True):
            room -= sum(entry.stat().st_size for _, entry in walk(folder))
            if room < 0:
                remove(folder)
        for memo in (packages.parent / "configs").glob("*"):
            if memo.stat().st_mtime < time.time() - _MEMO_LIFETIME:
                memo.unlink()
