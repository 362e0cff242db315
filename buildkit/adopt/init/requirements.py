"""What the trial found on this machine, as the packages that brought it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.init.inspection import Inspection
from buildkit.adopt.init.trial import Lookup
from buildkit.roots import apt
from buildkit.roots.host import SYSTEM_PATH
from buildkit.system import process

# Every build root has these, or what they depend on.
_ALWAYS_THERE = re.compile(
    r"(bash|binutils|coreutils|cpp|dash|diffutils|findutils|g\+\+|gcc|grep|gzip|libc6?|libgcc"
    r"|libstdc\+\+|make|meson|ninja|perl|pkg-config|pkgconf|sed|tar)(-.*)?|python3[\d.]*(-minimal)?"
)
_PYTHON = re.compile(r"python-?(3[\d.]*)?(-embed)?")


class Entry(NamedTuple):
    """A dependency. The fields are the config's keys."""

    deb: str
    rpm: str = ""
    version: str = ""


class Requirements:
    def __init__(self, inspection: Inspection) -> None:
        self._inspection = inspection
        self.doubts: list[str] = []

    def to_build(self) -> list[Entry]:
        lookups = self._inspection.trial.lookups()
        entries = [entry for lookup in lookups if lookup.found for entry in self._entries(lookup)]
        found = {lookup.name.lower() for lookup in lookups if lookup.found}
        if absent := sorted({lookup.name.lower() for lookup in lookups} - found):
            self.doubts.append(
                f"{self._inspection.system.name} looked for {', '.join(absent)} and did without; "
                "where that is installed, the project may install other files"
            )
        return _distinct(entries)

    def to_compile_against(self) -> list[Entry]:
        """What our .pc files require. rpm works that out by itself."""
        own = self._inspection.pc_files()
        texts = "\n".join(own.values())
        lines = " ".join(re.findall(r"^Requires(?:\.private)?:(.*)", texts, re.MULTILINE))
        names = re.findall(r"[^\s,]+", re.sub(r"[<>=!]+\s*[^\s,]+", " ", lines))
        owners = (self._owner(self._pc_file(name)) for name in names if name not in own)
        return _distinct([Entry(owner) for owner in owners if owner])

    def to_run(self, files: Iterable[Path]) -> list[Entry]:
        """The interpreters of scripts, which no helper of Debian's adds by itself."""
        entries = []
        for name in dict.fromkeys(filter(None, map(_interpreter, files))):
            if re.fullmatch(r"python[\d.]*", name):
                entries.append(Entry("python3", "python3"))
            elif not (owner := self._owner(shutil.which(name, path=SYSTEM_PATH) or "")):
                self.doubts.append(f"a script needs {name}: add that to its package's depends")
            elif not _ALWAYS_THERE.fullmatch(owner):
                entries.append(Entry(owner))
        return _distinct(entries)

    def _entries(self, lookup: Lookup) -> Iterator[Entry]:
        name, files = lookup.name, lookup.files
        if lookup.kind == "module" and _PYTHON.fullmatch(name):
            yield Entry("python3-dev", "python3-devel")  # each distro has its own version
            return
        if lookup.kind == "module" and (pc := self._pc_file(name) or self._pc_file(name.lower())):
            yield self._by_pc_file(pc, lookup.minimum)
            return
        if lookup.kind == "library" and not files:
            files = [self._ask("cc", f"-print-file-name=lib{name}.so")]
        for file in files:
            if os.path.isabs(file) and not Path(file).is_relative_to(self._inspection.scratch.tree):
                yield from self._deb_only(name, file)

    def _by_pc_file(self, file: str, minimum: str) -> Entry:
        deb, rpm = self._owner(file), f"pkgconfig({Path(file).stem})"
        if not deb:
            self.doubts.append(f"no Debian package owns {file}: add its name as deb")
        # Some .pc files count their versions unlike their package, as freetype's does.
        elif minimum and not apt.unmet([f"{deb} (>= {minimum})"]):
            return Entry(deb, rpm, f">= {minimum}")
        return Entry(deb, f"{rpm} >= {minimum}" if minimum else rpm)

    def _deb_only(self, name: str, path: str) -> Iterator[Entry]:
        if not (owner := self._owner(path)):
            self.doubts.append(f"no Debian package owns {path}: add {name} to build-deps")
        elif not _ALWAYS_THERE.fullmatch(owner):
            self.doubts.append(f"build-deps has {owner} for Debian only: add its rpm name")
            yield Entry(owner)

    def _pc_file(self, name: str) -> str:
        folder = self._ask("pkg-config", "--variable=pcfiledir", "--", name)
        return f"{folder}/{name}.pc" if folder else ""

    def _owner(self, path: str) -> str:
        # dpkg knows a file by one name only, which may be a link's target or lack /usr.
        names = (os.path.normpath(path), os.path.realpath(path)) if path else ()
        for name in dict.fromkeys(n.removeprefix(cut) for n in names for cut in ("", "/usr")):
            if found := re.search(r"^([^\s:,]+)[:,]", self._ask("dpkg-query", "-S", name), re.M):
                return found[1]
        return ""

    def _ask(self, *command: str) -> str:
        if not shutil.which(command[0], path=self._inspection.scratch.env["PATH"]):
            return ""
        return process.capture(
            command, env=self._inspection.scratch.env, check=False
        ).stdout.strip()


def _interpreter(file: Path) -> str:
    if file.is_symlink() or not file.is_file() or not file.stat().st_mode & 0o111:
        return ""
    with file.open("rb") as stream:
        found = re.match(rb"#! *\S*/(?:env +(?:-\S+ +)*)?([\w.+-]+)", stream.readline(200))
    return found[1].decode() if found else ""


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Of those for one thing, the first that says the most."""
    named_for_rpm = {entry.deb for entry in entries if entry.rpm}
    kept: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        if entry.rpm or entry.deb not in named_for_rpm:
            kept.setdefault((entry.deb, entry.rpm.partition(" ")[0]), entry)
    return list(kept.values())
