"""What buildkit asks of a build system. A `build` is a build folder, by its path on the host."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.consumer import Way
from buildkit.buildsystems.ninja import Ninja
from buildkit.buildsystems.test_output import TestRun
from buildkit.buildsystems.test_record import TestReport, read_record, report_of
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Variant
from buildkit.model.manifest import Configuration
from buildkit.model.paths import Layout
from buildkit.model.pins import Handover, Pin
from buildkit.model.project import Option, OptionValue, Profile, Project
from buildkit.model.versions import Version
from buildkit.roots.host import Root, host_arch
from buildkit.roots.shell import Environment, Shell
from buildkit.system.inputs import Inputs

_EMULATION_SLOWDOWN = 10  # how much longer a test may take under qemu


class Setup(NamedTuple):
    """How `build` and `test` configure. The paths are those inside the root."""

    top: Path  # the project's folder
    source: Path
    build: Path
    cross_file: Path | None
    defines: Sequence[str]  # -D on the command line


class Attempt(NamedTuple):
    """One run of configuring, which may have failed. The paths are the host's."""

    root: Root
    env: Environment
    top: Path
    source: str  # from `top`
    build: Path
    record: Path  # what the watching arguments wrote
    log: str


class BuildSystem(ABC):
    name: str  # also that of its program and of its table in the config
    build_file: str
    private_files: re.Pattern[str]  # in a build folder: its logs, locks and records
    compile_rules: re.Pattern[str]  # ninja rules whose compiler lists all that it read
    link_rules: re.Pattern[str]  # those that read only what the build made, or their command names
    plain_link = re.compile("")  # the command of such a rule, if it runs nothing of the project's
    missing_dependency: str  # finds its name in a log
    errors: Sequence[tuple[str, str]]  # patterns and messages; the first is for a build file's
    other_verbs: Sequence[str]  # the first arguments with which its program does not configure
    test_logs: str  # in a build folder
    always_needs_runner = False
    development_files: Sequence[str] = ()  # globs that its projects add to a dev package

    # The config

    @abstractmethod
    def options_files(self, source: str) -> Sequence[str]:
        """Where a project declares its options. Each hides the next, and the last is rendered."""

    @abstractmethod
    def declared_options(self, inputs: Inputs, source: str) -> dict[str, Option]: ...

    @abstractmethod
    def is_own_option(self, name: str) -> bool:
        """Whether the build system itself has an option of this name."""

    @abstractmethod
    def check_undeclared(self, name: str, declared: Collection[str], key: str) -> None:
        """Raises a ConfigError unless the config may set this option, which the project lacks."""

    @abstractmethod
    def instrumentation(self, profile: Profile) -> Mapping[str, OptionValue]:
        """The options that bring the profile's sanitizers and coverage."""

    def instrumentation_flags(self, profile: Profile) -> list[str]:
        """The same for compiler and linker, where there are no such options."""
        return []

    @abstractmethod
    def argument(self, name: str, value: OptionValue) -> str: ...

    @abstractmethod
    def pin_arguments(self, pins: Iterable[Pin], source: str, top: str) -> list[str]:
        """Those that lead to the pinned sources. `top` spells the project's folder."""

    def handover(self, pin: Pin, inputs: Inputs, source: str, key: str) -> Handover:
        return Handover()

    def support_files(self) -> Mapping[str, str]:
        """What its lines in the rendered files call: each path, with its template."""
        return {}

    @abstractmethod
    def with_version(self, folder: Path, project: Project, version: Version) -> dict[str, str]:
        """The build files that state the version, with this one in its place."""

    def stated_version(self, folder: Path, project: Project) -> str:
        """The version in the build files, if that can be told without configuring."""
        return ""

    def subprojects(self, paths: Collection[str]) -> Sequence[str]:
        """The folders, among these sources, that it would build as projects of their own."""
        return ()

    def downloads(self, folder: Path, paths: Collection[str]) -> Iterable[str]:
        """Where it puts what these sources tell it to download."""
        return ()

    # Building

    @abstractmethod
    def own_programs(self) -> Sequence[Path]:
        """Those that came with buildkit, for `build` and `test` on the host."""

    @abstractmethod
    def environment(self, env: Environment, has_ccache: bool) -> dict[str, str]:
        """With the compilers, their flags and ccache as it takes them."""

    @abstractmethod
    def cross_file(self, arch: Arch) -> str: ...

    @abstractmethod
    def configure_command(self, project: Project, variant: Variant, setup: Setup) -> list[str]:
        """With the options that a package of this variant has."""

    def watching_arguments(self, record: Path) -> list[str]:
        """More for configuring, which change nothing but have it note what it does."""
        return []

    @abstractmethod
    def wanted_downloads(self, attempt: Attempt) -> list[Pin]:
        """What the project tried to fetch, as far as it said."""

    @abstractmethod
    def check_options(self, attempt: Attempt, origins: Mapping[str, str]) -> None:
        """Raises for one that went unused. Each comes with its key, or "" from the command line."""

    @abstractmethod
    def sets_optimisation(self, defines: Sequence[str]) -> bool: ...

    def backend(self, shell: Shell, build: Path, env: Environment) -> Ninja:
        return Ninja(shell, build, env, self.compile_rules, self.link_rules, self.plain_link)

    @abstractmethod
    def test_targets(self, available: Collection[str]) -> list[str]:
        """What must be built for the tests, beyond the default."""

    @abstractmethod
    def install_command(self, top: Path, build: Path, layout: Layout) -> list[str]:
        """Installs into $DESTDIR, and builds nothing. The paths are as the root calls them."""

    # A configured build folder

    @abstractmethod
    def is_configured(self, build: Path) -> bool: ...

    @abstractmethod
    def version(self, build: Path) -> str: ...

    @abstractmethod
    def configuration(self, build: Path, wanted: Mapping[str, OptionValue]) -> Configuration:
        """With the project's options, those in `wanted`, and those that make a debug build."""

    @abstractmethod
    def descriptions(self, build: Path) -> Sequence[Path]:
        """The files that hold every command and path of the build, its tests and its install."""

    def owners(self, build: Path) -> Mapping[str, str]:
        """The `user:group` that the install asks for, by path. A path with a slash at its end
        stands for the files below it."""
        return {}

    def consumer(self, variant: Variant, paths: Collection[str]) -> Way | None:
        """Its own way to find the library that has these files, whoever built that."""
        return None

    # Tests

    @abstractmethod
    def test_command(self, project: Project, build: str) -> list[str]:
        """As the rendered files have it, before the variant's skips and commands."""

    def timeout_argument(self, factor: float) -> str:
        return f"--timeout-multiplier={factor:g}"

    def timeout_for(self, project: Project, variant: Variant) -> str:
        slowdown = 1 if variant.arch == host_arch() else _EMULATION_SLOWDOWN
        return self.timeout_argument(project.tests.timeout_multiplier * slowdown)

    @abstractmethod
    def parallel_tests(self, jobs: int) -> dict[str, str]:
        """The environment that runs so many at once."""

    @abstractmethod
    def count_tests(self, build: Path) -> int: ...

    def logged_runs(self, build: Path) -> Iterable[TestRun]:
        """Those that the runner's record does not have."""
        return ()

    def test_report(self, build: Path, project: Project, variant: Variant) -> TestReport:
        record = read_record(build / self.test_logs)
        return report_of(record, self.logged_runs(build), project, variant)

    @abstractmethod
    def forget_tests(self, build: Path) -> None:
        """An earlier run's log must never be read as the next one's."""
