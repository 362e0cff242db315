"""debian/, for one target."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from buildkit.facts.arches import ARCHES
from buildkit.formats.deb import scripts
from buildkit.formats.deb.copyright import files_pattern, license_field
from buildkit.model.conditions import ALWAYS, RELEASE, If, Target, When
from buildkit.model.paths import InstallPath, Layout
from buildkit.model.project import Dependency, Package, Project, Requirement
from buildkit.render import escape
from buildkit.render.changelog import Entry
from buildkit.render.view import View
from buildkit.roots.apt import clauses, debhelper_compat, tool_dependencies

HELPER = "debian/install-helper"
# What lies here is of use to one architecture only.
_FOR_ONE_ARCHITECTURE = {"libdir", "includedir", "pythondir"}


def build_profile(project: Project, switch: str) -> str:
    """Debian's name for a profile or a feature's switch."""
    return f"pkg.{project.name}.{switch.replace('_', '-')}"


def _arch_list(names: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(ARCHES[name].deb for name in names))


class DebianView(View):
    closer = "endif"
    filters = (
        license_field,
        files_pattern,
    )

    def __init__(self, project: Project, target: Target, history: Sequence[Entry]) -> None:
        super().__init__(project, target, history)
        self.compat = debhelper_compat(target)
        # debhelper substitutes variables in its config files from compat 13 on.
        multiarch = "${DEB_HOST_MULTIARCH}" if self.compat >= 13 else "*-linux-gnu*"
        self._config_layout = Layout.debian(target, multiarch)
        self._shell_layout = Layout.debian(target, "*-linux-gnu*")
        self.rules_layout = Layout.debian(target, "$(DEB_HOST_MULTIARCH)")

    def files(self) -> Iterator[tuple[str, str, dict[str, object]]]:
        for name in ("control", "rules", "install-helper", "copyright", "source/format"):
            yield f"debian/{name}", f"debian/{posixpath.basename(name)}.j2", {}
        lists = {
            "not-installed": [self.glob(p.value) for p in self.here(self.project.not_installed)]
        }
        for package in self.packages:
            name = self.name(package)
            lines = self._install_lines(package)
            if optional := [self.glob(path) for path in self.optional_globs(package)]:
                values: dict[str, object] = {"lines": lines, "optional": optional}
                yield f"debian/{name}.install", "debian/install.j2", values
            else:
                lists[f"{name}.install"] = lines
            if self.compat >= 13:
                lists[f"{name}.links"] = self._links(package, self._config_layout)
            # dh_makeshlibs sets this trigger only for a library whose name has a version.
            bare = all(glob.endswith(".so") for glob in package.libraries) and not package.soversion
            if package.libraries and bare:
                lists[f"{name}.triggers"] = ["activate-noawait ldconfig"]
            for script, steps in scripts.steps(package, name, self._shell_layout).items():
                key, test = scripts.SCRIPTS[script]
                if (text := package.scripts.get(key, "")) or steps:
                    values = {"steps": steps, "text": text, "test": test}
                    yield f"debian/{name}.{script}", "debian/script.j2", values
            lists[f"{name}.maintscript"] = scripts.maintscript(package, self._config_layout)
            outside_etc = [path for path in package.conffiles if path.folder != "sysconfdir"]
            if lines := [path.on(self._config_layout) for path in outside_etc]:
                yield f"debian/{name}.conffiles", "debian/conffiles.j2", {"lines": lines}
        for name, lines in lists.items():
            if lines:
                yield f"debian/{name}", "debian/list.j2", {"lines": lines}

    # debian/control

    def switch(self, name: str) -> str:
        return build_profile(self.project, name)

    def architecture(self, package: Package) -> str:
        if package.arch_independent:
            return "all"
        cases = package.when.cases
        if any(case.arches is None for case in cases):
            return "any"
        return _arch_list(name for case in cases for name in case.arches or ())

    def depends_on_both(self, package: Package) -> bool:
        """Whether it is built on other architectures under other build profiles.

        debian/control then allows too much, and debian/rules must leave the package out.
        """
        cases = package.when.cases
        return len({c.arches for c in cases}) > 1 and len({*map(self.restriction, cases)}) > 1

    def multi_arch(self, package: Package) -> str:
        if package.multi_arch:
            return "" if package.multi_arch == "no" else package.multi_arch
        folders = {path.folder for path in [*package.globs, *package.added_paths]}
        if folders == {"libdir"} or self.may_share_generated_files(package):
            return "same"
        if package.role in ("data", "doc") and package.arch_independent:
            # It must not pass another package's libraries on to the wrong architecture.
            needs = [*package.relations["pre_depends"], *package.relations["depends"]]
            choices = [one for item in needs for one in item.value.get("deb", ())]
            siblings = self.project.packages
            is_neutral = all(c.sibling and siblings[c.sibling].arch_independent for c in choices)
            return "foreign" if is_neutral and not package.has_python else ""
        has_libraries = any(".so" in glob.name for glob in package.globs)
        is_neutral = not (has_libraries or folders & _FOR_ONE_ARCHITECTURE)
        return "foreign" if package.role == "tools" and is_neutral else ""

    def may_share_generated_files(self, package: Package) -> bool:
        """Then only the build shows whether `Multi-Arch: same` is true."""
        folders = {path.folder for path in [*package.globs, *package.added_paths]}
        return (
            package.role in ("dev", "static")
            and not (package.multi_arch or package.arch_independent)
            and folders != {"libdir"}
            and folders <= {"libdir", "includedir", "datadir", "mandir", "docdir"}
        )

    def restriction(self, when: When) -> str:
        """A build-profile formula: one of the bracketed groups must hold."""
        if when.either:
            formulas = dict.fromkeys(map(self.restriction, when.cases))
            return "" if "" in formulas else " ".join(formulas)
        features = []
        for name, on in when.features:
            default = self.project.features[name].default
            switch = self.switch(f"no{name}" if default else name)
            features.append(f"!{switch}" if on == default else switch)
        groups: list[list[str]] = [[]]
        if when.profiles and RELEASE in when.profiles:
            groups = [
                [f"!{self.switch(p)}" for p in self.project.profiles if p not in when.profiles]
            ]
        elif when.profiles:
            groups = [[self.switch(profile)] for profile in when.profiles]
        return " ".join(f"<{' '.join(group + features)}>" for group in groups if group + features)

    def build_depends(self) -> list[str]:
        own = self._relation(self.project.build_deps, None)
        return list(dict.fromkeys(tool_dependencies(self.project, self.target) + own))

    def relations(self, package: Package) -> dict[str, list[str]]:
        fields = {
            relation.replace("_", "-").title(): self._relation(items, package)
            for relation, items in package.relations.items()
        }
        computed = [] if package.arch_independent else ["${shlibs:Depends}"]
        if self.private_holders and computed:
            computed.append("${shlibs:Siblings}")
        if package.has_python:
            computed.append("${python3:Depends}")
        fields["Replaces"] += fields.pop("Takes-Files-From")
        if self.name(package).startswith("gir1.") and "dh-sequence-gir" in self.build_depends():
            computed.append("${gir:Depends}")
        fields["Depends"] += ["${misc:Depends}", *computed]
        # Replaces alone only lets files move; the old package must also give way.
        fields["Breaks"] = [clause for clause in fields["Replaces"] if "(" in clause]
        fields["Conflicts"] += [clause for clause in fields["Replaces"] if "(" not in clause]
        return {name: list(dict.fromkeys(items)) for name, items in fields.items() if items}

    @cached_property
    def own_version_pins(self) -> bool:
        return any("sibling:" in str(self.relations(package)) for package in self.packages)

    def _relation(self, items: tuple[If[Dependency], ...], owner: Package | None) -> list[str]:
        found = []
        for item in self.here(items, owner.when if owner else ALWAYS):
            alternatives = tuple(self._pinned(one, owner) for one in item.value.get("deb", ()))
            for case in item.when.cases if alternatives else ():
                suffix = f" [{_arch_list(case.arches)}]" if case.arches else ""
                found += clauses(alternatives, suffix + f" {self.restriction(case)}".rstrip())
        return found

    def _pinned(self, requirement: Requirement, owner: Package | None) -> Requirement:
        if not requirement.sibling or not owner:
            return requirement
        # ${binary:Version} is wrong across this line after a rebuild for one architecture, and
        # ${source:Version} lacks the profile, so debian/rules supplies a variable.
        crosses = (
            owner.arch_independent != self.project.packages[requirement.sibling].arch_independent
        )
        variable = "${sibling:Version}" if crosses else "${binary:Version}"
        return Requirement(f"{requirement.name} (= {variable})")

    # debhelper's config files

    def glob(self, path: InstallPath) -> str:
        return path.widened.on(self._config_layout)[1:]

    def _install_lines(self, package: Package) -> list[str]:
        globs = [self.glob(glob.value) for glob in self.required_globs(package) if glob.when.always]
        units = self.glob(InstallPath("unitdir"))
        return globs + [f"{file} {units}" for file in package.unit_files]

    def _links(self, package: Package, layout: Layout) -> list[str]:
        return [f"{to.on(layout)[1:]} {link.on(layout)[1:]}" for link, to in package.links]

    # debian/rules

    def word(self, text: str) -> str:
        return escape.make(escape.shell(text))

    def openers(self, when: When) -> list[str]:
        lines = [f"if{'neq' if found else 'eq'} (,{test})" for test, found in self._tests(when)]
        for group in when.either:
            cases = (
                ",".join(test if found else f"$(if {test},,1)" for test, found in self._tests(case))
                for case in group
            )
            lines.append(f"ifneq (,$(or {','.join(f'$(and {case})' for case in cases)}))")
        return lines

    def _tests(self, when: When) -> Iterator[tuple[str, bool]]:
        """Each with whether it must find something."""
        if when.arches:
            yield f"$(filter {_arch_list(when.arches)},$(DEB_HOST_ARCH))", True
        if when.profiles:
            yield f"$(filter {' '.join(when.profiles).replace('_', '-')},$(PROFILE))", True
        for name, on in when.features:
            default = self.project.features[name].default
            switch = (f"no{name}" if default else name).replace("_", "-")
            yield f"$(filter {switch},$(SWITCHES))", on != default

    @property
    def needs_hash(self) -> bool:
        tests = self.project.tests
        words = [item.value for items in self.options.fragments.values() for item in items]
        words += [word for row in self.options.rows.values() for word in row]
        words += [item.value for item in tests.runner_arguments]
        return any("#" in word for word in (*words, *tests.arguments, self.project.source))

    def names(self, test: Callable[[Package], bool]) -> str:
        return " ".join(self.name(package) for package in self.packages if test(package))

    @property
    def mode_commands(self) -> list[If[str]]:
        """A package that dh leaves alone has no folder, and a page may have been compressed."""
        return [
            If(
                f"test ! -d debian/{self.name(package)} || find "
                f"debian/{self.name(package)}{path.as_packaged.widened.on(self.rules_layout)} "
                f"-maxdepth 0 ! -type l -exec chmod {mode.zfill(5)} {{}} +",
                package.when,
            )
            for package in self.packages
            for path, mode in package.modes
        ]

    @property
    def control_commands(self) -> list[str]:
        """What follows dh_gencontrol."""
        names = self.names(self.may_share_generated_files)
        return [f"{HELPER} check_multiarch {self.build_folder} {names}"] if names else []

    @property
    def python_packages(self) -> str:
        return self.names(lambda package: package.has_python)

    @property
    def install_commands(self) -> list[If[str]]:
        """What debhelper's config files cannot say: conditions and exceptions."""
        commands = []
        for package in self.packages:
            name = self.name(package)
            for rule in self.required_globs(package):
                if not rule.when.always:
                    glob = rule.value.widened.on(self.rules_layout)[1:]
                    commands.append(If(f"dh_install -p{name} '{glob}'", rule.when & package.when))
            for item in self.here(package.exclude, package.when):
                glob = item.value.widened.on(self.rules_layout)
                commands.append(If(f"rm -rf debian/{name}{glob}", item.when & package.when))
            if self.compat < 13:
                links = self._links(package, self.rules_layout)
                commands += [If(f"dh_link -p{name} {link}", package.when) for link in links]
        return commands
