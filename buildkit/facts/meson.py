"""The options that meson itself declares."""

import re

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
FEATURE_STATES = ("enabled", "disabled", "auto")


def is_builtin(option: str) -> bool:
    """True too for a subproject's option, which only a configured build can check."""
    return option in BUILTIN_OPTIONS or bool(_OTHERS.fullmatch(option))
