"""What the checks are given: one variant's packages, and those of the release before."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from buildkit.build.dist import read_manifest
from buildkit.errors import Failure, UsageError
from buildkit.facts.arches import ARCH_BY_ANY_NAME
from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.paths import Layout
from buildkit.model.project import Project
from buildkit.system.files import file_digest
from buildkit.verify.packages import SUFFIXES, Package, PackageSet, read_package
from buildkit.workspace.workspace import DIST, Workspace


class Build(NamedTuple):
    """A variant whose packages are in dist/."""

    workspace: Workspace
    variant: Variant
    source: Path | None = None  # its source package, if one was made


class Subject:
    def __init__(self, build: Build, against: Path | None, scratch: Path) -> None:
        self.workspace, self.variant, self.source = build
        self.project: Project = self.workspace.project
        self.format, self.layout = self.variant.target.format, Layout.of(self.variant)
        self._scratch = scratch
        folder = self.workspace.dist(self.variant)
        self.manifest = read_manifest(folder)
        self.packages = PackageSet(_listed(folder, self.manifest), scratch)
        earlier = _previous(against, self.variant) if against else []
        self._previous = PackageSet(earlier, scratch) if earlier else None
        self.others: Sequence[Subject] = ()  # the other variants of this run

    @property
    def previous(self) -> PackageSet:
        assert self._previous
        return self._previous

    @property
    def has_previous(self) -> bool:
        return self._previous is not None

    @property
    def in_clean_root(self) -> bool:
        return bool(self.manifest["root"] == "clean")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))


def folder_of_packages(folder: Path, workspace: Workspace, variants: Sequence[Variant]) -> Path:
    """Checks the folder of a previous release."""
    if not any(file.suffix in (".deb", ".rpm") for file in folder.rglob("*")):
        raise UsageError(f"{folder} is not a folder with .deb or .rpm files")
    if folder.resolve().is_relative_to((workspace.folder / DIST).resolve()):
        raise UsageError(f"{folder} is where the new packages go", "copy the old ones elsewhere")
    if not any(_previous(folder, variant) for variant in variants):
        names = ", ".join(variant.id for variant in variants)
        raise UsageError(f"{folder} holds no binary packages to compare with {names}")
    return folder.resolve()


def _listed(folder: Path, manifest: Mapping[str, Any]) -> list[Package]:
    if not manifest:
        raise UsageError(f"{folder} holds no packages", "run verify without --no-build")
    for package in manifest["packages"]:
        file = folder / package["file"]
        if not file.is_file() or file_digest(file) != package["sha256"]:
            raise Failure(f"{file} is not the package that was built", "run: buildkit package")
    return [read_package(folder / package["file"]) for package in manifest["packages"]]


def _previous(against: Path, variant: Variant) -> list[Package]:
    """`against` is a release, a dist/ or any folder of packages."""
    if any(read_manifest(folder) for folder in against.iterdir()):
        names = (variant.id, variant._replace(profile=RELEASE).id)
        against = next((against / n for n in names if (against / n).is_dir()), against / names[0])
    suffixes = SUFFIXES[variant.target.format]
    files = (f for f in sorted(against.rglob("*")) if f.suffix in suffixes and f.is_file())
    packages: dict[str, Package] = {}
    for package in (read_package(file) for file in files if not file.name.endswith(".src.rpm")):
        if package.is_arch_independent or ARCH_BY_ANY_NAME.get(package.arch) == variant.arch:
            first = packages.setdefault(package.name, package)
            if first.version != package.version:
                raise UsageError(
                    f"{against} holds {package.name} {first.version} and {package.version}",
                    "give --against the folder of one release",
                )
    return list(packages.values())
