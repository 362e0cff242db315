"""Finds a project and compiles its config, or recalls the result."""

import contextlib
import functools
import os
import pickle
import shutil
import sys
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.render import TEMPLATES
from buildkit.system import process
from buildkit.system.files import cache_folder, digest, ignored_folder, write_atomically
from buildkit.system.inputs import CONFIG, Inputs

WORK = ".buildkit"
DIST = "dist"


class Workspace(NamedTuple):
    folder: Path
    project: Project
    changelog: str  # with an entry for the config's version
    changelog_date: int
    rendered: dict[str, dict[str, str]]  # by target, then by path

    @property
    def committed(self) -> dict[str, str]:
        """The first target's set holds the first of each format."""
        return next(iter(self.rendered.values()))

    def work(self, variant: Variant | None = None) -> Path:
        return ignored_folder(self.folder / WORK) / (variant.id if variant else "")

    def dist(self, variant: Variant) -> Path:
        return self.folder / DIST / variant.id


def project_folder() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / CONFIG).is_file()), None)


def find_project() -> Path:
    if folder := project_folder():
        return folder
    raise UsageError(
        f"there is no {CONFIG} here or in a folder above",
        "run `buildkit init` in a meson project, or `buildkit import` if it has packaging",
    )


def open_workspace(folder: Path | None = None) -> Workspace:
    """pydantic and jinja take longer to import than a cached build takes to run, so the compiled
    config is kept for as long as every file that it was made from stays the same."""
    folder = folder or find_project()
    inputs = Inputs(folder)
    key = digest(f"{toolkit_digest()} {sys.version} {inputs.text(CONFIG)}")
    memo = cache_folder() / "configs" / key
    with contextlib.suppress(OSError):
        checksum, _, data = memo.read_bytes().partition(b"\n")
        if checksum.decode(errors="replace") == digest(data):
            recorded, workspace = pickle.loads(data)
            if inputs.same_as(recorded):
                return Workspace(folder, *workspace[1:])
    workspace = compile_workspace(inputs := Inputs(folder))
    data = pickle.dumps((inputs, workspace))
    with contextlib.suppress(OSError):
        write_atomically(memo, digest(data).encode() + b"\n" + data)
    return workspace


def compile_workspace(inputs: Inputs, snapshot: str = "") -> Workspace:
    """`snapshot` is the packages' version in place of the config's. meson keeps the config's."""
    from buildkit.config.load import parse_config
    from buildkit.formats.deb.view import DebianView
    from buildkit.formats.rpm.view import RpmView
    from buildkit.render import changelog
    from buildkit.render.engine import Renderer
    from buildkit.resolve.project import resolve

    project = resolve(parse_config(inputs.text(CONFIG) or ""), inputs)
    history = inputs.text(changelog.PATH) or ""
    text = changelog.updated(project, history, lambda: _first_date(inputs.folder))
    inputs.texts[changelog.PATH] = text  # what it will hold once it is synced
    if snapshot:
        project = project._replace(version=project.version._replace(snapshot=snapshot))
        text = changelog.with_version(text, project.version.full)
    renderer = Renderer(project, inputs, text, {"deb": DebianView, "rpm": RpmView})
    date = int(renderer.changelog[0].date.timestamp())
    return Workspace(inputs.folder, project, text, date, renderer.by_target())


def as_if_written(folder: Path, files: Mapping[str, str]) -> Workspace:
    """The project as it would render with these files, none of which is written."""
    inputs = Inputs(folder)
    inputs.texts |= files
    return compile_workspace(inputs)


def _first_date(folder: Path) -> datetime:
    stamp = os.environ.get("SOURCE_DATE_EPOCH", "")
    if not stamp and shutil.which("git"):
        stamp = process.capture(
            ["git", "log", "-1", "--format=%ct"], cwd=folder, check=False
        ).stdout
    if stamp.strip().isdigit():
        return datetime.fromtimestamp(int(stamp), timezone.utc)
    return datetime.now(timezone.utc).replace(microsecond=0)


@functools.cache
def toolkit_digest() -> str:
    """Changes with buildkit's own code and templates, also in an editable install."""
    files = [*Path(__file__).parent.parent.glob("**/*.py"), *TEMPLATES.glob("*/*.j2")]
    return digest(b"".join(file.read_bytes() for file in sorted([*files, *TEMPLATES.glob("*.py")])))
