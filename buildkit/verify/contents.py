"""Which of a package's files are the project's, and which the packaging tools added."""

import re

from buildkit.model.binaries import Member
from buildkit.verify.packages import PackageSet

_ADDED_BY_TOOLS = re.compile(
    r"/usr/share/doc/[^/]+/(copyright|(changelog|NEWS|README)\.Debian[\w.]*|changelog\.gz)"
    r"|/usr/share/(licenses|lintian)/.*|/usr/lib/\.build-id/.*"
)


def own_files(packages: PackageSet) -> list[Member]:
    return [member for member in packages.members() if not _ADDED_BY_TOOLS.fullmatch(member.path)]


def nature(member: Member) -> str:
    if member.file.is_symlink():
        return "a link"
    if member.is_config:
        return "a config file"
    # Debian takes the x bit from libraries, and rpm distros need it.
    is_program = member.file.stat().st_mode & 0o100 and not re.search(r"\.so(\.|$)", member.path)
    return "executable" if is_program else "a plain file"
