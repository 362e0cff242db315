"""The options that meson itself declares, and those of a project's options file."""

import json
import re
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from buildkit.errors import ConfigError, UsageError, nearest
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.project import FEATURE_STATES, Option, OptionType, frozen
from buildkit.system import process

OWN_MESON = (sys.executable, "-m", "mesonbuild.mesonmain")  # the one that came with buildkit

_CORE = (
    "auto_features cmake_prefix_path default_both_libraries default_library errorlogs "
    "force_fallback_for install_umask licensedir pkg_config_path prefer_static sharedstatedir "
    "stdsplit unity unity_size warning_level werror"
)
_BASE = "asneeded|colorout|coverage|lto|lto_mode|lto_threads|lundef|ndebug|pch|pgo|pie|sanitize|staticpic"  # noqa: E501
_PER_LANGUAGE = r"(c|cpp|objc|objcpp|fortran|cuda|rust|d|vala)_(std|args|link_args|eh|rtti)"
_OTHERS = re.compile(rf"b_({_BASE})|{_PER_LANGUAGE}|(python|pkgconfig|build)\.\w+|[\w.+-]+:[\w.-]+")

BUILTIN_OPTIONS = frozenset(_CORE.split())
# The distro's tools and flags decide these in a package.
OPTIMISATION_OPTIONS = frozenset({"buildtype", "optimization", "debug", "strip"})
FIXED_OPTIONS = frozenset({"prefix", "wrap_mode", "backend", "layout"})


def is_builtin(option: str) -> bool:
    """True too for a subproject's option, which only a configured build can check."""
    return option in BUILTIN_OPTIONS or bool(_OTHERS.fullmatch(option))


def is_own(name: str) -> bool:
    return name in OPTIMISATION_OPTIONS | FIXED_OPTIONS | MOVABLE_FOLDERS or is_builtin(name)


def check_undeclared(name: str, declared: Collection[str], key: str) -> None:
    if name in MOVABLE_FOLDERS:
        raise ConfigError(key, "moves a folder", f"set folders.{name}, so file rules follow")
    if name in OPTIMISATION_OPTIONS:
        hint = 'to change the optimisation, give a profile cflags = ["-O0"]'
        raise ConfigError(key, "is decided by the distro's flags in a package", hint)
    if name in FIXED_OPTIONS:
        raise ConfigError(key, "is fixed by the packaging")
    if not is_builtin(name):
        raise ConfigError(
            key, "is not a declared option", nearest(name, declared or BUILTIN_OPTIONS)
        )


def checked_defines(defines: Sequence[str], declared: Collection[str]) -> dict[str, str]:
    """The arguments for the command line's -D, by option."""
    arguments = {}
    for define in defines:
        name, equals, _ = define.partition("=")
        if not equals:
            raise UsageError(f"-D{define} has no value", f"write -D{name}=VALUE")
        if name not in declared and not is_own(name):
            known = {*declared, *OPTIMISATION_OPTIONS, *FIXED_OPTIONS, *MOVABLE_FOLDERS}
            raise UsageError(f"-D{name} is not a declared option", nearest(name, known))
        arguments[name] = f"-D{define}"
    return arguments


def introspect_options(file: str, text: str) -> dict[str, Option]:
    """Asks meson what an options file declares. A project with no language needs no compiler."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "meson.build").write_text("project('options')\n")
        Path(folder, "meson_options.txt").write_text(text, encoding="utf-8")
        command = [*OWN_MESON, "introspect", "--buildoptions", "meson.build"]
        done = process.capture(command, cwd=Path(folder), check=False)
    if done.returncode:
        raise UsageError(f"meson cannot read {file}", detail=(done.stdout + done.stderr).strip())
    found = (item for item in json.loads(done.stdout) if item["section"] == "user")
    return {item["name"]: _introspected(item) for item in found}


def _introspected(item: dict[str, Any]) -> Option:
    choices = tuple(item.get("choices", ()))
    kind: OptionType = "feature" if choices == FEATURE_STATES else item["type"]
    return Option(item["name"], kind, frozen(item["value"]), item["description"], choices)
