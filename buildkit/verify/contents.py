"""What the checks compare of a package's files."""

import gzip
import re

from buildkit.model.binaries import Member, is_added_by_tools, is_library
from buildkit.verify.packages import PackageSet

_MACHINE_CODE = (b"\x7fELF", b"!<ar")


def own_files(packages: PackageSet) -> list[Member]:
    return [member for member in packages.members() if not is_added_by_tools(member.path)]


def nature(member: Member) -> str:
    if member.file.is_symlink():
        return "a link"
    if member.is_config:
        return "a config file"
    return "executable" if member.mode & 0o100 and not is_library(member.path) else "a plain file"


def mode(member: Member) -> str:
    """Without a library's x bit, on which the formats disagree."""
    return f"{member.mode & ~0o111 if is_library(member.path) else member.mode:04o}"


def data(member: Member) -> bytes:
    """Empty for a link, a folder and machine code. A manual page is uncompressed."""
    if member.file.is_symlink() or not member.file.is_file():
        return b""
    with member.file.open("rb") as stream:
        if (start := stream.read(4)) in _MACHINE_CODE:
            return b""
        content = start + stream.read()
    is_page = re.fullmatch(r"/usr/share/(man|info)/.*\.gz", member.path)
    return gzip.decompress(content) if is_page else content
