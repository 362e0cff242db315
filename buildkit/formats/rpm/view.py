"""The spec and its Smack manifest, for one target."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email.utils import format_datetime

from buildkit.facts.arches import ARCHES, Arch
from buildkit.facts.distros import release_number
from buildkit.facts.folders import FOLDERS
from buildkit.model.conditions import ALWAYS, If, Target, When
from buildkit.model.paths import InstallPath
from buildkit.model.project import Dependency, Package, Project, Requirement, with_macros
from buildkit.render import escape
from buildkit.render.changelog import Entry
from buildkit.render.view import View

_TAGS = {
    "depends": "Requires",
    "recommends": "Recommends",
    "provides": "Provides",
    "conflicts": "Conflicts",
    "replaces": "Obsoletes",
}


def spec_path(project: Project) -> str:
    return f"packaging/{project.source_names['rpm']}.spec"


def bcond(feature: str) -> str:
    return feature.replace("-", "_")


def as_packaged(path: InstallPath) -> InstallPath:
    """rpm compresses manual and info pages before it reads %files."""
    if path.folder in ("mandir", "infodir") and not path.rest.endswith("*"):
        return InstallPath(path.folder, f"{path.rest}*")
    return path


class RpmView(View):
    closer = "%endif"
    filters = (bcond,)

    def __init__(self, project: Project, target: Target, history: Sequence[Entry]) -> None:
        super().__init__(project, target, history)
        self.source_name = project.source_names["rpm"]
        self.main = next((p for p in self.packages if self.name(p) == self.source_name), None)
        self.all_noarch = all(package.arch_independent for package in self.packages)
        self.license_file = project.license_file or "packaging/copyright"
        self.assumed_release = release_number(target.release)

    def files(self) -> Iterator[tuple[str, str, dict[str, object]]]:
        yield spec_path(self.project), "rpm/spec.j2", {}
        yield f"packaging/{self.source_name}.manifest", "rpm/manifest.j2", {}
        if not self.project.license_file:
            yield self.license_file, "debian/copyright.j2", {}

    def word(self, text: str) -> str:
        return escape.spec(escape.shell(text))

    def option(self, argument: str) -> str:
        macros = {name: f"%{{{name}}}" for name in self.project.macros}
        return with_macros(self.word(argument), macros)

    def openers(self, when: When) -> list[str]:
        arches = " ".join(ARCHES[name].ifarch for name in when.arches or ())
        lines = [f"%ifarch {arches}"] if arches else []
        if test := self._test(replace(when, arches=None, either=())):
            lines.append(f"%if {test}")
        for group in when.either:
            cases = (f"({test})" if "&&" in test else test for test in map(self._test, group))
            lines.append(f"%if {' || '.join(cases)}")
        return lines

    def _test(self, when: When) -> str:
        tests = [
            f"%{{{'with' if on else 'without'} {bcond(name)}}}" for name, on in when.features
        ] + [
            f"%{{tizen_release}} {'==' if operator == '=' else operator} {release_number(release)}"
            for operator, release in when.releases
        ]
        if when.arches:
            tests.append("0" + "".join(f"%{{?on_{name}}}" for name in when.arches))
        if when.profiles:
            either = " || ".join(f'"%{{build_profile}}" == "{name}"' for name in when.profiles)
            tests.append(f"({either})" if tests and len(when.profiles) > 1 else either)
        return " && ".join(tests)

    def arches_tested_in(self, body: str) -> list[Arch]:
        return [arch for name, arch in ARCHES.items() if f"%{{?on_{name}}}" in body]

    def selector(self, package: Package) -> str:
        """What follows %package, %files and the other sections."""
        name, prefix = self.name(package), f"{self.source_name}-"
        if package is self.main:
            return ""
        return f" {name.removeprefix(prefix)}" if name.startswith(prefix) else f" -n {name}"

    # Dependencies

    def build_requires(self) -> str:
        system = Requirement(self.system.name, self.project.build_system_version)
        tools = (system, Requirement("pkgconfig"))
        items: list[If[Dependency]] = [If({"rpm": (tool,)}) for tool in tools]
        return self._tags("BuildRequires", (*items, *self.project.build_deps), ALWAYS)

    def relations(self, package: Package) -> str:
        return "".join(
            self._tags(_TAGS[relation], items, package.when)
            for relation, items in package.relations.items()
        )

    def _tags(self, tag: str, items: tuple[If[Dependency], ...], outer: When) -> str:
        here = [If(i.value["rpm"], i.when) for i in self.here(items, outer) if "rpm" in i.value]
        return self.lines(dict.fromkeys(here), lambda choices: self._tag(f"{tag}:", choices))

    def _tag(self, tag: str, alternatives: tuple[Requirement, ...]) -> str:
        spelt = [self._clauses(requirement) for requirement in alternatives]
        first = "\n".join(f"{tag:<16}{clause}" for clause in spelt[0])
        if len(spelt) == 1:
            return first
        either = " or ".join(f"({' with '.join(c)})" if len(c) > 1 else c[0] for c in spelt)
        # Tizen's tools take no rich dependencies, so there the first alternative is required.
        return f"%if 0%{{?tizen_version_major}}\n{first}\n%else\n{tag:<16}({either})\n%endif"

    def _clauses(self, requirement: Requirement) -> list[str]:
        name, bounds, sibling = requirement
        if sibling:
            epoch = "%{epoch}:" if self.project.version.epoch else ""
            return [f"{name} = {epoch}%{{version}}-%{{release}}"]
        return [f"{name} {operator} {version}" for operator, version in bounds] or [name]

    # Files

    def path(self, path: InstallPath) -> str:
        start = FOLDERS[path.folder].macro
        if below := self.project.macro_paths.get(str(path)):
            start, path = f"%{{{below[0]}}}", InstallPath("root", below[1])
        return f"{start}/{path.widened.rest}".rstrip("/")

    def _own_folders(self, path: InstallPath) -> Iterator[tuple[InstallPath, str]]:
        """Those that hold a path and are not the distro's, each as the spec spells it."""
        below = self.project.macro_paths.get(str(path))
        for height, folder in reversed(list(enumerate(reversed(path.parents), 1))):
            if not folder.is_system_folder and (not below or height <= below[1].count("/")):
                yield folder, self.path(path).rsplit("/", height)[0]

    @property
    def folder_arguments(self) -> list[str]:
        names = ("prefix", "libdir", "libexecdir", "sysconfdir", "localstatedir")
        folders = {name: InstallPath(name) for name in names} | dict(self.project.moved_folders)
        return [f"--{name}={self.path(path)}" for name, path in folders.items()]

    @property
    def install_commands(self) -> list[If[str]]:
        commands = [
            If(f"rm -rf %{{buildroot}}{self.path(item.value)}", item.when)
            for item in self.here(self.project.not_installed)
        ]
        for package in self.packages:
            for link, to in package.links:
                place = f"%{{buildroot}}{self.path(link)}"
                command = f"mkdir -p {place.rpartition('/')[0]}\nln -s {self.path(to)} {place}"
                commands.append(If(command, package.when))
            for file in package.unit_files:
                place = self.path(InstallPath("unitdir", file.rpartition("/")[2]))
                commands.append(
                    If(f"install -D -m 0644 {file} %{{buildroot}}{place}", package.when)
                )
        return commands

    def optional_list(self, package: Package) -> str:
        """The file in which %install notes which of the package's optional globs match."""
        return f"{self.build_folder}/{package.key}.files"

    def file_list(self, package: Package) -> str:
        globs = self.required_globs(package) + [If(path) for path in package.added_paths]
        listed = {glob.value for glob in globs}
        folders = dict.fromkeys(
            If(f"%dir {spelt}", glob.when)
            for glob in globs
            for folder, spelt in self._own_folders(glob.value)
            if folder not in listed
        )
        entries = [f for f in folders if f.when.always or If(f.value) not in folders]
        entries += [If(self._entry(glob.value, package), glob.when) for glob in globs]
        entries += [If(self._entry(c, package)) for c in package.conffiles if c not in listed]
        entries += [
            If(f"%exclude {self.path(as_packaged(item.value))}", item.when)
            for item in self.here(package.exclude, package.when)
        ]
        return self.lines(entries)

    def _entry(self, glob: InstallPath, package: Package) -> str:
        entry = self.path(as_packaged(glob))
        if glob.folder == "sysconfdir" or glob in package.conffiles:
            return f"%config(noreplace) {entry}"
        return entry

    # Scriptlets

    def scriptlets(self, package: Package) -> dict[str, str]:
        """$1 counts the versions that will be installed: 0 is a removal, 2 an upgrade."""

        def own(name: str, test: str = "") -> list[str]:
            if name not in package.scripts:
                return []
            body = f"(\nset -e\n{escape.spec(escape.script(package.scripts[name]))}\n)"
            return [f"if {test}; then {body} fi" if test else body]

        def systemctl(test: str, verb: str) -> list[str]:
            command = f"systemctl {verb} {' '.join(package.units)} >/dev/null 2>&1 || :"
            return [f"if {test}; then\n    {command}\nfi"] if package.units else []

        ldconfig = ["/sbin/ldconfig"] if package.libraries else []
        first, removal, upgrade = '[ "$1" -eq 1 ]', '[ "$1" -eq 0 ]', '[ "$1" -ge 1 ]'
        reload = ["systemctl daemon-reload >/dev/null 2>&1 || :"] if package.units else []
        sections = {
            "pre": own("pre-install"),
            "post": ldconfig + systemctl(first, "enable") + own("post-install"),
            "preun": systemctl(removal, "disable --now") + own("pre-remove", removal),
            "postun": ldconfig
            + reload
            + systemctl(upgrade, "try-restart")
            + own("post-remove", removal),
        }
        return {name: "\n".join(parts) for name, parts in sections.items() if parts}

    def changelog(self) -> Iterator[str]:
        newest = self.history[0].date.date()
        for entry in self.history:
            # rpm refuses entries out of order, which dpkg allows.
            newest = min(newest, entry.date.date())
            date = entry.date.replace(newest.year, newest.month, newest.day)
            weekday, day, month, year = format_datetime(date).replace(",", "").split()[:4]
            author = escape.spec(entry.author.replace('"', ""))
            changes = "\n".join(map(_change, entry.changes)) or "- No changes recorded."
            yield (
                f"* {weekday} {month} {day} {year} {author} - {escape.spec(entry.version)}\n"
                f"{escape.spec_block(changes)}"
            )


def _change(line: str) -> str:
    """Debian's bullets become rpm's. A star in the first column would start a new entry."""
    return re.sub(r"^\*", "-", re.sub(r"^(  |\t)", "", line))
