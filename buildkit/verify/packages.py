"""The packages of one build, and the files in them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from buildkit.errors import Failure
from buildkit.formats.base import Reader
from buildkit.model.binaries import BinaryPackage, Member


def read_package(reader: Reader, file: Path) -> BinaryPackage:
    try:
        return reader.read(file)
    except Failure as failure:
        raise Failure(f"{file} is not a readable package", detail=failure.detail) from None


class PackageSet:
    """They are unpacked once, by the first check that looks inside."""

    def __init__(self, packages: Sequence[BinaryPackage], reader: Reader, scratch: Path) -> None:
        self.all = packages
        self.main = [package for package in packages if not package.is_debug]
        self._reader, self._scratch, self._lock = reader, scratch, Lock()
        self._members: list[Member] | None = None

    @property
    def version(self) -> str:
        return self.all[0].version

    def members(self, debug: bool = False) -> list[Member]:
        """Files and links."""
        return [m for m in self._unpacked() if m.package.is_debug == debug and not m.is_folder]

    def folders(self) -> list[Member]:
        return [m for m in self._unpacked() if m.is_folder and not m.package.is_debug]

    def _unpacked(self) -> list[Member]:
        with self._lock:
            if self._members is None:
                trees = (Path(tempfile.mkdtemp(dir=self._scratch)) for _ in self.all)
                unpacked = (m for each in map(self._reader.unpack, self.all, trees) for m in each)
                self._members = sorted(unpacked, key=lambda member: member.place)
        return self._members
