"""The version in CMakeLists.txt."""

import posixpath
import re
from pathlib import Path

from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.system import ui
from buildkit.system.files import exact_text

STATEMENT = r"(?i)^(?!.*minimum_required).*VERSION\w*\s+\"?\d"  # the line of the version
_IN_PROJECT = r"project\s*\((?:#.*|[^)#])*?\sVERSION\s+"
_PARTS = ("MAJOR", "MINOR", "(?:PATCH|MICRO)")


def stated_version(text: str) -> str:
    """Where it stands in plain numbers: in project(), in a variable, or in three."""
    whole = rf'(?im)^[ \t]*(?:{_IN_PROJECT}|set\s*\(\s*(?:PROJECT_)?VERSION\s+)"?(\d[\d.]*)["\s)]'
    parts = [re.search(rf'(?im)^[ \t]*{_part(part)}"?(\d+)["\s)]', text) for part in _PARTS]
    if found := re.search(whole, text):
        return found[1]
    return ".".join(part[1] for part in parts if part) if all(parts) else ""


def _part(name: str) -> str:
    return rf"set\s*\(\s*\w*{name}(?:_VERSION)?\s+"


def with_version(folder: Path, project: Project, version: Version) -> dict[str, str]:
    """CMake's versions are numbers only, so a pre-release states the release that it leads to."""
    path = posixpath.normpath(f"{project.source}/CMakeLists.txt")
    text, old, new = exact_text(folder / path), _numbers(project.version), _numbers(version)
    parts = zip(_PARTS, [*old.split("."), "0", "0"], [*new.split("."), "0", "0"], strict=False)
    for edits in (
        [(_IN_PROJECT, r"[\d.]+", new)],
        [(r"set\s*\(\s*\w*VERSION\s+", re.escape(old), new)],
        [(_part(part), was, now) for part, was, now in parts],
    ):
        changed, counts = text, []
        for start, was, now in edits:
            pattern = rf'(?im)^([ \t]*{start}"?){was}(?=["\s)])'
            changed, count = re.subn(pattern, rf"\g<1>{now}", changed, count=1)
            counts.append(count)
        if all(counts):
            return {path: changed}
    if not project.version_file and old != new:
        ui.warning(f"{path} states no version; if it reads one, set project.version-file")
    return {}


def _numbers(version: Version) -> str:
    return re.split(r"[^\d.]", version.written)[0].rstrip(".")
