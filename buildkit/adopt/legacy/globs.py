"""Installed paths as either format writes them, and how two globs relate."""

import functools
import posixpath
import re
from fnmatch import fnmatchcase

from buildkit.facts.arches import ARCHES
from buildkit.model.paths import InstallPath, Layout

# rpm's own name for a 32-bit library folder could not be told from /usr/lib.
RPM_LIB = {"lib": "lib32", "lib64": "lib64"}
NEUTRAL = Layout("lib/MULTIARCH", "usr/lib")
_MULTIARCH = "|".join(arch.multiarch for arch in ARCHES.values())
LIBDIR = re.compile(rf"\blib(?:32|64|/(?:{_MULTIARCH}))(?![\w.-])")
_LIBDIR_GLOB = re.compile(r"^/usr/lib/(\*(?=/)|\*-[\w*-]+|\$\{DEB_HOST_MULTIARCH\})")


def install_path(text: str) -> InstallPath:
    path = posixpath.normpath(f"/{text.lstrip('/')}")
    path = _LIBDIR_GLOB.sub(f"/usr/{NEUTRAL.lib}", path)
    path = re.sub(f"^/usr/{LIBDIR.pattern}", f"/usr/{NEUTRAL.lib}", path)
    typed = NEUTRAL.typed(re.sub("^/lib/systemd/system", r"/usr\g<0>", path.rstrip("/")))
    if typed.folder in ("mandir", "infodir"):  # the packagers compress these
        return typed._replace(rest=re.sub(r"(\.\d\w*|\.info)(\.gz|\.?\*)$", r"\1", typed.rest))
    return typed


def expand_braces(text: str) -> list[str]:
    if not (found := re.search(r"(?<![$%])\{([^{}]*,[^{}]*)\}", text)):
        return [text]
    before, after = text[: found.start()], text[found.end() :]
    return [one for word in found[1].split(",") for one in expand_braces(before + word + after)]


@functools.cache
def _names(path: InstallPath) -> list[str]:
    return path.on(NEUTRAL).split("/")


def covers(wide: InstallPath, narrow: InstallPath) -> bool:
    """Whether `wide` takes all that `narrow` does. A folder takes what is in it."""
    outer, inner = _names(wide), _names(narrow)
    return len(outer) <= len(inner) and all(map(_takes, outer, inner))


def overlap(first: InstallPath, second: InstallPath) -> bool:
    pairs = zip(_names(first), _names(second), strict=False)
    return all(a == b or _takes(a, b) or _takes(b, a) for a, b in pairs)


def _takes(glob: str, name: str) -> bool:
    return glob == name or (("*" in glob or "?" in glob or "[" in glob) and fnmatchcase(name, glob))
