"""What buildkit asks of a build system. A `build` is a build folder, by its path on the host."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.ninja import Ninja
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Variant
from buildkit.model.manifest import Configuration
from buildkit.model.project import Option, OptionValue, Profile, Project
from buildkit.model.results import TestResult
from buildkit.model.versions import Version
from buildkit.roots.host import host_arch
from buildkit.roots.shell import Environment, Shell
from buildkit.system.inputs import Inputs

_EMULATION_SLOWDOWN = 10  # how much longer a test may take under qemu


class Setup(NamedTuple):
    """How `build` and `test` configure. The paths are those inside the root."""

    source: Path
    build: Path
    cross_file: Path | None
    defines: Sequence[str]  # -D on the command line


class TestReport(NamedTuple):
    results: list[TestResult]
    idle_skips: list[str]  # the skip entries that match nothing


class BuildSystem(ABC):
    name: str  # also that of its program and of its table in the config
    build_file: str
    private_files: re.Pattern[str]  # in a build folder: its logs, locks and records
    compile_rules: re.Pattern[str]  # ninja rules whose compiler lists all that it read
    link_rules: re.Pattern[str]  # those that read only what the build made, or their command names
    missing_dependency: str  # finds its name in a log
    errors: Sequence[tuple[str, str]]  # other patterns over a log, each with its message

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

    @abstractmethod
    def argument(self, name: str, value: OptionValue) -> str: ...

    @abstractmethod
    def with_version(self, folder: Path, project: Project, version: Version) -> dict[str, str]:
        """The build files that state the version, with this one in its place."""

    def stated_version(self, folder: Path, project: Project) -> str:
        """The version in the build files, if that can be told without configuring."""
        return ""

    # Building

    @abstractmethod
    def own_programs(self) -> Sequence[Path]:
        """Those that came with buildkit, for `build` and `test` on the host."""

    @abstractmethod
    def cross_file(self, arch: Arch) -> str: ...

    @abstractmethod
    def configure_command(self, project: Project, variant: Variant, setup: Setup) -> list[str]:
        """With the options that a package of this variant has."""

    @abstractmethod
    def sets_optimisation(self, defines: Sequence[str]) -> bool: ...

    def backend(self, shell: Shell, build: Path, env: Environment) -> Ninja:
        return Ninja(shell, build, env, self.compile_rules, self.link_rules)

    @abstractmethod
    def test_targets(self, available: Collection[str]) -> list[str]:
        """What must be built for the tests, beyond the default."""

    @abstractmethod
    def install_command(self, build: Path) -> list[str]:
        """Installs into $DESTDIR, and builds nothing. `build` is as the root calls it."""

    # A configured build folder

    @abstractmethod
    def is_configured(self, build: Path) -> bool: ...

    @abstractmethod
    def version(self, build: Path) -> str: ...

    @abstractmethod
    def configuration(self, build: Path, wanted: Collection[str]) -> Configuration:
        """With the project's options, those in `wanted`, and those that make a debug build."""

    @abstractmethod
    def descriptions(self, build: Path) -> Sequence[Path]:
        """The files that hold every command and path of the build, its tests and its install."""

    def owners(self, build: Path) -> Mapping[str, str]:
        """The `user:group` that the install asks for, by path. A path with a slash at its end
        stands for the files below it."""
        return {}

    # Tests

    @abstractmethod
    def test_command(self, project: Project, build: str) -> list[str]:
        """As the rendered files have it, before the variant's skips and commands."""

    @abstractmethod
    def timeout_argument(self, factor: float) -> str: ...

    def timeout_for(self, project: Project, variant: Variant) -> str:
        slowdown = 1 if variant.arch == host_arch() else _EMULATION_SLOWDOWN
        return self.timeout_argument(project.tests.timeout_multiplier * slowdown)

    @abstractmethod
    def parallel_tests(self, jobs: int) -> dict[str, str]:
        """The environment that runs so many at once."""

    @abstractmethod
    def count_tests(self, build: Path) -> int: ...

    @abstractmethod
    def test_report(self, build: Path, project: Project, variant: Variant) -> TestReport: ...

    @abstractmethod
    def forget_tests(self, build: Path) -> None:
        """An earlier run's log must never be read as the next one's."""
