"""Finished packages of either format, whoever made them."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.model.manifest import DEBUG_SUFFIXES

ROOT = "root:root"
_ADDED_BY_TOOLS = re.compile(
    r"/usr/share/doc/[^/]+/(copyright|(changelog|NEWS|README)\.Debian[\w.]*|changelog\.gz)"
    r"|/usr/share/(licenses|lintian)/.*|/usr/lib/\.build-id/.*|.*/__pycache__/.*"
)


def is_added_by_tools(path: str) -> bool:
    return bool(_ADDED_BY_TOOLS.fullmatch(path))


def is_library(path: str) -> bool:
    """Debian takes the x bit from these, and rpm distros need it."""
    return bool(re.search(r"\.so(\.\d[^/]*)?$", path))


def page_words(page: bytes) -> bytes:
    """What of a manual page debhelper's recoding into UTF-8 leaves alone."""
    return b" ".join(re.findall(rb"[!-~]+", re.sub(rb"\A.*-\*-.*coding:.*", b"", page)))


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
    """A file, link or folder of a package."""

    package: BinaryPackage
    path: str  # where it is installed
    file: Path  # where it was unpacked
    is_config: bool
    mode: int
    owner: str  # user:group, once it is installed

    @property
    def is_folder(self) -> bool:
        return self.file.is_dir() and not self.file.is_symlink()

    @property
    def place(self) -> str:
        return f"{self.package.name}: {self.path}"

    def reached_by(self, search_path: str) -> str:
        """The folder that an entry of this file's rpath leads to, once it is installed."""
        origin = posixpath.dirname(self.path)
        folder = search_path.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
        return posixpath.normpath(folder)

    @property
    def tree(self) -> Path:
        return self.file.parents[self.path.count("/") - 1]
