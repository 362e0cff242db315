"""Source packages, which rebuild without buildkit. They hold only what may be published."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.formats import FORMATS
from buildkit.model.conditions import Target
from buildkit.model.manifest import Artifact, Listing
from buildkit.pipeline import dist
from buildkit.pipeline.plan import LOCKS
from buildkit.render import changelog
from buildkit.system import ui
from buildkit.system.files import locked
from buildkit.system.gpg import Key
from buildkit.system.inputs import CONFIG
from buildkit.workspace.patches import patched, unpatched
from buildkit.workspace.pins import with_pins
from buildkit.workspace.sources import Sources, list_sources
from buildkit.workspace.staging import stage
from buildkit.workspace.stand_ins import refuse_absent_submodules, refuse_pointers
from buildkit.workspace.sync import RECORD
from buildkit.workspace.workspace import DIST, Workspace


class SourcePackage(NamedTuple):
    target: Target
    version: str
    files: Sequence[Path]  # the last is the one to upload

    @property
    def id(self) -> str:
        return f"{self.target.name}-source"


def for_series(workspace: Workspace, target: Target) -> Workspace:
    """With the version that an upload to this target has."""
    project = workspace.project
    version = FORMATS[target.format].source.for_series(project.version, target)
    if version == project.version:
        return workspace
    text = changelog.with_version(workspace.changelog, version.full)
    text = changelog.with_distribution(text, target.codename)
    return workspace._replace(project=project._replace(version=version), changelog=text)


def public_sources(workspace: Workspace) -> Sources:
    """Names what it leaves out."""
    hashes = workspace.hashes()
    sources = with_pins(
        list_sources(workspace, hashes, public=True), workspace.project.pins, hashes
    )
    refuse_absent_submodules(sources)
    refuse_pointers(sources)
    patched(workspace, sources)  # for its errors, which name the patch
    if left_out := [*sources.left_out, *sources.absent_submodules]:
        more = [f"and {len(left_out) - 30} more"] if left_out[30:] else []
        ui.note("\n  ".join(["Left out, as git does not track them here:", *left_out[:30], *more]))
        ui.note("To publish one, `git add` it or name it in [[sources]].")
    return sources


def make_source(
    workspace: Workspace, sources: Sources, target: Target, folder: Path, key: Key | None = None
) -> SourcePackage:
    """Works in the empty `folder`."""
    workspace, maker = for_series(workspace, target), FORMATS[target.format].source
    # A tarball with the packaging is no upstream one. Patched, it serves a hand-kept recipe too.
    sources = (patched if maker.holds_packaging() else unpatched)(workspace, sources)
    project, sources = workspace.project, sources.for_target(workspace, target, workspace.changelog)
    paths = {*sources.entries}
    if not maker.holds_packaging():
        others = [format for format in FORMATS.values() if format.name != target.format]
        paths -= {CONFIG, RECORD, *(format.recipe(project) for format in others)}
        paths -= {format.helper for format in others}
    tree = folder / f"{project.source_names[target.format]}-{project.version.upstream}"
    stage(sources, tree, paths)
    files = maker.make(project, workspace.changelog, tree, key)
    return SourcePackage(target, project.version.full, files)


def package_sources(workspace: Workspace, targets: Sequence[Target]) -> list[SourcePackage]:
    """Makes unsigned ones in dist/."""
    for target in targets:  # first, so that a refusal leaves no older one
        with locked(_lock(workspace, target)):
            dist.withdraw(workspace, _folder(workspace, target))
    sources = public_sources(workspace)
    return [_package_source(workspace, sources, target) for target in targets]


def _package_source(workspace: Workspace, sources: Sources, target: Target) -> SourcePackage:
    folder, name = _folder(workspace, target), workspace.project.name
    with locked(_lock(workspace, target)), tempfile.TemporaryDirectory() as work:
        made = make_source(workspace, sources, target, Path(work))
        packages = tuple(Artifact.of(file, name) for file in made.files)
        listing = Listing(project=name, version=made.version, variant=made.id, packages=packages)
        dist.withdraw(workspace, folder)
        dist.publish(workspace, folder, Path(work), listing)
    return made._replace(files=[folder / file.name for file in made.files])


def _folder(workspace: Workspace, target: Target) -> Path:
    return workspace.folder / DIST / SourcePackage(target, "", ()).id


def _lock(workspace: Workspace, target: Target) -> Path:
    return workspace.work() / _folder(workspace, target).name / LOCKS["package"]
