"""The programs and shared libraries in a set of packages."""

import functools
from typing import NamedTuple

from buildkit.model.binaries import Member
from buildkit.system.elf import Elf, compiler_flags, read_elf
from buildkit.verify.packages import PackageSet

_read_once = functools.cache(read_elf)
_flags_once = functools.cache(compiler_flags)


class Binary(NamedTuple):
    member: Member
    elf: Elf
    debug_file: Member | None

    @property
    def compiler_flags(self) -> list[list[str]]:
        return _flags_once(self.debug_file.file) if self.debug_file else []


def binaries(packages: PackageSet) -> list[Binary]:
    debug = {member.path: member for member in packages.members(debug=True)}
    found = []
    for member in packages.members():
        if elf := _read_once(member.file):
            path = f"/usr/lib/debug/.build-id/{elf.build_id[:2]}/{elf.build_id[2:]}.debug"
            found.append(Binary(member, elf, member if elf.has_debug_info else debug.get(path)))
    return found


def public_libraries(packages: PackageSet, libdir: str) -> list[Binary]:
    folders = (libdir, libdir.removeprefix("/usr"), "/usr/lib")
    in_place = (one for one in binaries(packages) if one.member.path.rpartition("/")[0] in folders)
    return [one for one in in_place if one.elf.soname]
