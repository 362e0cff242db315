"""What a CMake project looked for outside itself, from its trace and its cache."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from buildkit.adopt.init.trial import Lookup
from buildkit.buildsystems.cmake.cache import Cache
from buildkit.buildsystems.cmake.trace import Call, calls

_KINDS: dict[str, Literal["program", "library", "header"]] = {
    "find_program": "program",
    "find_library": "library",
    "find_path": "header",
    "find_file": "header",
}
# The compiler and the build's own tools bring these. A staged copy has no history for git.
_BUILT_IN = re.compile(r"Threads|OpenMP|PkgConfig|Git|git(\.exe)?|s?ccache")
_PC_MODULE = re.compile(r"([^<>=\s]+)\s*(?:>=\s*(\S+)|[<>=]+\s*\S+)?")
_PC_KEYWORDS = re.compile(r"REQUIRED|QUIET|NO_CMAKE_\w+|IMPORTED_TARGET|GLOBAL")


def lookups(record: Path, cache: Cache, tree: Path) -> Iterator[Lookup]:
    commands = ("find_package", "pkg_check_modules", "pkg_search_module", *_KINDS)
    for call in calls(record, *commands):
        if not call.file.startswith(f"{tree}/"):
            continue
        if call.command == "find_package":
            found = [_package(call, cache)]
        elif call.command in _KINDS:
            found = [_file(call, cache)]
        else:
            found = list(_modules(call, cache))
        yield from (lookup for lookup in found if not _BUILT_IN.fullmatch(lookup.name))


def _package(call: Call, cache: Cache) -> Lookup:
    name, *rest = call.words
    minimum = re.match(r"\d+(\.\d+)*", rest[0]) if rest else None
    folder, details = cache.get(f"{name}_DIR"), cache.get(f"FIND_PACKAGE_MESSAGE_DETAILS_{name}")
    files = re.findall(r"/[^\];]+", details.value) if details else []
    if folder and folder.is_on:
        files = sorted(glob.glob(f"{glob.escape(folder.value)}/*onfig.cmake"))
    # Many packages share a folder such as /usr/include.
    files = [file for file in files if Path(file).is_file()]
    return Lookup("module", name, bool(details or files), files, minimum[0] if minimum else "")


def _file(call: Call, cache: Cache) -> Lookup:
    entry, name = cache.get(call.words[0]), call.after("NAMES") or call.words[1]
    if not entry or not entry.is_on:
        return Lookup(_KINDS[call.command], name, found=False)
    path = f"{entry.value}/{name}" if call.command == "find_path" else entry.value
    return Lookup(_KINDS[call.command], name, True, [path])


def _modules(call: Call, cache: Cache) -> Iterator[Lookup]:
    prefix, *words = call.words
    found, chosen = cache.get(f"{prefix}_FOUND"), cache.get(f"{prefix}_MODULE_NAME")
    wanted = " ".join(word for word in words if not _PC_KEYWORDS.fullmatch(word))
    for name, minimum in _PC_MODULE.findall(wanted):
        if call.command == "pkg_check_modules" or not chosen or chosen.value == name:
            yield Lookup("module", name, bool(found and found.is_on), (), minimum)
