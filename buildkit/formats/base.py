"""What buildkit asks of a package format."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from buildkit.formats.driver import BuildArea, Driver
from buildkit.formats.index import Indexed, IndexFiles
from buildkit.formats.installer import Installer
from buildkit.model.binaries import BinaryPackage, Member
from buildkit.model.conditions import Target
from buildkit.model.findings import Verdict
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.render.view import View
from buildkit.system.gpg import Key


class SourceMaker(Protocol):
    def for_series(self, version: Version, target: Target) -> Version:
        """The version that an upload to this target has."""

    def is_source(self, file: Path) -> bool:
        """Whether this is the name of a part of a source package."""

    def holds_packaging(self) -> bool:
        """Whether the tarball has buildkit's config and the other formats' files too."""

    def make(self, project: Project, changelog: str, tree: Path, key: Key | None) -> list[Path]:
        """The files of a source package, beside `tree`. The last is the one to upload."""

    def upload_commands(self, project: Project, release: Path) -> list[list[str]]:
        """What would hand a release's source packages to the distro's builders."""


class Reader(Protocol):
    def is_binary(self, file: Path) -> bool:
        """Whether this is the name of a binary package."""

    def read(self, file: Path) -> BinaryPackage: ...

    def unpack(self, package: BinaryPackage, tree: Path) -> Iterator[Member]: ...

    def url(self, package: BinaryPackage, distro: str, release: str) -> str:
        """Its package URL."""


class Linter(Protocol):
    name: str

    def check(
        self,
        project: Project,
        target: Target,
        packages: Sequence[BinaryPackage],
        members: Sequence[Member],
        source: Path | None,
        folder: Path,
    ) -> Verdict:
        """`folder` is empty, and its own."""


class Repository(Protocol):
    """Places are paths below the repository's top."""

    def place_of(self, target: Target, file: Path) -> str:
        """Empty for a file that is not served."""

    def is_package(self, place: str) -> bool: ...

    def section_of(self, target: Target) -> str:
        """The part of the repository that serves a target, and has an index of its own."""

    def section_at(self, place: str) -> str:
        """Empty for a place of another format."""

    def top_index(self, section: str) -> str:
        """The place of the file that is signed."""

    def read_index(self, section: str, files: IndexFiles) -> Iterator[Indexed]: ...

    def namesakes(self, repository: Path, place: str) -> list[Path]:
        """Other files that must have the same bytes."""

    def key_warning(self, key: Key) -> str:
        """Why some of its users could not check this key's signatures."""

    def sign_binary(self, file: Path, key: Key) -> None: ...

    def index(self, repository: Path, label: str, key: Key | None) -> None: ...


class Format(NamedTuple):
    name: str
    view: type[View]
    driver: Callable[[BuildArea], Driver]
    source: SourceMaker
    reader: Reader
    installer: type[Installer]
    linter: Linter
    repository: Repository
    recipe: Callable[[Project], str]  # the path of the file that says how to build
    helper: str  # the path of the script that the recipe calls
    leftovers: Callable[[Project], str]  # a pattern over what its plain tool leaves in a checkout
