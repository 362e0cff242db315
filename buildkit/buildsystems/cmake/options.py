"""Cache variables. CMake has no list of them before it has run, so they are checked afterwards."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping

from buildkit.buildsystems.base import Attempt
from buildkit.buildsystems.cmake.cache import project_options, read_cache
from buildkit.errors import ConfigError, UsageError, nearest
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.project import OptionValue

FIXED = {
    "CMAKE_BUILD_RPATH_USE_ORIGIN": "ON",  # or the build's path would change the build id
    "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
    "CMAKE_POSITION_INDEPENDENT_CODE": "ON",  # Tizen's compiler makes no PIE unasked
    "FETCHCONTENT_FULLY_DISCONNECTED": "ON",
}
# What debhelper passes by itself, as far as it changes the result.
AS_DEBHELPER = {
    "CMAKE_BUILD_TYPE": "None",
    "CMAKE_INSTALL_RUNSTATEDIR": "/run",
    "CMAKE_EXPORT_NO_PACKAGE_REGISTRY": "ON",
    "CMAKE_FIND_USE_PACKAGE_REGISTRY": "OFF",
}
OURS = {"CMAKE_INSTALL_PREFIX", "CMAKE_GENERATOR", "CMAKE_TOOLCHAIN_FILE", "CMAKE_PROJECT_INCLUDE"}
FLAGS = {f"CMAKE_{tool}_FLAGS" for tool in ("C", "CXX", "EXE_LINKER", "SHARED_LINKER")}
_UNUSED = re.compile(r"variables were not used by the project:\n.*\n((?:.* {4}\S+\n)+)")
# CMake's modules put these names together.
COMPOSED = re.compile(r"(CMAKE|FETCHCONTENT)_.*|.*_(DIR|ROOT)")


def text_of(value: OptionValue) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return ";".join(value) if isinstance(value, tuple) else str(value)


def check_settable(name: str, key: str) -> None:
    if (folder := name.removeprefix("CMAKE_INSTALL_").lower()) in MOVABLE_FOLDERS and (
        name.startswith("CMAKE_INSTALL_")
    ):
        raise ConfigError(key, "moves a folder", f"set folders.{folder}, so file rules follow")
    if name in OURS or name in FIXED:
        raise ConfigError(key, "is fixed by the packaging")
    if name in FLAGS:
        hint = "to add flags, give a profile cflags or ldflags"
        raise ConfigError(key, "would replace the distro's flags", hint)
    if ":" in name:
        raise ConfigError(key, "has a type in its name", f"write {name.partition(':')[0]}")


def check_used(attempt: Attempt, origins: Mapping[str, str]) -> None:
    """`origins` has each option's key in the config, or "" if it is from the command line."""
    declared = project_options(read_cache(attempt.build))
    for name in unused(attempt, origins):
        problem, hint = "is not used by the project", nearest(name, declared)
        if not origins[name]:
            raise UsageError(f"-D{name} {problem}", hint)
        raise ConfigError(origins[name], problem, f"{hint}\nif other variants use it, add a `when`")


def unused(attempt: Attempt, names: Collection[str]) -> Iterator[str]:
    warned = {word for block in _UNUSED.findall(attempt.log) for word in block.split()}
    yield from (name for name in names if name in warned)
    # A project that loops over all variables silences the warning, also for a misspelt one.
    declared = project_options(cache := read_cache(attempt.build))
    for name in names:
        if name not in cache or cache[name].type != "UNINITIALIZED" or COMPOSED.fullmatch(name):
            continue
        if difflib.get_close_matches(name, declared, cutoff=0.85) and not _is_named(attempt, name):
            yield name


def _is_named(attempt: Attempt, name: str) -> bool:
    """By a file that CMake read, and would run again for."""
    manifest = (attempt.build / "build.ninja").read_text("utf-8", "replace")
    listed = re.findall(r"(?:\$.|\S)+", "".join(re.findall(r": RERUN_CMAKE .*", manifest)))
    root, word = attempt.root, re.compile(rf"\b{re.escape(name)}\b".encode())
    paths = (root.path(attempt.build) / re.sub(r"\$(.)", r"\1", path) for path in listed)
    files = (attempt.build / root.host_path(str(path)) for path in paths)
    ours = (file for file in files if file.is_file() and attempt.build not in file.parents)
    return any(word.search(file.read_bytes()) for file in ours)
