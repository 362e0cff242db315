"""How globs over installed paths relate, and how a long list of paths folds into a few."""

import functools
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from buildkit.model.paths import InstallPath, Layout

NEUTRAL = Layout("lib/MULTIARCH", "usr/lib")
FOLD_FROM = 4


class Fold(NamedTuple):
    glob: InstallPath
    members: list[InstallPath]
    excluded: list[InstallPath]  # what the glob takes as well, and must not


def covers(wide: InstallPath, narrow: InstallPath) -> bool:
    """Whether `wide` takes all that `narrow` does. A folder takes what is in it."""
    outer, inner = _names(wide), _names(narrow)
    return len(outer) <= len(inner) and all(map(_takes, outer, inner))


def overlap(first: InstallPath, second: InstallPath) -> bool:
    pairs = zip(_names(first), _names(second), strict=False)
    return all(_takes(a, b) or _takes(b, a) for a, b in pairs)


def parent(path: InstallPath) -> InstallPath:
    return path._replace(rest=posixpath.dirname(path.rest))


def folds(
    paths: Collection[InstallPath],
    rivals: Callable[[list[InstallPath]], Iterable[InstallPath]],
    complete: bool,
) -> Iterator[Fold]:
    """Globs for a package's paths, widest first. `rivals` gives what is installed beside some of
    them and belongs elsewhere.

    If the paths and their rivals are `complete`, no glob can take a file by surprise, so one is
    used wherever it fits exactly. Otherwise it must save several lines to be worth that risk.
    """
    left, below = set(paths), dict[InstallPath, list[InstallPath]]()
    # A unit is enabled only if it is named.
    for path in (path for path in paths if path.folder != "unitdir"):
        for folder in (InstallPath(path.folder), *path.parents):
            below.setdefault(folder, []).append(path)
    for folder in sorted(below, key=lambda one: (len(one.rest), one)):
        names = [path.name for path in below[folder] if parent(path) == folder]
        for glob in _globs(folder, names, complete):
            members = [path for path in below[folder] if path in left and covers(glob, path)]
            saved = sum(parent(path) == folder for path in members)
            if not members or (saved < FOLD_FROM and not (complete and glob == folder)):
                continue
            excluded = list(dict.fromkeys(p for p in rivals(members) if overlap(glob, p)))
            if len(excluded) * FOLD_FROM <= (0 if complete else saved) and not any(
                path != other and overlap(path, other) for other in excluded for path in members
            ):
                left.difference_update(members)
                yield Fold(glob, members, excluded)


def _globs(folder: InstallPath, names: list[str], complete: bool) -> Iterator[InstallPath]:
    if not folder.is_system_folder:
        yield folder
    elif complete and folder.folder not in ("root", "prefix"):
        yield folder.join("*")
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(re.split(r"[-_.*?]", name)[0], []).append(name)
    for group in groups.values():
        start = re.split(r"[*?\[]", posixpath.commonprefix(group))[0]
        endings = {posixpath.splitext(name)[1] for name in group}
        if len(group) >= FOLD_FROM and len(start) > len("lib"):
            yield folder.join(f"{start}*{endings.pop() if len(endings) == 1 else ''}")


@functools.cache
def _names(path: InstallPath) -> list[str]:
    return path.on(NEUTRAL).split("/")


def _takes(glob: str, name: str) -> bool:
    """As in a shell, a wildcard skips a leading dot."""
    if glob == name:
        return True
    is_hidden = name.startswith(".") and not glob.startswith(".")
    return ("*" in glob or "?" in glob or "[" in glob) and not is_hidden and fnmatchcase(name, glob)
