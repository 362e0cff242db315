"""A project with everything filled in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from buildkit.facts.distros import Format
from buildkit.facts.tools import COMPANIONS
from buildkit.model.conditions import Bound, If, Target, Variant, When, holding
from buildkit.model.licenses import Bundled
from buildkit.model.paths import FileRule, InstallPath
from buildkit.model.pins import Pin
from buildkit.model.versions import Version

OptionValue = bool | int | str | tuple[str, ...]
OptionType = Literal["boolean", "string", "integer", "combo", "array", "feature"]
Role = Literal["runtime", "dev", "tools", "static", "plugin", "data", "doc", "python", "meta"]
MultiArch = Literal["same", "foreign", "allowed", "no"]
FEATURE_STATES = ("enabled", "disabled", "auto")
DEFAULT_BUILD_SYSTEM = "meson"
TEST_RUNNER = "packaging/run-tests"
PATCHES = "debian/patches"
SERIES = f"{PATCHES}/series"
APPLIED = ".pc/applied-patches"  # quilt's list, by which the spec too knows what is left
RELATIONS = (
    *("pre_depends", "depends", "recommends", "provides", "conflicts", "replaces"),
    "takes_files_from",
)


def frozen(value: OptionValue | list[str]) -> OptionValue:
    return tuple(value) if isinstance(value, list) else value


class Option(NamedTuple):
    name: str
    type: OptionType
    default: OptionValue
    description: str = ""
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    maximum: int | None = None
    yields: bool = False


class Switch(NamedTuple):
    """A variable or rpm macro by which builders choose a profile or a feature."""

    variable: str
    value: str  # the one that chooses it

    @property
    def is_flag(self) -> bool:
        """Then its only other value is 0."""
        return self.value == "1"


class Profile(NamedTuple):
    name: str
    switch: Switch | None = None
    cflags: tuple[str, ...] = ()
    ldflags: tuple[str, ...] = ()
    sanitizers: tuple[str, ...] = ()
    coverage: bool = False


class Feature(NamedTuple):
    name: str
    default: bool
    description: str
    switch: Switch | None


class Requirement(NamedTuple):
    name: str
    bounds: tuple[Bound, ...] = ()
    sibling: str = ""  # the key of one of our own packages, to which this is pinned


# For each format that has the dependency, its alternatives.
Dependency = Mapping[Format, tuple[Requirement, ...]]


class User(NamedTuple):
    name: str
    home: str
    groups: tuple[str, ...]


PathSettings = tuple[tuple[InstallPath, str], ...]  # the last one that matches wins
PathPairs = tuple[tuple[InstallPath, InstallPath], ...]


class Past(NamedTuple):
    """What earlier versions had, and a package manager cannot put right by itself."""

    removed_conffiles: tuple[InstallPath, ...]
    moved_conffiles: PathPairs
    folders: PathPairs  # each with what it points to now
    links: PathPairs  # each with what it pointed to


class Package(NamedTuple):
    key: str
    role: Role | None
    names: Mapping[Format, str]
    summary: str
    description: str
    section: str
    when: When
    arch_independent: bool
    soversion: str
    relations: Mapping[str, tuple[If[Dependency], ...]]
    files: tuple[If[FileRule], ...]
    exclude: tuple[If[InstallPath], ...]
    conffiles: tuple[InstallPath, ...]
    modes: PathSettings
    owners: PathSettings
    users: tuple[User, ...]
    groups: tuple[str, ...]
    past: Past
    multi_arch: MultiArch | None
    links: PathPairs  # the link, then what it points to
    unit_files: tuple[str, ...]  # project files that the packaging installs
    scripts: Mapping[str, str]

    @property
    def globs(self) -> list[InstallPath]:
        return [glob for rule in self.files for glob in rule.value]

    def below(self, folder: str) -> list[If[InstallPath]]:
        """The rules that take files from this folder in /usr/lib."""
        return [
            If(glob, rule.when, rule.origin)
            for rule in self.files
            for glob in rule.value
            if glob.folder in ("prefix", "root") and glob.rest.startswith(f"lib/{folder}/")
        ]

    @property
    def has_python(self) -> bool:
        return any(glob.folder == "pythondir" for glob in self.globs)

    @property
    def may_have_private_libraries(self) -> bool:
        return not self.arch_independent and any(one.may_be_private_library for one in self.globs)

    @property
    def units(self) -> list[str]:
        """The systemd units to enable, whoever installs them."""
        installed = [
            path.rest
            for rule in self.files
            for path in rule.value
            if path.folder == "unitdir" and not path.is_glob
        ]
        return installed + [file.rpartition("/")[2] for file in self.unit_files]

    @property
    def added_paths(self) -> list[InstallPath]:
        """What the packaging installs, and not the build."""
        units = (InstallPath("unitdir", file.rpartition("/")[2]) for file in self.unit_files)
        return [*(link for link, _ in self.links), *units]

    @property
    def libraries(self) -> list[str]:
        """The globs that can bring a library for the loader to find."""
        paths = (path for rule in self.files for path in rule.value if path.folder == "libdir")
        names = [path.rest for path in paths if "/" not in path.rest]
        shared = [name for name in names if ".so" in name or name.endswith("*")]
        return [] if self.role in ("dev", "static") else shared


class Skip(NamedTuple):
    kind: Literal["test", "case", "list"]
    pattern: str  # a glob, or the path of a list of cases
    reason: str

    @property
    def argument(self) -> str:
        return f"--skip-{self.kind}={self.pattern}"


class TestCommand(NamedTuple):
    name: str
    run: str
    folder: str
    env: Mapping[str, str]
    timeout: int
    shell: str


class Tests(NamedTuple):
    enabled: bool
    env: Mapping[str, str]
    timeout_multiplier: float
    arguments: tuple[str, ...]  # more for the build system's test command
    skips: tuple[If[Skip], ...]
    commands: tuple[If[TestCommand], ...]
    build_links: tuple[str, ...]

    @property
    def need_runner(self) -> bool:
        """Whether the build system's own test command is too little."""
        return self.enabled and bool(self.env or self.skips or self.commands or self.build_links)

    @property
    def runner_arguments(self) -> list[If[str]]:
        return [If(skip.value.argument, skip.when) for skip in self.skips] + [
            If(f"--command={command.value.name}", command.when) for command in self.commands
        ]


