"""CMake's commands, and what its build folder tells."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from buildkit.buildsystems.base import Attempt, BuildSystem, Setup
from buildkit.buildsystems.cmake import options
from buildkit.buildsystems.cmake.cache import CACHE, found_dependencies, project_options, read_cache
from buildkit.buildsystems.cmake.consumer import find_package
from buildkit.buildsystems.cmake.downloads import wanted_downloads
from buildkit.buildsystems.cmake.trace import tracing
from buildkit.buildsystems.cmake.version import with_version
from buildkit.buildsystems.consumer import Way
from buildkit.buildsystems.test_record import read_record
from buildkit.errors import ConfigError, UsageError
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Variant
from buildkit.model.manifest import Configuration
from buildkit.model.paths import Layout
from buildkit.model.pins import Pin
from buildkit.model.project import TEST_RUNNER, Option, OptionValue, Profile, Project
from buildkit.model.versions import Version
from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.shell import Environment
from buildkit.system.files import remove
from buildkit.system.inputs import Inputs

KEEP_FLAGS = "packaging/keep-flags.cmake"
FIT_LIBDIR = "packaging/fit-libdir"


class CMake(BuildSystem):
    name = "cmake"
    build_file = "CMakeLists.txt"
    private_files = re.compile(r"Testing/|install_manifest|\.ninja_|\.cmake/")
    compile_rules = re.compile(r"(C|CXX|ASM|OBJC|OBJCXX)_COMPILER__")
    link_rules = re.compile(r"\w+_LINKER__|CMAKE_SYMLINK_|RERUN_CMAKE|CLEAN$|HELP$")
    # A project's own POST_BUILD or PRE_LINK commands stand in place of the colons.
    plain_link = re.compile(r"(?!cd )(?!.* && cd ).*", re.DOTALL)
    missing_dependency = (
        r"(?:Could NOT find |package configuration file provided by\s+\"|"
        r"(?:No p|P)ackage '(?=\S+'(?: found|, required by))|Could not find (?=\w+ using the))"
        r"([^\s'\"]+)"
    )
    errors = (
        (r"^CMake Error at (\S+:\d+) .*\n\s+(.*)", "cmake failed at {0}: {1}"),
        (r"^CMake Error.*?:\s+(.*)", "cmake failed: {0}"),
    )
    other_verbs = ("--install", "--build", "--version", "-E", "-P")
    test_logs = "Testing"
    development_files = ("{libdir}/cmake/*", "{datadir}/cmake/*")
    always_needs_runner = True  # ctest scales no timeout, and emulates only some tests

    def options_files(self, source: str) -> Sequence[str]:
        hint = "declare them with option() in CMakeLists.txt, and set them in [cmake.options]"
        raise ConfigError("options", "cannot be rendered for CMake", hint)

    def declared_options(self, inputs: Inputs, source: str) -> dict[str, Option]:
        return {}

    def is_own_option(self, name: str) -> bool:
        return name.startswith("CMAKE_")

    def check_undeclared(self, name: str, declared: Collection[str], key: str) -> None:
        options.check_settable(name, key)

    def instrumentation(self, profile: Profile) -> Mapping[str, OptionValue]:
        return {}

    def instrumentation_flags(self, profile: Profile) -> list[str]:
        flags = [f"-fsanitize={name}" for name in sorted({*profile.sanitizers})]
        return [*flags, "--coverage"] if profile.coverage else flags

    def argument(self, name: str, value: OptionValue) -> str:
        return f"-D{name}={options.text_of(value)}"

    def folder_argument(self, name: str, path: str) -> str:
        if name == "prefix":
            return f"-DCMAKE_INSTALL_PREFIX={path}"
        # Projects put these after the prefix. Without a type, CMake may make them absolute.
        return f"-DCMAKE_INSTALL_{name.upper()}:PATH={path.removeprefix('/usr/')}"

    def pin_arguments(self, pins: Iterable[Pin], source: str, top: str) -> list[str]:
        arguments = []
        for pin in pins:
            names = [pin.name and f"FETCHCONTENT_SOURCE_DIR_{pin.name.upper()}", pin.option]
            arguments += [f"-D{name}={top}/{pin.path}" for name in filter(None, names)]
        return list(dict.fromkeys(arguments))

    def fixed_arguments(self, top: str) -> list[str]:
        arguments = [f"-D{name}={value}" for name, value in options.FIXED.items()]
        return [*arguments, f"-DCMAKE_PROJECT_INCLUDE={top}/{KEEP_FLAGS}"]

    @property
    def as_debhelper(self) -> list[str]:
        return [f"-D{name}={value}" for name, value in options.AS_DEBHELPER.items()]

    def support_files(self) -> Mapping[str, str]:
        return {KEEP_FLAGS: "cmake/keep-flags.j2", FIT_LIBDIR: "cmake/fit-libdir.j2"}

    def with_version(self, folder: Path, project: Project, version: Version) -> dict[str, str]:
        return with_version(folder, project, version)

    def own_programs(self) -> Sequence[Path]:
        import ninja

        return [Path(ninja.BIN_DIR, "ninja")]

    def environment(self, env: Environment, has_ccache: bool) -> dict[str, str]:
        """CMake ignores CPPFLAGS, and debhelper would take `ccache gcc` for one program."""
        result = dict(env)
        preprocessor = result.pop("CPPFLAGS", "")
        for language, compiler in (("C", "CC"), ("CXX", "CXX")):
            if flags := f"{env.get(f'{language}FLAGS', '')} {preprocessor}".strip():
                result[f"{language}FLAGS"] = flags
            if compiler in env:
                result[compiler] = re.sub(r"^(\S*/)?ccache ", "", env[compiler])
            if has_ccache:
                result[f"CMAKE_{language}_COMPILER_LAUNCHER"] = "ccache"
        return result

    def consumer(self, variant: Variant, paths: Collection[str]) -> Way | None:
        return find_package(variant, paths, self.cross_file(variant.arch))

    def cross_file(self, arch: Arch) -> str:
        prefix = arch.compiler_prefix
        return f"""\
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR {arch.name})
set(CMAKE_C_COMPILER {prefix}-gcc)
set(CMAKE_CXX_COMPILER {prefix}-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR {EMULATOR})
set(PKG_CONFIG_EXECUTABLE /usr/bin/{prefix}-pkg-config CACHE FILEPATH "")
"""

    def configure_command(self, project: Project, variant: Variant, setup: Setup) -> list[str]:
        layout = Layout.of(variant)
        command = ["cmake", "-S", str(setup.source), "-B", str(setup.build), "-GNinja"]
        command += [*self.as_debhelper, *self.fixed_arguments(str(setup.top))]
        command += self.pin_arguments(project.all_pins, project.source, str(setup.top))
        folders = project.standard_folders.items()
        command += [self.folder_argument(name, path.on(layout)) for name, path in folders]
        if setup.cross_file:
            command.append(f"-DCMAKE_TOOLCHAIN_FILE={setup.cross_file}")
        settings = project.options_for(variant).items()
        command += [self.argument(name, item.value) for name, item in settings]
        for define in setup.defines:
            if "=" not in define:
                raise UsageError(f"-D{define} has no value", f"write -D{define}=VALUE")
        return [*command, *(f"-D{define}" for define in setup.defines)]

    def watching_arguments(self, record: Path) -> list[str]:
        return tracing(record)

    def wanted_downloads(self, attempt: Attempt) -> list[Pin]:
        return wanted_downloads(attempt)

    def check_options(self, attempt: Attempt, origins: Mapping[str, str]) -> None:
        options.check_used(attempt, origins)

    def sets_optimisation(self, defines: Sequence[str]) -> bool:
        return any(re.match(r"CMAKE_BUILD_TYPE[:=]", one) for one in defines)

    def test_targets(self, available: Collection[str]) -> list[str]:
        return []

    def install_command(self, top: Path, build: Path, layout: Layout) -> list[str]:
        script = 'cmake --install "$0" && sh "$1" "$DESTDIR" "$2"'
        return ["sh", "-c", script, str(build), str(top / FIT_LIBDIR), layout.lib]

    def is_configured(self, build: Path) -> bool:
        return (build / "build.ninja").exists() and (build / CACHE).exists()

    def version(self, build: Path) -> str:
        """Not CMAKE_PROJECT_VERSION, which a subproject sets if the top one does not."""
        entry = read_cache(build).get("PACKAGED_PROJECT_VERSION")
        return entry.value if entry else ""

    def configuration(self, build: Path, wanted: Mapping[str, OptionValue]) -> Configuration:
        cache = read_cache(build)
        offered = project_options(cache).items()
        values: dict[str, OptionValue] = {n: e.is_on for n, e in offered if e.type == "BOOL"}
        for name in filter(cache.__contains__, ("CMAKE_BUILD_TYPE", *wanted)):
            entry, given = cache[name], wanted.get(name, "")
            # For a path, CMake keeps the absolute one.
            is_path = entry.type.endswith("PATH") and entry.value.endswith(f"/{given}")
            if is_path or entry.value == options.text_of(given):
                values[name] = given
            else:
                values[name] = entry.is_on if isinstance(given, bool) else entry.value
        return Configuration(values, dict(found_dependencies(cache)))

    def descriptions(self, build: Path) -> Sequence[Path]:
        scripts: Iterable[Path] = (
            file for name in ("cmake_install", "CTestTestfile") for file in build.rglob(f"{name}.*")
        )
        return [build / "build.ninja", build / "CMakeFiles/rules.ninja", *scripts]

    def test_command(self, project: Project, build: str) -> list[str]:
        command = ["python3", TEST_RUNNER, "-C", build]
        if project.tests.timeout_multiplier != 1:
            command.append(self.timeout_argument(project.tests.timeout_multiplier))
        return [*command, *project.tests.arguments]

    def parallel_tests(self, jobs: int) -> dict[str, str]:
        return {"CTEST_PARALLEL_LEVEL": str(jobs)}

    def count_tests(self, build: Path) -> int:
        return read_record(build / self.test_logs).declared

    def forget_tests(self, build: Path) -> None:
        remove(build / self.test_logs / "run-tests.json")
