"""File rules over typed folders."""

import re
from collections.abc import Mapping

from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.facts.folders import FOLDERS, MOVABLE_FOLDERS
from buildkit.model.conditions import If
from buildkit.model.paths import InstallPath, Layout
from buildkit.resolve.conditions import Conditions, known

_PATH = re.compile(r"(?:\{([\w-]+)\}(?=/|$)|(?=/))(.*)")
# Spellings that no real path has, for the folders that differ between distros.
COMMON_LAYOUT = Layout("\0", "\0")


class Paths:
    def __init__(
        self, folders: Mapping[str, str], macros: Mapping[str, str], conditions: Conditions
    ) -> None:
        self.conditions, self.macros = conditions, macros
        self.macro_paths: dict[str, tuple[str, str]] = {}
        self._below_macros = {name: (name, "") for name in macros}
        self.folders = {name: InstallPath(name) for name in FOLDERS if name != "root"}
        self.moved: dict[str, InstallPath] = {}
        for name in macros:
            if name in FOLDERS or name in folders:
                raise ConfigError(f"macros.{name}", "has the name of a typed folder")
        for name, text in folders.items():
            key = f"folders.{name}"
            if name in FOLDERS and name not in (*MOVABLE_FOLDERS, "pythondir"):
                raise ConfigError(key, "cannot be moved")
            self.folders[name] = self.literal(text, key)
            if below := self.macro_paths.get(str(self.folders[name])):
                self._below_macros[name] = below
            if name in MOVABLE_FOLDERS:
                self.moved[name] = self.folders[name]

    def glob(self, text: str, key: str, is_literal: bool = False) -> InstallPath:
        if not (found := _PATH.fullmatch(text)):
            hint = "start it with a typed folder, as in {libdir}/libx.so, or with /"
            raise ConfigError(key, f"has {text!r}, which is not an installed path", hint)
        parts = [part for part in found[2].split("/") if part not in ("", ".")]
        if ".." in parts:
            raise ConfigError(key, f"has {text!r}, which holds '..'")
        if "**" in found[2]:
            raise ConfigError(key, f"has {text!r}", "name a folder to take all that is below it")
        start = InstallPath("root")
        if found[1] in self.macros:
            if not self.macros[found[1]].startswith("/"):
                raise ConfigError(f"macros.{found[1]}", f"must be an absolute path, for {key}")
            start = self.literal(self.macros[found[1]], f"macros.{found[1]}")
        elif found[1]:
            names = [*self.folders, *self.macros]
            start = self.folders[known(found[1], names, key, "a typed folder")]
        # `{datadir}/man/x` and `/usr/share/man/x` are both `{mandir}/x`.
        path = COMMON_LAYOUT.typed(start.join("/".join(parts)).on(COMMON_LAYOUT))
        if found[1] in self._below_macros and path.folder == "pythondir" and is_literal:
            # The packaging puts it there itself, so it is not gathered with the build's modules.
            path = InstallPath("prefix", path.on(COMMON_LAYOUT).removeprefix("/usr/"))
        if found[1] in self._below_macros and path.folder != "pythondir":
            macro, rest = self._below_macros[found[1]]
            self.macro_paths[str(path)] = macro, "/".join(filter(None, [rest, *parts]))
        return path

    def literal(self, text: str, key: str) -> InstallPath:
        if (path := self.glob(text, key, is_literal=True)).widened.is_glob:
            raise ConfigError(key, f"has {text!r}, but takes no wildcard, space or quote")
        if path.folder == "pythondir" and not key.startswith(("folders.", "macros.")):
            hint = "start it with {python3_sitelib}, and give that a value in [macros]"
            raise ConfigError(key, f"has {text!r}, whose place varies with the interpreter", hint)
        return path

    def rules(self, written: list[schema.Files], key: str) -> tuple[If[InstallPath], ...]:
        tables = {f"{key}[{index}]": files for index, files in enumerate(written)}
        return tuple(
            If(self._contents(text, place), self.conditions.of(files, place), place)
            for place, files in tables.items()
            for text in files.path
        )

    def _contents(self, text: str, key: str) -> InstallPath:
        """A rule that names one of the distro's folders means what is in it."""
        path = self.glob(text, key)
        is_page = path.folder == "mandir" and "." in path.name
        if (path.is_system_folder and not is_page) or text.strip("{}/") in self.macros:
            return self._contents(f"{text}/*", key)
        return path