class ExtraSource(NamedTuple):
    path: str
    unpack_to: str
    copy_to: str


class Workflow(NamedTuple):
    install: str
    runs_on: str


class Acceptance(NamedTuple):
    code: str  # a glob, as is `place`
    place: str
    reason: str


class Releasing(NamedTuple):
    folder: str
    key: str
    tag_prefix: str
    ppa: str
    url: str
    earlier_keys: tuple[str, ...]


class Project(NamedTuple):
    name: str
    source_names: Mapping[Format, str]
    version: Version
    summary: str
    description: str
    license: str
    license_file: str
    license_text: str
    copyright: str
    bundled: tuple[Bundled, ...]
    homepage: str
    maintainer: str
    source: str
    version_file: str
    section: str
    debug_packages: bool
    cpus: Mapping[str, str]  # by architecture
    symbols_files: tuple[str, ...]  # those in debian/ that belong to a package
    templates: str
    extended: tuple[str, ...]  # the names of the templates in that folder
    unmanaged: tuple[str, ...]
    pass_env: tuple[str, ...]  # globs over the names of variables
    build_system: str
    build_system_version: tuple[Bound, ...]
    owns_options: bool  # whether the options file is rendered
    options: Mapping[str, Option]
    settings: Mapping[str, tuple[If[OptionValue], ...]]  # the last one that holds wins
    macros: Mapping[str, str]  # of an rpm distro, with their values elsewhere
    macro_paths: Mapping[str, tuple[str, str]]  # for each path below one: its name, and the rest
    moved_folders: Mapping[str, InstallPath]
    profiles: Mapping[str, Profile]
    features: Mapping[str, Feature]
    targets: Mapping[str, Target]
    build_deps: tuple[If[Dependency], ...]
    dev_deps: tuple[str, ...]
    packages: Mapping[str, Package]
    not_installed: tuple[If[InstallPath], ...]
    extra_sources: tuple[If[ExtraSource], ...]
    pins: tuple[If[Pin], ...]
    patches: tuple[str, ...]  # in their order, by their paths below debian/patches
    tests: Tests
    workflow: Workflow | None
    consumer: str
    accepted: tuple[Acceptance, ...]
    releasing: Releasing
    origins: Mapping[str, str]  # for each key that the config left out, where its value came from

    def options_for(self, variant: Variant) -> dict[str, If[OptionValue]]:
        """What the build system is given for `variant`."""
        applying = {name: holding(layers, variant) for name, layers in self.settings.items()}
        last = {name: layers[-1] for name, layers in applying.items() if layers}
        return {n: replace(one, value=self._expanded(one.value)) for n, one in last.items()}

    def _expanded(self, value: OptionValue) -> OptionValue:
        if isinstance(value, tuple):
            return tuple(with_macros(item, self.macros) for item in value)
        return with_macros(value, self.macros) if isinstance(value, str) else value

    @property
    def switches(self) -> list[Switch]:
        choices: list[Profile | Feature] = [*self.profiles.values(), *self.features.values()]
        return [choice.switch for choice in choices if choice.switch]

    @property
    def standard_folders(self) -> dict[str, InstallPath]:
        """Those that a build system is told of, where no distro's tool does that."""
        names = ("prefix", "libdir", "libexecdir", "sysconfdir", "localstatedir")
        return {name: InstallPath(name) for name in names} | dict(self.moved_folders)

    @property
    def all_pins(self) -> list[Pin]:
        return [item.value for item in self.pins]

    def build_tools(self, format: Format) -> list[Requirement]:
        """The build system, and what it needs beside it."""
        others = (Requirement(names[format]) for names in COMPANIONS.get(self.build_system, ()))
        return [Requirement(self.build_system, self.build_system_version), *others]

    def packages_for(self, variant: Variant) -> list[Package]:
        return [package for package in self.packages.values() if package.when.holds(variant)]

    @property
    def has_python(self) -> bool:
        left_out = any(item.value.folder == "pythondir" for item in self.not_installed)
        return left_out or any(package.has_python for package in self.packages.values())

    @property
    def named_files(self) -> list[str]:
        """The project's files that the config names, and that the rendered files need."""
        units = (file for package in self.packages.values() for file in package.unit_files)
        lists = (skip.value.pattern for skip in self.tests.skips if skip.value.kind == "list")
        patches = (
            [SERIES, APPLIED, *(f"{PATCHES}/{n}" for n in self.patches)] if self.patches else []
        )
        return [
            *patches,
            *self.unmanaged,
            *self.symbols_files,
            *filter(None, [self.license_file]),
            *units,
            *lists,
        ]

    @property
    def unpacking_commands(self) -> list[If[str]]:
        """Shell commands that put the extra sources in place."""
        commands = []
        for item in self.extra_sources:
            path, unpack_to, copy_to = item.value
            if folder := unpack_to or copy_to:
                action = f"tar -xf {path} -C" if unpack_to else f"cp -pR {path}"
                commands.append(If(f"mkdir -p {folder} && {action} {folder}", item.when))
        return commands

    def first_target(self, format: str) -> Target | None:
        """The target whose files are committed."""
        return next((target for target in self.targets.values() if target.format == format), None)


def with_macros(text: str, values: Mapping[str, str]) -> str:
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", value)
    return text
