"""Divides the installed files among packages, and says that in as few rules as it can."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from buildkit.adopt.globs import folds
from buildkit.model.paths import InstallPath
from buildkit.model.project import Role
from buildkit.resolve.paths import COMMON_LAYOUT
from buildkit.resolve.roles import ROLES, debian_library_name, default_files, default_names

_LIBRARY = re.compile(r"\{libdir\}/(lib[^/]+?)\.so(?:\.(\d[\w.]*))?")
# The first pattern that matches a path gives its package.
_HOMES = {
    "dev": r"\{includedir\}.*|.*/(pkgconfig|cmake|aclocal|gir-1\.0|vapi|man[23])/.*"
    r"|\{libdir\}/.*\.(a|h|hpp)|.*\.cmake",
    "doc": r"\{(docdir|infodir)\}.*|\{datadir\}/(gtk-doc|devhelp)/.*",
    "python": r"\{pythondir\}/.*",
    "plugins": r"\{(libdir|bindir|libexecdir|prefix)\}/.*\.so",
    "tools": r"\{datadir\}/(bash-completion|zsh|fish|applications|icons|pixmaps|metainfo|dbus-1"
    r"|polkit-1)/.*",
    "data": r"\{(datadir|localedir)\}.*",
}
_ORDER = ("runtime", "dev", "tools", "plugins", "python", "data", "doc")
_TYPELIB = re.compile(r"\{libdir\}/girepository-1\.0/([^/]+)\.typelib")
_PROGRAM_FOLDERS = ("bindir", "sbindir", "libexecdir", "prefix", "root")
_NOTES = re.compile(r"(README|NEWS|AUTHORS|COPYING|LICEN[CS]E|CHANGE|NOTICE|THANKS|TODO).*", re.I)
_CONFIG_SCRIPT = re.compile(r"\{bindir\}/[^/]+-config|\{mandir\}/man1/[^/]+-config\.1")
_ZSH_COMPLETION = re.compile(r"\{datadir\}/zsh/site-functions/([^/]+)")


class Part(NamedTuple):
    """A package, with only what its role does not give it."""

    key: str
    role: Role | None = None
    soversion: str = ""
    name: str = ""
    deb_name: str = ""
    section: str = ""
    files: Sequence[str] = ()
    extra_files: Sequence[str] = ()
    siblings: Sequence[str] = ()  # the keys of those that it depends on
    links: Mapping[str, str] = {}


class Split:
    def __init__(
        self, project: str, wanted: Collection[InstallPath], installed: Collection[InstallPath]
    ) -> None:
        self.project, self.installed = project, installed
        self.soversions = _soversions(wanted)
        self.runtimes = self._runtime_keys()
        self.typelibs = _typelibs(wanted)
        self.files: dict[str, set[InstallPath]] = {}
        for path in wanted:
            self.files.setdefault(self._home(path), set()).add(path)
        self._join_small_parts()

    def parts(self) -> list[Part]:
        keys = sorted(self.files, key=lambda k: (_ORDER.index(k) if k in _ORDER else 0.5, k))
        return [self._with_rules(self._named(key)) for key in keys]

    def _join_small_parts(self) -> None:
        """Debian ships a program whole, and gives no package to a few files that go with a
        library."""
        has_programs = any(p.folder in _PROGRAM_FOLDERS for p in self.files.get("tools", ()))
        if has_programs and not self.runtimes and "dev" not in self.files:
            homes = dict.fromkeys(("data", "doc", "plugins"), "tools")
        elif not has_programs and "dev" in self.files:
            homes = {"tools": "data"}
            pages = {p for p in self.files.get("tools", ()) if p.folder == "mandir"}
            if pages == self.files.get("tools"):
                homes = {"tools": "dev"}
            elif any(p.folder == "libdir" for p in self.files.get("tools", ())):
                homes = {}
        else:
            homes = {}
        docs = self.files.get("doc", ())
        if "dev" in self.files and all(_NOTES.fullmatch(path.name) for path in docs):
            homes["doc"] = "dev"
        for key, home in homes.items():
            if key in self.files:
                self.files.setdefault(home, set()).update(self.files.pop(key))

    def _runtime_keys(self) -> dict[str, str]:
        """Debian wants a package for each soname. Libraries without one go with the main one."""
        own = f"lib{self.project.removeprefix('lib')}"
        ranked = sorted(
            self.soversions, key=lambda n: (not self.soversions[n], n != own, len(n), n)
        )
        keys = dict.fromkeys(ranked, "runtime")
        for name in ranked[1:]:
            if self.soversions[name]:
                key = re.sub(r"[^a-z0-9+.]+", "-", name.lower()).removeprefix("lib").strip("-+.")
                key = key.removeprefix(f"{self.project}-")
                keys[name] = f"{key}-runtime" if key in (*_ORDER, *ROLES) else key
        return keys

    def _home(self, path: InstallPath) -> str:
        if library := _LIBRARY.fullmatch(str(path)):
            is_link_name = self.soversions[library[1]] and not library[2]
            return "dev" if is_link_name else self.runtimes[library[1]]
        if path in self.typelibs:
            return self.typelibs[path].key
        if self.runtimes and _CONFIG_SCRIPT.fullmatch(str(path)):
            return "dev"
        homes = (key for key, pattern in _HOMES.items() if re.fullmatch(pattern, str(path), re.S))
        return next(homes, "tools")

    def _role(self, key: str) -> Role | None:
        if key in self.runtimes.values():
            return "runtime"
        return "plugin" if key == "plugins" else next((role for role in ROLES if role == key), None)

    def _library(self, key: str) -> str:
        return next((name for name, home in self.runtimes.items() if home == key), "")

    def _named(self, key: str) -> Part:
        role, library = self._role(key), self._library(key)
        part = Part(key, role if role != key else None, soversion=self.soversions.get(library, ""))
        part = part._replace(siblings=self._siblings(key), links=_zsh_links(self.files[key]))
        if key == "tools" and not self.runtimes:
            return part._replace(name=self.project)
        if typelib := next((one for one in self.typelibs.values() if one.key == key), None):
            return part._replace(deb_name=typelib.deb_name, section="introspection")
        name = self._debian_name(key, part.soversion)
        is_default = name == default_names(self.project, key, role, part.soversion)["deb"]
        return part if is_default else part._replace(deb_name=name)

    def _debian_name(self, key: str, soversion: str) -> str:
        """A library's packages are named for the library, which the project need not be."""
        if soversion:
            return debian_library_name(_plain(self._library(key)), soversion)
        if not (main := _plain(self._library("runtime"))):
            return ""
        # libx-0.so.0 has one API so far, and its dev package does not count it.
        stem, own = main.removesuffix("-0"), f"lib{self.project.removeprefix('lib')}"
        if key in ("dev", "doc"):
            return f"{stem}-{key}"
        is_program = InstallPath("bindir", self.project) in self.files[key]
        return self.project if is_program and stem != own else ""

    def _siblings(self, key: str) -> list[str]:
        typelibs = [one.key for one in self.typelibs.values()]
        needed = []
        if key == "dev":
            needed = [home for home in dict.fromkeys(self.runtimes.values()) if home != "runtime"]
            needed += typelibs
        elif key in typelibs:
            needed = ["runtime"]
        if key == next((one for one in ("runtime", "tools", "dev") if one in self.files), ""):
            needed.append("data")
        return [sibling for sibling in needed if sibling in self.files]

    def _with_rules(self, part: Part) -> Part:
        """The role's own rules stay wherever they fit."""
        key, versioned = part.key, any(self.soversions.values())
        files = self.files[key]
        matches = [
            {path for text in globs for path in self._matches(text)}
            for globs in default_files(self._role(key), versioned, has_static=False)
        ]
        if matches and all(matches) and (taken := set().union(*matches)) <= files:
            return part._replace(extra_files=self._fold(key, files - taken))
        return part._replace(files=self._fold(key, files))

    def _matches(self, text: str) -> Iterator[InstallPath]:
        folder, _, rest = text.replace("{name}", self.project).partition("/")
        patterns = InstallPath(folder.strip("{}"), rest).regexes(COMMON_LAYOUT)
        for path in self.installed:
            names = path.on(COMMON_LAYOUT).split("/")[1 : len(patterns) + 1]
            if len(names) == len(patterns) and all(map(re.fullmatch, patterns, names)):
                yield path

    def _fold(self, key: str, paths: set[InstallPath]) -> list[str]:
        rules = {path: _family(path) for path in sorted(paths)}
        plain = [path for path, rule in rules.items() if not rule]
        others = [path for path in self.installed if path not in self.files[key]]
        for glob, members, _ in folds(plain, lambda _: others, complete=True):
            rules |= dict.fromkeys(members, glob)
        return sorted({str(rule or path) for path, rule in rules.items()})


