"""All that was released before: what the release folder has, and what is served besides."""

import functools
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.formats import FORMATS
from buildkit.formats.index import Indexed
from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.manifest import MANIFEST, Listing
from buildkit.model.project import Project, Releasing
from buildkit.model.versions import Version
from buildkit.release.history import History, Tag
from buildkit.release.repository import PUBLIC_KEY
from buildkit.release.served import Absent, Kept, Served, Unreachable
from buildkit.release.store import Store
from buildkit.roots.host import sorts_below
from buildkit.system import ui
from buildkit.system.files import write_atomically
from buildkit.workspace.workspace import Workspace


class Lacking(NamedTuple):
    """A release that git knows of, and whose packages are not at hand."""

    project: str
    tag: Tag


class Archive:
    def __init__(self, store: Store, projects: Sequence[Project], scratch: Path) -> None:
        self.store, self._scratch = store, scratch
        self._targets = [target for project in projects for target in project.targets.values()]
        self._names = {name: one.name for one in projects for name in one.source_names.values()}
        self._served: Served | None = None
        self._fetched: list[Indexed] = []

    @functools.cached_property
    def _kept(self) -> list[Indexed]:
        try:
            return self._contents(Kept(self.store.repository))
        except Absent:  # `publish` indexes it anew
            return []

    def consult(self, url: str, keys: Collection[str]) -> None:
        """Reads the served indexes. A package is fetched when it is needed."""
        served = Served(url, keys, self._scratch)
        self._fetched, self._served = self._contents(served), served

    def _contents(self, repository: Kept) -> list[Indexed]:
        """An index has the name of the source package, which may differ from the project's."""
        found = repository.contents(self._targets)
        return [one._replace(project=self._names.get(one.project, one.project)) for one in found]

    @property
    def is_signed(self) -> bool:
        return bool(self._fetched) or (self.store.repository / PUBLIC_KEY).exists()

    def versions(self, project: str) -> set[str]:
        indexed = {one.version for one in (*self._kept, *self._fetched) if one.project == project}
        return indexed | {record.version for record in self.store.releases(project).values()}

    def holds(self, project: str, version: Version) -> bool:
        """Whatever the epoch, which a tag does not tell."""
        wanted = version._replace(epoch=0).full
        return any(one.rpartition(":")[2] == wanted for one in self.versions(project))

    def is_served(self, project: str, version: Version) -> bool:
        return any((one.project, one.version) == (project, version.full) for one in self._fetched)

    def previous(self, workspace: Workspace, variants: Sequence[Variant]) -> Path | None:
        """The highest release up to the config's version, which stays until the next bump."""
        name, highest = workspace.project.name, ""
        for one in self.versions(name):
            if sorts_below(highest, one) and not sorts_below(workspace.project.version.full, one):
                highest = one
        for folder, record in self.store.releases(name).items():
            if record.version == highest:
                return folder
        return self._gather(name, highest, variants) if highest else None

    def to_carry_over(self) -> Mapping[str, Path]:
        """The served packages, by their places."""
        return {one.place: self._file(one) for one in self._fetched}

    def _file(self, package: Indexed) -> Path:
        is_kept = package in self._kept
        source = self._served if self._served and not is_kept else Kept(self.store.repository)
        return source.checked(package.place, package.sha256)

    def _gather(self, project: str, version: str, variants: Sequence[Variant]) -> Path:
        """In the layout of a release's folder. Whoever reads it picks the architecture."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch)) / f"{project}-{version}"
        own = [one for one in (*self._kept, *self._fetched) if one[2:] == (project, version)]
        for variant in variants:
            format, name = FORMATS[variant.target.format], variant._replace(profile=RELEASE).id
            listing = Listing(project=project, version=version, variant=name, packages=())
            write_atomically(folder / name / MANIFEST, listing.text())
            section = format.repository.section_of(variant.target)
            for one in own:
                is_here = format.repository.section_at(one.place) == section
                if is_here and format.reader.is_binary(Path(one.place)):
                    shutil.copy(self._file(one), folder / name)
        return folder


def complete(
    archive: Archive,
    workspaces: Sequence[Workspace],
    settings: Releasing,
    keys: Collection[str],
    has_stand_in: bool,
    starts_anew: bool,
) -> None:
    """For a release: it must not drop an earlier one from the repository, nor go uncompared.

    `has_stand_in` is whether the user gave other packages to compare with.
    """

    def lacking() -> list[Lacking]:
        return [
            one for workspace in workspaces for one in _lacking(archive, workspace, starts_anew)
        ]

    if settings.url:
        try:
            archive.consult(settings.url, keys)
        except Unreachable as error:
            expected = any(one.tag.has_config or not has_stand_in for one in lacking())
            if isinstance(error, Absent) or (expected and not starts_anew):
                raise
            ui.warning(f"{error.message}; going on with what {archive.store.folder} has")
    for project, tag in lacking():
        places = " or at ".join(filter(None, [str(archive.store.folder), settings.url]))
        problem = f"{project} was released as {tag.name}, but its packages are not in {places}"
        if not (has_stand_in or starts_anew):
            raise UsageError(
                problem,
                "set release.url to where the repository is served, or restore the release folder\n"
                "if that release predates buildkit, give --against DIR or --new-repository",
            )
        ui.warning(f"{problem}, so the repository will not have them")


def _lacking(archive: Archive, workspace: Workspace, starts_anew: bool) -> list[Lacking]:
    history, name = History(workspace.folder, workspace.project), workspace.project.name
    if not archive.versions(name) and not starts_anew:
        history.require_whole()
    tags = history.earlier_releases(workspace.project.version)
    return [Lacking(name, tag) for tag in tags if not archive.holds(name, tag.version)]
