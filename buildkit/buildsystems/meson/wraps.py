"""meson's wraps, which say what to download for a subproject."""

import configparser
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from buildkit.buildsystems.base import Attempt
from buildkit.errors import ConfigError, nearest
from buildkit.model.pins import Handover, Pin
from buildkit.system.inputs import Inputs

_SUBPROJECT = re.compile(r"((?:.*/)?subprojects/[^/]+)/(?:meson\.build|CMakeLists\.txt)")
_REFUSED = "Automatic wrap-based subproject downloading is disabled"
_FAILED_CLIENT = re.compile(r"ERROR: Command .*?\b(curl|wget|git) .*?(\w+://[^\s'\"`]+).* failed")


def _wrap(text: str) -> Mapping[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}  # meson words that better
    return next((parser[name] for name in parser.sections() if name.startswith("wrap-")), {})


def subprojects(paths: Collection[str]) -> list[str]:
    return sorted({found[1] for found in map(_SUBPROJECT.fullmatch, paths) if found})


def downloads(folder: Path, paths: Collection[str]) -> Iterator[str]:
    for path in paths:
        if path.endswith(".wrap") and (file := folder / path).is_file():
            wrap = _wrap(file.read_text("utf-8", "replace"))
            if wrap and re.fullmatch(r"[^./][^/]*", name := wrap.get("directory", file.stem)):
                yield posixpath.join(posixpath.dirname(path), name)


def handover(pin: Pin, inputs: Inputs, source: str, key: str) -> Handover:
    """meson takes a subproject's folder as it finds it, so the wrap's overlay is ours to lay."""
    folder = posixpath.normpath(f"{source}/subprojects")
    if not pin.name:
        return Handover()
    if (text := inputs.text(f"{folder}/{pin.name}.wrap")) is None:
        wraps = [posixpath.basename(file)[:-5] for file in inputs.glob(f"{folder}/*.wrap")]
        raise ConfigError(f"{key}.name", f"names no wrap in {folder}", nearest(pin.name, wraps))
    wrap = _wrap(text)
    directory, overlay = wrap.get("directory", pin.name), wrap.get("patch_directory", "")
    if "/" in directory or ".." in (directory, *overlay.split("/")):
        raise ConfigError(f"{key}.name", "names a wrap whose folder is not in subprojects")
    if "diff_files" in wrap:
        hint = "move them to debian/patches, or to a patch_directory"
        raise ConfigError(f"{key}.name", "names a wrap with diff_files, which would be lost", hint)
    return Handover(f"{folder}/{directory}", overlay and f"{folder}/packagefiles/{overlay}")


def wanted_downloads(attempt: Attempt) -> Iterator[Pin]:
    """An optional subproject is done without, as in any package build."""
    if command := _FAILED_CLIENT.search(attempt.log):
        yield Pin.of_address(command[2], is_git=command[1] == "git")
    if not re.search(f"ERROR: .*{_REFUSED}", attempt.log):
        return
    folder = posixpath.normpath(f"{attempt.source}/subprojects")
    absent = {}
    for file in sorted((attempt.top / folder).glob("*.wrap")):
        wrap = _wrap(file.read_text("utf-8", "replace"))
        if not (file.parent / wrap.get("directory", file.stem) / "meson.build").exists():
            absent[file.stem] = wrap
    # The error does not name the subproject, but the line that asked for it mostly does.
    named = [name for name in absent if re.search(rf"\b{re.escape(name)}\b", attempt.log)]
    for name in named or absent:
        wrap, path = absent[name], f"{folder}/{absent[name].get('directory', name)}"
        if "source_url" in wrap:
            yield Pin(path, wrap["source_url"], wrap.get("source_hash", ""), name=name)
        elif "url" in wrap:
            yield Pin(path, git=wrap["url"], commit=wrap.get("revision", ""), name=name)
        if "patch_url" in wrap:
            yield Pin(path, wrap["patch_url"], wrap.get("patch_hash", ""))