class _Typelib(NamedTuple):
    key: str
    deb_name: str


def _typelibs(installed: Collection[InstallPath]) -> dict[InstallPath, _Typelib]:
    """Debian wants a package for each, named for its namespace and version."""
    found = {path: match for path in installed if (match := _TYPELIB.fullmatch(str(path)))}
    names = {path: _plain(match[1]) for path, match in found.items()}
    return {
        path: _Typelib("gir" if len(names) == 1 else f"gir-{name}", f"gir1.2-{name}")
        for path, name in names.items()
    }


def _zsh_links(files: Collection[InstallPath]) -> dict[str, str]:
    """Debian's zsh looks in vendor-completions, and not in /usr/share/zsh/site-functions."""
    found = filter(None, (_ZSH_COMPLETION.fullmatch(str(path)) for path in sorted(files)))
    return {f"{{datadir}}/zsh/vendor-completions/{one[1]}": one[0] for one in found}


def _plain(library: str) -> str:
    return re.sub("[^a-z0-9+.]", "-", library.lower())


def _family(path: InstallPath) -> InstallPath | None:
    """The glob that also holds for a library's next version, or for a new translation."""
    if library := _LIBRARY.fullmatch(str(path)):
        return InstallPath("libdir", f"{library[1]}.so.*" if library[2] else path.rest)
    if path.folder == "localedir":
        return InstallPath("localedir", f"*/LC_MESSAGES/{path.name}")
    return None


def _soversions(installed: Collection[InstallPath]) -> dict[str, str]:
    """Of libx.so.1 and libx.so.1.2.3, the shorter is the soname."""
    endings: dict[str, list[str]] = {}
    for library in filter(None, (_LIBRARY.fullmatch(str(path)) for path in installed)):
        endings.setdefault(library[1], []).extend(filter(None, [library[2]]))
    return {name: min(found, key=len, default="") for name, found in endings.items()}
