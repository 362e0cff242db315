"""What the checks are given: one variant's packages, and those of the release before."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure, UsageError
from buildkit.facts.arches import ARCH_BY_ANY_NAME
from buildkit.formats import FORMATS
from buildkit.model.binaries import BinaryPackage
from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.manifest import Listing, Manifest, read_manifest
from buildkit.model.paths import Layout
from buildkit.pipeline.plan import Plan
from buildkit.system.files import file_digest
from buildkit.verify.packages import PackageSet, read_package
from buildkit.workspace.workspace import DIST, Workspace


class Candidate(NamedTuple):
    """A variant whose packages are in dist/."""

    plan: Plan
    source: Path | None = None  # its source package, if one was made


class Subject:
    def __init__(self, candidate: Candidate, against: Path | None, scratch: Path) -> None:
        self.plan, self.source = candidate
        self.workspace, self.variant = self.plan.workspace, self.plan.variant
        self.project, self.format = self.plan.project, self.plan.format
        self.layout, self._scratch = Layout.of(self.variant), scratch
        if not (manifest := read_manifest(self.plan.dist, Manifest)):
            raise UsageError(f"{self.plan.dist} holds no packages", "run verify without --no-build")
        self.manifest = manifest
        self.packages = PackageSet(self._listed(), self.format.reader, scratch)
        earlier = previous_packages(against, self.variant) if against else []
        self._previous = PackageSet(earlier, self.format.reader, scratch) if earlier else None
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
        return self.manifest.root == "clean"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _listed(self) -> list[BinaryPackage]:
        files = {self.plan.dist / one.file: one.sha256 for one in self.manifest.packages}
        for file, sha in files.items():
            if not file.is_file() or file_digest(file) != sha:
                raise Failure(f"{file} is not the package that was built", "run: buildkit package")
        return [read_package(self.format.reader, file) for file in files]


def folder_of_packages(folder: Path, workspace: Workspace, variants: Sequence[Variant]) -> Path:
    """Checks the folder of a previous release."""
    readers = [format.reader for format in FORMATS.values()]
    if not any(reader.is_binary(file) for file in folder.rglob("*") for reader in readers):
        kinds = " or ".join(f".{name}" for name in FORMATS)
        raise UsageError(f"{folder} is not a folder with {kinds} files")
    if folder.resolve().is_relative_to((workspace.folder / DIST).resolve()):
        raise UsageError(f"{folder} is where the new packages go", "copy the old ones elsewhere")
    if not any(previous_packages(folder, variant) for variant in variants):
        names = ", ".join(variant.id for variant in variants)
        raise UsageError(f"{folder} holds no binary packages to compare with {names}")
    return folder.resolve()


def previous_packages(against: Path, variant: Variant) -> list[BinaryPackage]:
    """`against` is a release, a dist/ or any folder of packages."""
    if any(read_manifest(folder, Listing) for folder in against.iterdir()):
        names = (variant.id, variant._replace(profile=RELEASE).id)
        against = next((against / n for n in names if (against / n).is_dir()), against / names[0])
    reader = FORMATS[variant.target.format].reader
    files = (
        file for file in sorted(against.rglob("*")) if reader.is_binary(file) and file.is_file()
    )
    packages: dict[str, BinaryPackage] = {}
    for package in (read_package(reader, file) for file in files):
        if package.is_arch_independent or ARCH_BY_ANY_NAME.get(package.arch) == variant.arch:
            first = packages.setdefault(package.name, package)
            if first.version != package.version:
                raise UsageError(
                    f"{against} holds {package.name} {first.version} and {package.version}",
                    "give --against the folder of one release",
                )
    return list(packages.values())
