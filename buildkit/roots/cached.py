"""The roots in the cache. Each was made under a lock, which stays beside it."""

import re
from pathlib import Path

from buildkit.roots import gbs
from buildkit.system.files import cache_folder, locked, remove

_NAME = re.compile(r"[a-z]+-\w+-[0-9a-f]{12}|gbs-.+")


def cached_roots() -> list[Path]:
    places = (lock.with_suffix("") for lock in sorted(cache_folder().glob("roots/*.lock")))
    return [p for p in places if _NAME.fullmatch(p.name) and p.is_dir() and not p.is_symlink()]


def remove_root(root: Path) -> None:
    with locked(Path(f"{root}.lock")):
        (gbs.remove_root if root.name.startswith("gbs-") else remove)(root)
