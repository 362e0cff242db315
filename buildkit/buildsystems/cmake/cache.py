"""CMakeCache.txt: the values that a build folder was configured with."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

CACHE = "CMakeCache.txt"
_ENTRY = re.compile(r'^((?://.*\n)*)(?!//|#)"?([^"\n]+?)"?:([A-Z]+)=(.*)', re.MULTILINE)
_FALSE = re.compile(r"|0|OFF|NO|FALSE|N|IGNORE|(.*-)?NOTFOUND", re.IGNORECASE)


class Entry(NamedTuple):
    type: str  # UNINITIALIZED if it came from the command line and nothing declared it
    value: str
    help: str

    @property
    def is_on(self) -> bool:
        return not _FALSE.fullmatch(self.value)


Cache = Mapping[str, Entry]


def read_cache(build: Path) -> dict[str, Entry]:
    """Empty if CMake did not get as far as writing it."""
    file = build / CACHE
    text = file.read_text("utf-8", "replace") if file.exists() else ""
    return {
        name: Entry(kind, re.sub(r"^'(.*[ \t])'$", r"\1", value), re.sub(r"//|\n", "", help))
        for help, name, kind, value in _ENTRY.findall(text)
    }


def project_options(cache: Cache) -> dict[str, Entry]:
    """What the project offers its users to set."""
    return {
        name: entry
        for name, entry in cache.items()
        if entry.type in ("BOOL", "STRING", "PATH", "FILEPATH")
        and not name.startswith(("CMAKE_", "CPACK_", "FETCHCONTENT_"))
        and f"{name}-ADVANCED" not in cache
    }


def found_dependencies(cache: Cache) -> Iterator[tuple[str, str]]:
    """Each with its version, where the search noted one."""
    for name, entry in cache.items():
        if package := name.partition("FIND_PACKAGE_MESSAGE_DETAILS_")[2]:
            version = re.search(r"\[v([^\](]*)\([^\]]*\]$", entry.value)
            if package not in ("PkgConfig", "Git"):
                yield package, version[1] if version else ""
        elif entry.help.startswith("The directory containing a CMake configuration file"):
            if entry.is_on:
                yield name.removesuffix("_DIR"), ""
        elif name.endswith("_MODULE_NAME") and entry.type == "INTERNAL" and entry.value:
            stated = cache.get(f"{name.removesuffix('_MODULE_NAME')}_VERSION")
            yield entry.value, stated.value if stated else ""
