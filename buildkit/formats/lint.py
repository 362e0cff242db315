"""A linter's tag as a finding. Only a fault that the packager can mend stays an error."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from buildkit.model.binaries import Member
from buildkit.model.findings import Finding
from buildkit.model.project import Acceptance, Project
from buildkit.roots.host import distro_tool
from buildkit.system.elf import read_elf

UPSTREAM = "this is the project's code and not its packaging: change it there, or accept it"
LEAVE_OUT = "stop the build from installing it, or list it in project.not-installed"
MOVE = "have the build install it elsewhere, by an option of the project or by [folders]"
LINK_LIBC = "link it with the compiler, without -nostdlib or -nodefaultlibs"
_OTHERWISE = "change what the build installs, or that package's keys, as the linter says here"
_WEAK = 2  # a symbol's binding


class Tag(NamedTuple):
    """One line of a linter's output."""

    is_error: bool
    package: str
    name: str
    context: str


# Why a tag is wrong about this file, or "" if it is right.
Excuse = Callable[[Tag, Member, Project], str]


class Rules(NamedTuple):
    """What we know of a linter's tags. Each key is a glob over their names."""

    tool: str
    explain: Sequence[str]  # the command that describes a tag
    overrides: Iterable[tuple[str, str, str]]  # a tag, a glob over places and a reason
    excuses: Mapping[str, Excuse]
    warnings: Mapping[str, str]  # errors that leave the package sound, each with its fix
    fixes: Mapping[str, str]

    def finding(self, tag: Tag, project: Project, members: Sequence[Member]) -> Finding:
        harmless = _entry(self.warnings, tag)
        finding = Finding(
            "error" if tag.is_error and not harmless else "warning",
            f"{self.tool}/{tag.name}",
            ": ".join(filter(None, [tag.package, tag.context.strip()])),
            tag.name.replace("-", " "),
            harmless or _entry(self.fixes, tag),
            accepted=self._excuse(tag, project, members),
        ).under(Acceptance(f"{self.tool}/{name}", *rest) for name, *rest in self.overrides)
        if finding.fix:
            return finding
        command = (*self.explain, tag.name)
        if finding.severity == "error" and not finding.accepted:
            return finding._replace(fix=_OTHERWISE, detail=_explanation(command))
        return finding._replace(fix=f"`{' '.join(command)}` says how")

    def _excuse(self, tag: Tag, project: Project, members: Sequence[Member]) -> str:
        if not (excuse := self.excuses.get(tag.name)):
            return ""
        words = {word.strip("[]:").lstrip("/") for word in tag.context.split()}
        named = (m for m in members if m.package.name == tag.package and m.path[1:] in words)
        return next((excuse(tag, member, project) for member in named), "")


def uses_no_libc(tag: Tag, member: Member, project: Project) -> str:
    if not (elf := read_elf(member.file)):
        return ""
    imports = {one.name for one in elf.symbols if not one.defined and one.info >> 4 != _WEAK}
    if imports & _libc_symbols():
        return ""
    return "it uses nothing of libc, so the linker left that out"


def is_the_library_itself(tag: Tag, member: Member, project: Project) -> str:
    def stem(name: str) -> str:
        return re.sub(r"^lib|[-_.\d]*(\.(so|a)\b.*)?$", "", name.lower())

    if stem(tag.context.split()[0]) in (stem(project.name), stem(member.file.name)):
        return "this is that library, and not a copy of it"
    return ""


def searches_only_library_folders(tag: Tag, member: Member, project: Project) -> str:
    elf = read_elf(member.file)
    if elf and all(re.match(r"/usr/lib(64)?(/|$)", member.reached_by(p)) for p in elf.search_paths):
        return "it stays within the system's library folder; the check elf looks closer"
    return ""


def _entry(table: Mapping[str, str], tag: Tag) -> str:
    return next((text for glob, text in table.items() if fnmatchcase(tag.name, glob)), "")


@functools.cache
def _libc_symbols() -> frozenset[str]:
    """The host's stand for those of any architecture."""
    path = distro_tool(["cc", "-print-file-name=libc.so.6"]).stdout.strip()
    libc = read_elf(Path(path).resolve())
    assert libc
    return frozenset(symbol.name for symbol in libc.symbols if symbol.defined)


@functools.cache
def _explanation(command: tuple[str, ...]) -> str:
    """Without the line that repeats the tag, and without lintian's margin and closing fields."""
    text = re.sub(r"(?m)^N: *", "", distro_tool(command, check=False).stdout).strip()
    return text.partition("\n")[2].partition("\nVisibility:")[0].strip()
