"""The packaging's call of its build system, and what meson makes of a command line."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from buildkit.adopt.legacy.cmake_call import parse_cmake
from buildkit.adopt.legacy.model import Setup
from buildkit.adopt.legacy.sandbox import COPY, Call, Ran

PACKAGED = {"buildtype": "plain", "prefix": "/usr", "wrap_mode": "nodownload"}
# The build folders of debhelper, which adds the architecture, and of %meson.
DH_BUILD, RPM_BUILD = "obj-*", "build"
# What dh_auto_configure and %meson add. The other folders that they name are meson's defaults.
_ADDED = {
    "meson": {},
    "dh_auto_configure": PACKAGED,
    "rpm_meson": {**PACKAGED, "auto_features": "enabled"},
    "cmake": {},
    "rpm_cmake": {"BUILD_SHARED_LIBS": "ON"},
}
_FLAGS = {"debug", "errorlogs", "prefer_static", "stdsplit", "strip", "werror", "vsenv"}
_COMMAND_FLAGS = {"wipe", "reconfigure", "clearcache", "fatal_meson_warnings", "version", "help"}
_MACHINE_FILES = {"cross_file", "native_file"}
_OVERRIDES = {"override_dh_auto_configure", "override_dh_auto_configure-arch"}
_OTHER_VERBS = {"subprojects", "wrap", "dist", "introspect", "rewrite", "--version", "-v"}


def read_setup(ran: Ran) -> Setup:
    """The first `meson setup`, with what each `meson configure` changes in it."""
    calls = [c for c in ran.calls if c.tool in _ADDED and not _OTHER_VERBS & {*c.words[:1]}]
    sequencer = next((call for call in ran.calls if call.tool == "dh"), None)
    # An override that the rules lack falls to their catch-all target, and so reaches dh.
    lacking = {word for call in ran.calls if call.tool == "dh" for word in call.words[:1]}
    if not calls and lacking >= _OVERRIDES:
        calls = [Call(COPY, "dh_auto_configure", [])]
    if not calls:
        errors = re.findall(r"(?m)^(?!warning:).+", ran.errors)
        reason = "\n".join(["it never calls meson or cmake", *errors[-5:]])
        return Setup((), {}, (), (".",), unread=reason)
    first, words, folders = calls[0], calls[0].words, []
    if first.tool == "dh_auto_configure":
        end = words.index("--") if "--" in words else len(words)
        own = [*words[:end], *(sequencer.words if sequencer else [])]
        folders = [*_values(own, "--sourcedir", "-D"), *_values(own, "--builddir", "-B"), DH_BUILD]
        words = words[end + 1 :]
    elif first.tool == "rpm_meson":
        folders = [RPM_BUILD]
    said = " ".join([first.tool, *first.words, *(sequencer.words if sequencer else [])])
    named = re.search(r"(?:^|^rpm_|--buildsystem[= ]|-S ?)(meson|cmake)\b", said)
    system = named[1] if named else ""
    if system == "cmake":
        given, positional = parse_cmake(words)
    else:
        given, positional = _parse(words[1:] if words[:1] == ["setup"] else words)
    if any(word.startswith("--preset") for word in words):
        return Setup((), {}, (), (".",), system, unread="its options are in a preset")
    options = _ADDED[first.tool] | dict(given)
    for call in calls[1:]:
        if call.words[:1] == ["configure"]:
            options |= dict(_parse(call.words)[0])
    places = (posixpath.join(first.folder, folder) for folder in (*folders, *positional, "."))
    relative = tuple(posixpath.relpath(place, COPY) for place in places)
    return Setup(tuple(given), options, tuple(words), relative, system)


def _values(words: Sequence[str], long: str, short: str) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith(long):
            yield word.partition("=")[2] or following
        elif word.startswith(short):
            yield word[2:] or following


def _parse(words: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    options, positional, rest = [], [], iter(words)
    for word in rest:
        if word.startswith("-D"):
            name, _, value = (word[2:] or next(rest, "")).partition("=")
            options.append((name, value))
        elif word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            name = "warning_level" if name == "warnlevel" else name.replace("-", "_")
            if not has_value and name not in _COMMAND_FLAGS:
                value = "true" if name in _FLAGS else next(rest, "")
            if name not in _COMMAND_FLAGS | _MACHINE_FILES:
                options.append((name, value))
        else:
            positional.append(word)
    return options, positional
