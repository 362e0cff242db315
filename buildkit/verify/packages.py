"""Binary packages of either format, whoever made them, as the distro's tools read them."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from email.parser import HeaderParser
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from buildkit.build.manifest import DEBUG_SUFFIXES
from buildkit.errors import Failure
from buildkit.facts.distros import Format
from buildkit.roots.host import distro_tool
from buildkit.system.files import walk

SUFFIXES: dict[Format, tuple[str, ...]] = {"deb": (".deb", ".ddeb"), "rpm": (".rpm",)}
# rpm would split a file's name at spaces, as a glob, and read a damaged file as a list of others.
RPM = ("rpm", "--nosignature", "--noglob", "--nomanifest")
_DEB_RELATIONS = "Pre-Depends Depends Recommends Suggests Provides Conflicts Breaks Replaces"
_RPM_RELATIONS = "Require Recommend Suggest Provide Conflict Obsolete"


class Package(NamedTuple):
    file: Path
    name: str
    version: str
    arch: str
    relations: Mapping[str, Sequence[str]]

    @property
    def is_debug(self) -> bool:
        return self.name.endswith(DEBUG_SUFFIXES)

    @property
    def is_arch_independent(self) -> bool:
        return self.arch in ("all", "noarch")


class Member(NamedTuple):
    """A file or link of a package."""

    package: Package
    path: str  # where it is installed
    file: Path  # where it was unpacked
    is_config: bool

    @property
    def place(self) -> str:
        return f"{self.package.name}: {self.path}"

    @property
    def tree(self) -> Path:
        return self.file.parents[self.path.count("/") - 1]


def read_package(file: Path) -> Package:
    try:
        return _read_rpm(file) if file.suffix == ".rpm" else _read_deb(file)
    except Failure as failure:
        raise Failure(f"{file} is not a readable package", detail=failure.detail) from None


def _read_deb(file: Path) -> Package:
    fields = HeaderParser().parsestr(distro_tool(["dpkg-deb", "--field", file]).stdout)
    relations = {
        name: [" ".join(clause.split()) for clause in str(fields[name]).split(",")]
        for name in _DEB_RELATIONS.split()
        if name in fields
    }
    return Package(file, fields["Package"], fields["Version"], fields["Architecture"], relations)


def _read_rpm(file: Path) -> Package:
    lists = "".join(f"[{tag}s %{{{tag}NEVRS}}\n]" for tag in _RPM_RELATIONS.split())
    identity, *lines = _query(file, f"%{{NAME}} %{{EVR}} %{{ARCH}}\n{lists}")
    relations: dict[str, list[str]] = {}
    for kind, _, clause in (line.partition(" ") for line in dict.fromkeys(lines)):
        if not clause.startswith("rpmlib("):
            relations.setdefault(kind, []).append(clause)
    name, version, arch = identity.split()
    return Package(file, name, version, arch, relations)


def _query(rpm: Path, format: str) -> list[str]:
    command = [*RPM, "--query", "--queryformat", format, "--package"]
    return distro_tool([*command, rpm]).stdout.splitlines()


def unpack(package: Package, tree: Path) -> Iterator[Member]:
    """A deb's control files land in `tree`/DEBIAN."""
    if package.file.suffix == ".rpm":
        extract = 'rpm2cpio "$0" | cpio -id --quiet --no-absolute-filenames'
        distro_tool(["sh", "-c", extract, package.file], cwd=tree)
        flagged = _query(package.file, "[%{FILEFLAGS:fflags} %{FILENAMES}\n]")
        configs = [line.partition(" ")[2] for line in flagged if re.match(r"\w*c", line)]
    else:
        distro_tool(["dpkg-deb", "--raw-extract", package.file, tree])
        listing = tree / "DEBIAN/conffiles"
        configs = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    for path, entry in walk(tree, "/"):
        if not entry.is_dir(follow_symlinks=False) and not path.startswith("/DEBIAN/"):
            yield Member(package, path, Path(entry.path), path in configs)


class PackageSet:
    """The packages of one build. They are unpacked once, by the first check that looks inside."""

    def __init__(self, packages: Sequence[Package], scratch: Path) -> None:
        self.all = packages
        self.main = [package for package in packages if not package.is_debug]
        self._scratch, self._lock = scratch, Lock()
        self._members: list[Member] | None = None

    @property
    def version(self) -> str:
        return self.all[0].version

    def members(self, debug: bool = False) -> list[Member]:
        with self._lock:
            if self._members is None:
                trees = (Path(tempfile.mkdtemp(dir=self._scratch)) for _ in self.all)
                unpacked = (member for each in map(unpack, self.all, trees) for member in each)
                self._members = sorted(unpacked, key=lambda member: member.place)
        return [member for member in self._members if member.package.is_debug == debug]
