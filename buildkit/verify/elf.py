"""ELF files, as readelf shows them."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from buildkit.roots.host import distro_tool
from buildkit.verify.packages import Member, PackageSet

_RELOCATABLE = 1


class Elf(NamedTuple):
    member: Member
    machine: int
    listing: str

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.listing, re.MULTILINE))

    def dynamic(self, tag: str) -> list[str]:
        return re.findall(rf"\((?:{tag})\) .*?\[(.*)\]$", self.listing, re.MULTILINE)

    @property
    def soname(self) -> str:
        return next(iter(self.dynamic("SONAME")), "")

    @property
    def functions(self) -> list[str]:
        """Those that it exports."""
        return re.findall(r" FUNC +GLOBAL +DEFAULT +\d+ ([^\s@]+)", self.listing)

    def debug_file(self, packages: PackageSet) -> Member | None:
        if self.has(r"\] \.z?debug_info "):
            return self.member
        found = re.search(r"Build ID: (\w\w)(\w+)", self.listing)
        path = found and f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug"
        return next((m for m in packages.members(debug=True) if m.path == path), None)

    def compiler_flags(self, packages: PackageSet) -> list[list[str]]:
        """Each set of flags that gcc recorded in the debug info."""
        if not (debug := self.debug_file(packages)):
            return []
        strings = _readelf(debug.file, "--decompress", "--string-dump=.debug_str")
        return [line.split() for line in re.findall(r"\]  (GNU C\S* \d.* -.*)", strings)]


def elf_files(packages: PackageSet) -> list[Elf]:
    """The programs and shared libraries."""
    found = []
    for member in packages.members():
        if member.file.is_symlink() or not member.file.is_file():
            continue
        with member.file.open("rb") as file:
            header = file.read(20)
        if header.startswith(b"\x7fELF") and len(header) == 20 and header[16] != _RELOCATABLE:
            parts = ("--headers", "--dynamic", "--notes", "--dyn-syms")
            machine = int.from_bytes(header[18:], "little")
            found.append(Elf(member, machine, _readelf(member.file, *parts)))
    return found


def public_libraries(packages: PackageSet, libdir: str) -> list[Elf]:
    folders = (libdir, libdir.removeprefix("/usr"), "/usr/lib")
    in_place = (e for e in elf_files(packages) if e.member.path.rpartition("/")[0] in folders)
    return [elf for elf in in_place if elf.soname]


@functools.cache
def _readelf(file: Path, *parts: str) -> str:
    return distro_tool(["readelf", "--wide", *parts, file]).stdout
