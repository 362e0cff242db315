"""What meson found on this machine, as the packages that brought it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from buildkit.adopt.init.trial import Trial
from buildkit.roots import apt
from buildkit.system import process

Entry = dict[str, str]  # a dependency as the config writes it

# Every build root has these, or what they depend on.
_ALWAYS_THERE = re.compile(
    r"(bash|binutils|coreutils|cpp|dash|diffutils|findutils|g\+\+|gcc|grep|gzip|libc6?|libgcc"
    r"|libstdc\+\+|make|meson|ninja|perl|pkg-config|pkgconf|sed|tar)(-.*)?|python3[\d.]*(-minimal)?"
)
_LOOKUP = re.compile(
    r"^(Program|Library|Run-time dependency|Build-time dependency) (.+?) found: (YES|NO)"
    r"(?:.* \((/\S+).*\))?",
    re.MULTILINE,
)


class Requirements:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.doubts: list[str] = []
        scanned = trial.unconfigured("scan-dependencies") or ()
        self._ranges = {item["name"]: item["version"] for item in scanned}
        self._lookups = list(dict.fromkeys(_LOOKUP.findall(trial.output)))

    def to_build(self) -> list[Entry]:
        entries = [*self._dependencies(), *self._programs_and_libraries()]
        found = {name.lower() for _, name, answer, _ in self._lookups if answer == "YES"}
        if absent := sorted({name.lower() for _, name, _, _ in self._lookups} - found):
            self.doubts.append(
                f"meson looked for {', '.join(absent)} and went on without; where that is "
                "installed, the project may install other files"
            )
        return _distinct(entries)

    def to_compile_against(self) -> list[Entry]:
        """What our .pc files require. rpm works that out by itself."""
        files = self.trial.own_pc_files()
        texts = "\n".join(file.read_text(encoding="utf-8", errors="replace") for file in files)
        lines = " ".join(re.findall(r"^Requires(?:\.private)?:(.*)", texts, re.MULTILINE))
        names = re.findall(r"[^\s,]+", re.sub(r"[<>=!]+\s*[^\s,]+", " ", lines))
        foreign = (name for name in names if name not in [file.stem for file in files])
        owners = (self._owner(self._pc_file(name)) for name in foreign)
        return _distinct([{"deb": owner} for owner in owners if owner])

    def _dependencies(self) -> Iterator[Entry]:
        for found in self.trial.topic("dependencies"):
            name = found["name"]
            if pc_file := self._pc_file(name) or self._pc_file(name.lower()):
                yield self._by_pc_file(pc_file, self._minimum(name))
            else:
                for word in found["link_args"]:
                    if os.path.isabs(word):
                        yield from self._deb_only(name, word)

    def _by_pc_file(self, file: str, minimum: str) -> Entry:
        deb, rpm = self._owner(file), f"pkgconfig({Path(file).stem})"
        if not deb:
            self.doubts.append(f"no Debian package owns {file}: add its name as deb")
        # Some .pc files count their versions unlike their package, as freetype's does.
        elif minimum and not apt.unmet([f"{deb} (>= {minimum})"]):
            return {"deb": deb, "rpm": rpm, "version": f">= {minimum}"}
        entry = {"deb": deb, "rpm": f"{rpm} >= {minimum}" if minimum else rpm}
        return {format: name for format, name in entry.items() if name}

    def _programs_and_libraries(self) -> Iterator[Entry]:
        for kind, name, answer, path in self._lookups:
            if answer == "YES" and kind == "Library":
                path = self._ask("cc", f"-print-file-name=lib{name}.so")
            is_outside = os.path.isabs(path) and not Path(path).is_relative_to(self.trial.tree)
            if kind in ("Program", "Library") and is_outside:
                yield from self._deb_only(name, path)

    def _deb_only(self, name: str, path: str) -> Iterator[Entry]:
        if not (owner := self._owner(path)):
            self.doubts.append(f"no Debian package owns {path}: add {name} to build-deps")
        elif not _ALWAYS_THERE.fullmatch(owner):
            self.doubts.append(f"build-deps has {owner} for Debian only: add its rpm name")
            yield {"deb": owner}

    def _minimum(self, name: str) -> str:
        found = re.search(r">=? *(\d[\d.]*)", str(self._ranges.get(name, "")))
        return found[1] if found else ""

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
        if not shutil.which(command[0], path=self.trial.env["PATH"]):
            return ""
        return process.capture(command, env=self.trial.env, check=False).stdout.strip()


def _distinct(entries: list[Entry]) -> list[Entry]:
    named_for_rpm = {entry.get("deb") for entry in entries if "rpm" in entry}
    kept = (entry for entry in entries if "rpm" in entry or entry["deb"] not in named_for_rpm)
    return list({str(entry): entry for entry in kept}.values())
