"""ccache, set up so that it never serves a stale object."""

import os
import posixpath
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from buildkit.system import process
from buildkit.system.files import cache_folder, digest

OFF = {"CCACHE_DISABLE": "1"}
# distcc compiles preprocessed text, which changes the debug info, so its objects are kept apart.
_LOCAL, _REMOTE = "buildkit", "buildkit-prefixed"
_DIRECTIVE = re.compile(rb'\.inc(?:lude|bin)[ \t]+(?:\\?"([^"\\\n]*)|\\\w)')
DISTRO_HEADERS = ("/usr/include/", "/usr/lib/")
# Run by ccache for a miss: it compiles with the arguments that ccache itself was given. For what
# it cannot cache, ccache makes way for this script, and has changed none.
AS_ASKED = """#!/bin/bash
[[ $(readlink /proc/$PPID/exe) == */ccache ]] || exec "$@"
mapfile -d '' asked </proc/$PPID/cmdline
[[ ${asked[0]} == *ccache ]] && exec "$1" "${asked[@]:2}"
exec "$1" "${asked[@]:1}"
"""


def folder() -> Path:
    return Path(os.environ.get("CCACHE_DIR") or cache_folder() / "ccache").absolute()


def settings(inside: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """These win over a ccache.conf. `inside` is what the root calls ccache's folder."""
    return {
        "CCACHE_DIR": str(inside),
        "CCACHE_NAMESPACE": _REMOTE if variables.get("CCACHE_PREFIX") else _LOCAL,
        "CCACHE_SLOPPINESS": "locale",  # LC_ALL is fixed, but rpm sets LANG too
        "CCACHE_BASEDIR": "",
        "CCACHE_NODIRECT": "1",
    }


def shared_between_trees(env: Mapping[str, str], tree: Path, as_asked: Path) -> Mapping[str, str]:
    """ccache then hashes the tree's absolute paths as relative ones, and so hits in another tree.

    It would also compile with the relative ones, and give other bytes than a build without it.
    """
    if env.get("CCACHE_PREFIX"):
        return env
    return {**env, "CCACHE_BASEDIR": str(tree), "CCACHE_PREFIX": str(as_asked)}


def direct_mode(names: Iterable[str], units: Collection[str], outside: Mapping[str, str]) -> str:
    """A salt that makes the direct mode safe, which misses a new header that hides another.

    `names` are all that an include could find in the project, and `outside` its other folders.
    """
    names = sorted(names)
    namesakes = Counter(map(posixpath.basename, names))
    headers = [n for n in names if n not in units or namesakes[posixpath.basename(n)] > 1]
    return digest(repr((headers, sorted(outside.items()))))


def salted(env: Mapping[str, str], salt: str) -> dict[str, str]:
    """The direct mode hashes this variable, and C and C++ compilers ignore it."""
    direct = {name: value for name, value in env.items() if name != "CCACHE_NODIRECT"}
    return direct | {"OBJCPLUS_INCLUDE_PATH": f"/nonexistent/{salt}"}


def assembler_includes(files: Iterable[str]) -> dict[str, list[str]]:
    """Those files that make the assembler read others, which neither ninja nor ccache sees.

    Each comes with the names that it gives, as far as they are plain text.
    """
    found = {}
    for file in files:
        if file.startswith(DISTRO_HEADERS) or not os.path.isfile(file):
            continue
        if names := _DIRECTIVE.findall(Path(file).read_bytes()):
            found[file] = [os.fsdecode(name) for name in names]
    return found


def clear() -> None:
    """Only our own objects: the folder may serve other builds too."""
    if shutil.which("ccache"):
        for namespace in (_LOCAL, _REMOTE):
            process.capture(["ccache", "--dir", folder(), "--evict-namespace", namespace])
