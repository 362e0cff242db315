"""The spec and its Smack manifest, for one target."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email.utils import format_datetime

from buildkit.facts.arches import ARCHES, Arch
from buildkit.facts.distros import release_number
from buildkit.facts.folders import FOLDERS
from buildkit.formats.rpm import scripts
from buildkit.model.conditions import ALWAYS, If, Target, When
from buildkit.model.paths import InstallPath, Layout
from buildkit.model.project import Dependency, Package, Project, Requirement, with_macros
from buildkit.render import escape
from buildkit.render.changelog import Entry
from buildkit.render.view import View

HELPER = "packaging/install-helper"
INSTALL_RECORD = "installed.tar"
_TAGS = {
    "pre_depends": "Requires(pre)",
    "depends": "Requires",
    "recommends": "Recommends",
    "provides": "Provides",
    "conflicts": "Conflicts",
    "replaces": "Obsoletes",
    "takes_files_from": "Conflicts",
}

_COPYRIGHT = "packaging/copyright"


def spec_path(project: Project) -> str:
    return f"packaging/{project.source_names['rpm']}.spec"


def bcond(feature: str) -> str:
    return feature.replace("-", "_")


def python_base(project: Project) -> InstallPath:
    """What holds python3.N. A module's pure and compiled parts must lie together."""
    packages = (package for package in project.packages.values() if package.has_python)
    is_pure = all(package.arch_independent for package in packages)
    return InstallPath("prefix", "lib") if is_pure else InstallPath("libdir")


