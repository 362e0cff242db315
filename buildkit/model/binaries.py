"""Finished packages of either format, whoever made them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.model.manifest import DEBUG_SUFFIXES


class BinaryPackage(NamedTuple):
    file: Path
    name: str
    version: str
    arch: str
    is_arch_independent: bool
    relations: Mapping[str, Sequence[str]]  # by the format's own names for them
    requirements: Sequence[str]  # those relations without which it does not install

    @property
    def is_debug(self) -> bool:
        return self.name.endswith(DEBUG_SUFFIXES)


class Member(NamedTuple):
    """A file or link of a package."""

    package: BinaryPackage
    path: str  # where it is installed
    file: Path  # where it was unpacked
    is_config: bool

    @property
    def place(self) -> str:
        return f"{self.package.name}: {self.path}"

    @property
    def tree(self) -> Path:
        return self.file.parents[self.path.count("/") - 1]
