"""Finds a project and compiles its config, or recalls the result."""

import contextlib
import functools
import os
import re
import shutil
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.buildsystems.base import BuildSystem
from buildkit.errors import UsageError
from buildkit.model.conditions import Variant
from buildkit.model.project import Project
from buildkit.render import TEMPLATES
from buildkit.system import process
from buildkit.system.files import cache_folder, digest, ignored_folder
from buildkit.system.hashes import Hashes
from buildkit.system.inputs import CONFIG, Inputs
from buildkit.system.records import read_record, save_record

WORK = ".buildkit"
DIST = "dist"
HASHES = "hashes.json"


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

    @property
    def system(self) -> BuildSystem:
        return BUILD_SYSTEMS[self.project.build_system]

    def hashes(self) -> Hashes:
        return Hashes(self.work() / HASHES)

    def work(self, variant: Variant | None = None) -> Path:
        return ignored_folder(self.folder / WORK) / (variant.id if variant else "")

    def dist(self, variant: Variant) -> Path:
        return self.folder / DIST / variant.id


class _Memo(NamedTuple):
    texts: dict[str, str | None]
    globs: dict[str, list[str]]
    links: dict[str, str]
    workspace: Workspace


def project_folder() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / CONFIG).is_file()), None)


def find_project() -> Path:
    if folder := project_folder():
        return folder
    raise UsageError(
        f"there is no {CONFIG} here or in a folder above",
        "run `buildkit init` in a meson or CMake project, or `buildkit import` if it has packaging",
    )


def open_workspace(folder: Path | None = None) -> Workspace:
    """pydantic and jinja take longer to import than a cached build takes to run, so the compiled
    config is kept for as long as every file that it was made from stays the same."""
    folder = folder or find_project()
    inputs = Inputs(folder)
    file = cache_folder() / "configs" / digest(f"{toolkit_digest()} {inputs.text(CONFIG)}")
    if (memo := read_record(file, _Memo)) and inputs.has(memo.texts, memo.globs, memo.links):
        return memo.workspace._replace(folder=folder)
    workspace = compile_workspace(inputs := Inputs(folder))
    with contextlib.suppress(OSError):
        save_record(file, _Memo(inputs.texts, inputs.globs, inputs.links, workspace))
    return workspace


def compile_workspace(inputs: Inputs, snapshot: str = "") -> Workspace:
    """`snapshot` is the packages' version in place of the config's, which the build keeps."""
    from buildkit.config.load import parse_config
    from buildkit.formats import FORMATS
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
    renderer = Renderer(project, inputs, text, {name: one.view for name, one in FORMATS.items()})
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
    if re.fullmatch(r"\d{1,10}", stamp.strip(), re.ASCII):
        return datetime.fromtimestamp(int(stamp), timezone.utc)
    return datetime.now(timezone.utc).replace(microsecond=0)


@functools.cache
def toolkit_digest() -> str:
    """Changes with buildkit's own code and templates, also in an editable install."""
    files = [*Path(__file__).parent.parent.glob("**/*.py"), *TEMPLATES.glob("*/*.j2")]
    return digest(
        b"".join(file.read_bytes() for file in sorted([*files, *TEMPLATES.rglob("*.py")]))
    )