class RpmView(View):
    closer = "%endif"
    filters = (bcond,)
    layout = Layout("%{_lib}", "usr/lib")

    def __init__(self, project: Project, target: Target, history: Sequence[Entry]) -> None:
        super().__init__(project, target, history)
        self.source_name = project.source_names["rpm"]
        self.main = next((p for p in self.packages if self.name(p) == self.source_name), None)
        self.all_noarch = all(package.arch_independent for package in self.packages)
        own = InstallPath("root", project.license_file).widened.rest
        self.license_files = [own] if own else []
        if project.bundled or not project.license_file:
            self.license_files.append(_COPYRIGHT)
        self.assumed_release = release_number(target.release)

    def files(self) -> Iterator[tuple[str, str, dict[str, object]]]:
        yield spec_path(self.project), "rpm/spec.j2", {}
        yield f"packaging/{self.source_name}.manifest", "rpm/manifest.j2", {}
        yield HELPER, "rpm/install-helper.j2", {}
        if _COPYRIGHT in self.license_files:
            yield _COPYRIGHT, "debian/copyright.j2", {"in_rpm": True}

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
        tools = (*self.project.build_tools("rpm"), Requirement("pkgconfig"))
        items: list[If[Dependency]] = [If({"rpm": (tool,)}) for tool in tools]
        return self._tags("BuildRequires", (*items, *self.project.build_deps), ALWAYS)

    def relations(self, package: Package) -> str:
        relations = dict(package.relations)
        relations["depends"] += relations["pre_depends"]  # which rpm forgets after the install
        # Obsoletes would erase a package that lives on.
        ours = {self.name(one) for one in self.packages}
        living = [
            i for i in relations["replaces"] if ours & {r.name for r in i.value.get("rpm", ())}
        ]
        relations["replaces"] = tuple(i for i in relations["replaces"] if i not in living)
        relations["takes_files_from"] += tuple(living)
        # From 4.19 on, rpm makes a file's owner a dependency.
        accounts = [f"user({user.name})" for user in package.users]
        accounts += [
            f"group({name})" for name in (*(u.name for u in package.users), *package.groups)
        ]
        relations["provides"] += tuple(If({"rpm": (Requirement(name),)}) for name in accounts)
        return "".join(
            self._tags(_TAGS[name], items, package.when) for name, items in relations.items()
        )

    def _tags(self, tag: str, items: tuple[If[Dependency], ...], outer: When) -> str:
        here = [If(i.value["rpm"], i.when) for i in self.here(items, outer) if "rpm" in i.value]
        return self.lines(dict.fromkeys(here), lambda choices: self._tag(f"{tag}:", choices))

    def _tag(self, tag: str, alternatives: tuple[Requirement, ...]) -> str:
        spelt = [self._clauses(requirement) for requirement in alternatives]
        first = "\n".join(f"{tag:<15} {clause}" for clause in spelt[0])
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
    def install_commands(self) -> list[If[str]]:
        commands = []
        if self.project.has_python:
            base = self.path(python_base(self.project))
            commands.append(If(f"{HELPER} move_python %{{buildroot}} {base}"))
        commands += [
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

    @property
    def closing_commands(self) -> list[If[str]]:
        """What %install reads off the finished build root."""
        commands = [
            If(self._attribute_command(package), package.when)
            for package in self.packages
            if package.modes or package.owners
        ]
        for package in filter(scripts.needs_users_early, self.packages):
            globs = " ".join(f"'{self.path(rule.value)}'" for rule in package.below("sysusers.d"))
            command = (
                f"{HELPER} users_script %{{buildroot}} {globs} > {self._users_script(package)}"
            )
            commands.append(If(command, package.when))
        if self.private_holders:
            commands.append(If("set --"))
            for package in self.private_holders:
                rules = [("!", item) for item in self.here(package.exclude, package.when)]
                rules += [("=", glob) for glob in self.required_globs(package)]
                for sign, glob in rules:
                    if glob.value.may_be_private_library:
                        word = f"'{self.name(package)}{sign}{self.path(glob.value)}'"
                        commands.append(If(f'set -- "$@" {word}', glob.when & package.when))
            pin = self._clauses(Requirement("", (), "own"))[0].removeprefix(" = ")
            script = f"{self.build_folder}/private.sed"
            commands.append(If(f'{HELPER} own_libraries %{{buildroot}} {pin} "$@" > {script}'))
        return commands

    @property
    def has_debug_packages(self) -> bool:
        """Headers, data and static libraries leave them empty."""
        globs = (glob for one in self.packages if not one.arch_independent for glob in one.globs)
        no_code = re.compile(r"\{(include|man|doc)dir\}.*|.*/(pkgconfig|cmake)/.*|.*\.a")
        return self.project.debug_packages and not all(no_code.fullmatch(str(g)) for g in globs)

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
            If(f"%exclude {self.path(item.value.as_packaged)}", item.when)
            for item in self.here(package.exclude, package.when)
        ]
        return self.lines(entries)

    def file_options(self, package: Package) -> str:
        """The lists that %install makes for %files."""
        lists = [self.optional_list(package)] if self.optional_globs(package) else []
        if package.modes or package.owners:
            lists.append(self._attribute_list(package))
        return "".join(f" -f {file}" for file in lists)

    def _attribute_list(self, package: Package) -> str:
        return f"{self.build_folder}/{package.key}.attributes"

    def _attribute_command(self, package: Package) -> str:
        """Only the build shows which of these are folders."""
        settings = (*package.modes, *package.owners)
        words = (f"{value.replace(':', ',')} '{self.path(path)}'" for path, value in settings)
        command = f"{HELPER} attributes %{{buildroot}} {' '.join(words)}"
        return f"{command} > {self._attribute_list(package)}"

    def _entry(self, glob: InstallPath, package: Package) -> str:
        entry = self.path(glob.as_packaged)
        if glob.folder == "sysconfdir" or glob in package.conffiles:
            return f"%config(noreplace) {entry}"
        return entry

    # Scriptlets

    def scriptlets(self, package: Package) -> Iterator[tuple[str, str]]:
        """Each one's first line, and its text."""
        for name, text in scripts.scriptlets(package, self.path).items():
            title = f"%{name}{self.selector(package)}"
            if text == scripts.LDCONFIG:
                yield f"{title} -p {text}", ""
            elif name == "pretrans":
                yield f"{title} -p <lua>", text
            elif name == "pre" and scripts.needs_users_early(package):
                yield f"{title} -f {self._users_script(package)}", text
            else:
                yield title, text

    def _users_script(self, package: Package) -> str:
        return f"{self.build_folder}/{package.key}.users"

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
