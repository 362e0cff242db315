"""Installed paths and globs, stated once and spelt for each distro."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from buildkit.facts.folders import FOLDERS, RPM_PYTHON, SYSTEM_FOLDERS
from buildkit.model.conditions import Target, Variant

_PYTHON = re.compile(
    r"/usr(?:/local)?/lib[^/]*(?:/[^/]*)?/python3[^/]*/(?:site|dist)-packages(?:/|$)"
)
_NO_LIBRARIES = re.compile(
    r"\{(s?bin|include|man|info|doc|locale|sysconf|unit)dir\}.*|.*/(pkgconfig|cmake)/.*"
    r"|\{libdir\}/[^/]*\.(so[^/]*|a)|\{prefix\}/lib/(sysusers|tmpfiles)\.d/.*"
)


class Layout(NamedTuple):
    """The parts of the folder table that differ between distros."""

    lib: str
    units: str
    python: str = "lib/python3/dist-packages"

    @staticmethod
    def of(variant: Variant) -> Layout:
        if not variant.target.distro.multiarch:
            return Layout(variant.arch.rpm_lib, "usr/lib", RPM_PYTHON)
        return Layout.debian(variant.target, variant.arch.multiarch)

    @staticmethod
    def debian(target: Target, multiarch: str) -> Layout:
        merged = target.is_at_least(target.distro.merged_usr_since)
        return Layout(f"lib/{multiarch}", "usr/lib" if merged else "lib")

    def folder(self, name: str) -> str:
        return FOLDERS[name].path.format(lib=self.lib, units=self.units, python=self.python)

    def typed(self, path: str) -> InstallPath:
        """An absolute path, from the deepest typed folder that holds it."""
        if found := _PYTHON.match(path):
            return InstallPath("pythondir", path[found.end() :])
        holders = [name for name in FOLDERS if f"{path}/".startswith(f"{self.folder(name)}/")]
        folder = max(holders, key=lambda name: len(self.folder(name)))
        return InstallPath(folder, path[len(self.folder(folder)) + 1 :])


class InstallPath(NamedTuple):
    """A path below a typed folder. In `rest`, `*` and `?` are wildcards and all else is literal."""

    folder: str
    rest: str = ""

    def __str__(self) -> str:
        start = "" if self.folder == "root" else f"{{{self.folder}}}"
        return f"{start}/{self.rest}" if self.rest else start

    def join(self, rest: str) -> InstallPath:
        return InstallPath(self.folder, f"{self.rest}/{rest}".strip("/"))

    def on(self, layout: Layout) -> str:
        return f"{layout.folder(self.folder)}/{self.rest}".rstrip("/")

    @property
    def name(self) -> str:
        return self.rest.rpartition("/")[2]

    @property
    def is_glob(self) -> bool:
        return "*" in self.rest or "?" in self.rest

    @property
    def may_be_private_library(self) -> bool:
        return not _NO_LIBRARIES.fullmatch(str(self))

    @property
    def widened(self) -> InstallPath:
        """With `?` for each awkward character: the one escape that dh and every rpm agree on."""
        return InstallPath(self.folder, re.sub(r"[^\w.+@=~:/*?\x80-\U0010ffff-]", "?", self.rest))

    @property
    def as_packaged(self) -> InstallPath:
        """Both formats compress manual and info pages."""
        if self.folder in ("mandir", "infodir") and not self.rest.endswith("*"):
            return InstallPath(self.folder, f"{self.rest}*")
        return self

    @property
    def parents(self) -> list[InstallPath]:
        """The folders between the typed folder and this path, outermost first."""
        parts = self.rest.split("/")
        return [InstallPath(self.folder, "/".join(parts[:end])) for end in range(1, len(parts))]

    @property
    def is_system_folder(self) -> bool:
        depth = self.rest.count("/")
        return not self.rest or any(
            pattern.count("/") == depth and fnmatchcase(self.rest, pattern)
            for pattern in SYSTEM_FOLDERS.get(self.folder, "").split()
        )

    def regexes(self, layout: Layout) -> list[re.Pattern[str]]:
        """One for each name in the path. As in a shell, a wildcard skips a leading dot."""
        return [
            re.compile(
                (r"(?!\.)" if name.startswith(("*", "?")) else "")
                + re.escape(name).replace(r"\*", ".*").replace(r"\?", "."),
                re.DOTALL,
            )
            for name in self.widened.on(layout).split("/")[1:]
        ]


# Globs of which at least one must match. Only a role's default has more than one.
FileRule = tuple[InstallPath, ...]
