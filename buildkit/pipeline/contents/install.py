"""What a build installed, and where each file goes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.links import Links
from buildkit.model.conditions import Variant
from buildkit.model.ownership import InstalledTree
from buildkit.model.paths import Layout
from buildkit.model.project import Package, PathSettings, Project


class Install(NamedTuple):
    project: Project
    variant: Variant
    destdir: Path
    split: Mapping[str, Sequence[str]]  # each package's name and paths
    places: Mapping[str, str]  # the paths that the config knows under other names, by those
    links: Links

    @property
    def layout(self) -> Layout:
        return Layout.of(self.variant)

    @property
    def packages(self) -> dict[str, Package]:
        format = self.variant.target.format
        return {one.names[format]: one for one in self.project.packages_for(self.variant)}

    def file(self, path: str) -> Path:
        return Path(f"{self.destdir}{path}")

    def linked(self) -> Iterator[tuple[str, str]]:
        """Each shipped path that this build linked, with its ninja target."""
        for paths in self.split.values():
            for path in paths:
                if target := self.links.target_of(self.file(path)):
                    yield path, target

    def settings(self, name: str, table: PathSettings) -> dict[str, str]:
        """A package's `modes` or `owners`, by the paths that they name."""
        names = {place: path for path, place in self.places.items()}
        tree = InstalledTree(self.layout, (names.get(path, path) for path in self.split[name]))
        return {self.place(path): value for glob, value in table for path in tree.matches(glob)}

    def place(self, path: str) -> str:
        return self.places.get(path, path)
