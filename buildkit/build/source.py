"""Source packages, which rebuild without buildkit: a .dsc with its .changes, or a .src.rpm."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.build import dist
from buildkit.build.rpm import REPRODUCIBLE
from buildkit.formats.rpm.view import spec_path
from buildkit.model.conditions import Target
from buildkit.model.results import Artifact
from buildkit.render import changelog
from buildkit.roots.host import distro_tool
from buildkit.system.files import file_digest, locked
from buildkit.system.inputs import CONFIG
from buildkit.workspace.hashes import Hashes
from buildkit.workspace.sources import list_sources
from buildkit.workspace.staging import snapshot, stage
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
    """An archive takes a version only once, so each series of a deb has its own."""
    if target.format != "deb":
        return workspace
    version = workspace.project.version
    version = version._replace(revision=f"{version.revision}+{target.distro_name}{target.release}")
    return workspace._replace(
        project=workspace.project._replace(version=version),
        changelog=changelog.with_distribution(
            changelog.with_version(workspace.changelog, version.full), target.codename
        ),
    )


def make_source(
    workspace: Workspace, target: Target, folder: Path, sign: Callable[[Path], None] | None = None
) -> SourcePackage:
    """Works in the empty `folder`. `sign` signs a .dsc, .changes or .src.rpm in place."""
    workspace = for_series(workspace, target)
    project = workspace.project
    sources = list_sources(workspace, Hashes(workspace.work() / "hashes.json"))
    wanted = snapshot(workspace, sources, target, workspace.changelog)
    entries: Mapping[str, str] = wanted.entries
    if target.format == "deb":
        # These change with the revision, and every revision must have the same upstream tarball.
        packaging = (CONFIG, RECORD, spec_path(project))
        entries = {path: entry for path, entry in entries.items() if path not in packaging}
    tree = folder / f"{project.name}-{project.version.upstream}"
    stage(wanted._replace(entries=entries), tree)
    make = _make_dsc if target.format == "deb" else _make_src_rpm
    files = make(workspace, tree, sign or (lambda file: None))
    return SourcePackage(target, project.version.full, files)


def package_source(workspace: Workspace, target: Target) -> SourcePackage:
    """Makes an unsigned one in dist/."""
    name = SourcePackage(target, "", ()).id
    folder = workspace.folder / DIST / name
    with locked(workspace.work() / name / "package.lock"), tempfile.TemporaryDirectory() as work:
        dist.withdraw(workspace.folder, folder)
        made = make_source(workspace, target, Path(work))
        artifacts = [
            Artifact(
                file.name, workspace.project.name, False, file.stat().st_size, file_digest(file)
            )
            for file in made.files
        ]
        manifest = {
            "format": dist.MANIFEST_FORMAT,
            "project": workspace.project.name,
            "version": made.version,
            "variant": name,
            "packages": [artifact._asdict() for artifact in artifacts],
        }
        dist.publish(workspace.folder, folder, Path(work), artifacts, manifest)
    return made._replace(files=[folder / file.name for file in made.files])


def _archive(tree: Path, name: str, date: int, *options: str) -> Path:
    fixed = ["--sort=name", f"--mtime=@{date}", "--owner=0", "--group=0", "--numeric-owner"]
    tar = ["tar", "--create", "--format=gnu", "--use-compress-program=gzip -n", *fixed, *options]
    distro_tool([*tar, "--file", name, tree.name], cwd=tree.parent)
    return tree.parent / name


def _make_dsc(workspace: Workspace, tree: Path, sign: Callable[[Path], None]) -> list[Path]:
    name, version = workspace.project.name, workspace.project.version
    upstream, stem = version.full.rpartition("-")[0], f"{name}_{version.upstream}"
    revisions = changelog.parse(workspace.changelog)
    first = [entry for entry in revisions if entry.version.rpartition("-")[0] == upstream][-1]
    without_debian = ("--anchored", f"--exclude={tree.name}/debian")
    orig = _archive(tree, f"{stem}.orig.tar.gz", int(first.date.timestamp()), *without_debian)
    distro_tool(["dpkg-source", "--build", tree.name], cwd=tree.parent)
    debian, dsc, changes = (
        tree.parent / f"{stem}-{version.revision}{ending}"
        for ending in (".debian.tar.xz", ".dsc", "_source.changes")
    )
    sign(dsc)  # first, since the .changes holds its checksum
    distro_tool(["dpkg-genchanges", "--build=source", "-sa", f"-O{changes}"], cwd=tree)
    sign(changes)
    return [orig, debian, dsc, changes]


def _make_src_rpm(workspace: Workspace, tree: Path, sign: Callable[[Path], None]) -> list[Path]:
    folder, date = tree.parent, workspace.changelog_date
    _archive(tree, f"{tree.name}.tar.gz", date)
    # A hand-kept spec may name further sources, which gbs takes from beside it.
    shutil.copytree(tree / "packaging", folder, symlinks=True, dirs_exist_ok=True)
    # The header holds the expanded spec, so our folder and our cores must not show in it.
    places = dict.fromkeys(("_topdir", "_sourcedir", "_srcrpmdir", "_dbpath"), "/proc/self/cwd")
    macros = {**REPRODUCIBLE, **places, "_smp_build_ncpus": "1"}
    defines = (f"--define={name} {value}" for name, value in macros.items())
    command = [
        "rpmbuild",
        "-bs",
        "--nodeps",
        *defines,
        f"{tree.name}/{spec_path(workspace.project)}",
    ]
    distro_tool(command, cwd=folder, env={"SOURCE_DATE_EPOCH": str(date)})
    (package,) = folder.glob(f"{tree.name}-*.src.rpm")
    sign(package)
    return [package]
