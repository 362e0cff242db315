"""How a package differs from the install, beyond what docs/contents.md allows."""

import filecmp
import gzip
import os
import posixpath
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from buildkit.model.binaries import ROOT, Member, is_added_by_tools, is_library, page_words
from buildkit.pipeline.contents.install import Install
from buildkit.system.loaded import loaded_parts

_PAGE = re.compile(r"/usr/(share/)?info/.*|/usr/(.*/)?man/(.*/)?man[^/]*/.*")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_CHANGELOG = re.compile(r"/usr/share/doc/[^/]+/(changelog|NEWS\.Debian)[\w.]*")


class Difference(NamedTuple):
    kind: Literal["missing", "added", "kind", "mode", "owner", "target", "bytes"]
    package: str
    path: str
    words: str
    is_unusual_mode: bool = False  # whether the build chose a mode that guards or grants something

    def __str__(self) -> str:
        return f"{self.package}: {self.path} {self.words}"


def differences(install: Install, name: str, members: Sequence[Member]) -> Iterator[Difference]:
    package = install.packages[name]
    modes, owners = (install.settings(name, table) for table in (package.modes, package.owners))
    installed = {_identity(path): path for path in install.split[name]}
    added = {_identity(install.place(path.on(install.layout))) for path in package.added_paths}
    for member in members:
        path = installed.pop(_identity(member.path), "")
        if not path and member.is_folder:
            path = member.path if install.file(member.path).is_dir() else ""
        elif not (path or is_added_by_tools(member.path) or _identity(member.path) in added):
            yield Difference("added", name, member.path, "was not installed by the build")
        if path:
            yield from _compare(install, path, member, modes.get(path, ""))
            if member.owner != (owner := owners.get(path, ROOT)) and not member.file.is_symlink():
                yield Difference("owner", name, path, f"belongs to {member.owner}, not {owner}")
    for path in installed.values():
        if "/__pycache__/" not in path:
            yield Difference("missing", name, path, "was installed, but is not in the package")


def _identity(path: str) -> str:
    """The same before and after compression."""
    is_compressible = _PAGE.fullmatch(path) or _CHANGELOG.fullmatch(path)
    return _COMPRESSED.sub("", path) if is_compressible else path


def _compare(install: Install, path: str, member: Member, mode: str) -> Iterator[Difference]:
    name, file = member.package.name, install.file(path)
    is_page = bool(_PAGE.fullmatch(path)) and not member.is_folder
    before, after = _kind(file), _kind(member.file)
    if is_page and (before, after) == ("a file", "a link") and _text(file).startswith(b".so "):
        return  # a page that only includes another
    if before != after:
        yield Difference("kind", name, path, f"is {after}, but was installed as {before}")
    elif file.is_symlink():
        old, new = (_destination(path, one) for one in (file, member.file))
        if old != new:
            yield Difference("target", name, path, f"points to {new}, not {old}")
    else:
        wanted = int(mode, 8) if mode else stat.S_IMODE(file.stat().st_mode)
        free = 0o111 if not mode and (is_page or is_library(path)) else 0
        if member.mode not in (wanted, wanted & ~free):
            words = f"has the mode {member.mode:04o}, not {wanted:04o}"
            yield Difference("mode", name, path, words, wanted not in (0o644, 0o755))
        if file.is_file() and not _has_same_content(install, path, member):
            yield Difference("bytes", name, path, "has other bytes than the build installed")


def _kind(file: Path) -> str:
    kinds = {stat.S_IFREG: "a file", stat.S_IFDIR: "a folder", stat.S_IFLNK: "a link"}
    return kinds.get(stat.S_IFMT(file.lstat().st_mode), "a special file")


def _destination(path: str, link: Path) -> str:
    """Debian's policy decides whether a link is relative."""
    return _identity(posixpath.normpath(posixpath.join(posixpath.dirname(path), os.readlink(link))))


def _has_same_content(install: Install, path: str, member: Member) -> bool:
    file = install.file(path)
    if filecmp.cmp(file, member.file, shallow=False):
        return True
    if install.links.target_of(file):
        return loaded_parts(file) == loaded_parts(member.file)
    if _PAGE.fullmatch(path) or _CHANGELOG.fullmatch(path):
        return page_words(_text(file)) == page_words(_text(member.file)) or _is_recompressed(
            file, member.file
        )
    return is_added_by_tools(path)


def _text(file: Path) -> bytes:
    data = file.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def _is_recompressed(*files: Path) -> bool:
    return any(file.suffix in (".bz2", ".xz", ".zst") for file in files)
