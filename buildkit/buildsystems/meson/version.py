"""The version in meson.build."""

import json
import posixpath
import re
from pathlib import Path

from buildkit.buildsystems.meson.options import OWN_MESON
from buildkit.errors import UsageError
from buildkit.model.project import Project
from buildkit.model.versions import Version, as_package_version
from buildkit.system import process, ui
from buildkit.system.files import exact_text


def stated_version(folder: Path, project: Project) -> str:
    """meson says "undefined" for one that is computed."""
    command = [*OWN_MESON, "introspect", "--projectinfo", f"{project.source}/meson.build"]
    return str(json.loads(process.capture(command, cwd=folder).stdout)["version"])


def with_version(folder: Path, project: Project, version: Version) -> dict[str, str]:
    path = posixpath.normpath(f"{project.source}/meson.build")
    theirs = stated_version(folder, project)
    # Comments and strings are matched too, so that a `version:` inside one is passed over.
    tokens = rf"#.*|\bversion\s*:\s*'({re.escape(theirs)})'|'''[\s\S]*?'''|'(?:\\.|[^'\\])*'"
    text = exact_text(folder / path)
    if literal := next((found for found in re.finditer(tokens, text) if found[1]), None):
        return {path: text[: literal.start(1)] + version.written + text[literal.end(1) :]}
    if project.version_file or version.written == project.version.written:
        return {}
    if as_package_version(theirs):
        raise UsageError(
            f"{path} has the version {theirs}, but not as a plain string that bump could change",
            "set project.version-file, and have meson read it with version: files(...)",
        )
    ui.warning(f"{path} states no version of its own; if it reads one, set project.version-file")
    return {}
