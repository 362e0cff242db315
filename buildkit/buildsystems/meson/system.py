"""meson's commands, and what its build folder tells."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from buildkit.buildsystems.base import Attempt, BuildSystem, Setup
from buildkit.buildsystems.meson import options, results, wraps
from buildkit.buildsystems.meson.owners import install_owners
from buildkit.buildsystems.meson.version import stated_version, with_version
from buildkit.buildsystems.test_output import TestRun
from buildkit.errors import Failure
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Variant
from buildkit.model.manifest import Configuration
from buildkit.model.paths import Layout
from buildkit.model.pins import Handover, Pin
from buildkit.model.project import TEST_RUNNER, Option, OptionValue, Profile, Project
from buildkit.model.versions import Version
from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.shell import Environment
from buildkit.system.inputs import Inputs

# Of meson's own options, those that can make a release build into something else.
_TELLING = {"buildtype", "debug", "optimization", "b_coverage", "b_ndebug", "b_sanitize"}


def introspect(build: Path, topic: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{topic}.json").read_bytes())


class Meson(BuildSystem):
    name = "meson"
    build_file = "meson.build"
    private_files = re.compile(r"meson-logs/|meson-private/.*\.lock$|\.ninja_")
    compile_rules = re.compile(r"(c|cpp|objc|objcpp)_(COMPILER|PCH)")
    link_rules = re.compile(r"\w+_LINKER|SHSYM|REGENERATE_BUILD")
    missing_dependency = (
        r"ERROR: .*?(?:Dependency(?: lookup for)?|Program(?:\(s\))?|library|header) "
        r"\[?['\"]?([^'\"\s]+).*(?:not found|failed|not usable)"
    )
    errors = (
        (r"^(?:\.\./)*(\S*meson[._]\S*:\d+:\d+:) ERROR: (.*)", "meson failed at {0} {1}"),
        (r"^ERROR: (.*)", "meson failed: {0}"),
    )
    other_verbs = ("install", "test", "compile", "introspect", "--version", "--internal")
    test_logs = "meson-logs"

    def options_files(self, source: str) -> Sequence[str]:
        names = ("meson.options", "meson_options.txt")
        return [posixpath.normpath(f"{source}/{name}") for name in names]

    def declared_options(self, inputs: Inputs, source: str) -> dict[str, Option]:
        for file in self.options_files(source):
            if (text := inputs.text(file)) is not None:
                return options.introspect_options(file, text)
        return {}

    def is_own_option(self, name: str) -> bool:
        return options.is_own(name) or bool({*name} & {*".:+"})

    def check_undeclared(self, name: str, declared: Collection[str], key: str) -> None:
        options.check_undeclared(name, declared, key)

    def instrumentation(self, profile: Profile) -> Mapping[str, OptionValue]:
        values: dict[str, OptionValue] = {}
        if profile.sanitizers:
            # With clang, a shared library leaves the sanitizer's symbols undefined.
            values |= {"b_sanitize": ",".join(sorted({*profile.sanitizers})), "b_lundef": False}
        if profile.coverage:
            values["b_coverage"] = True
        return values

    def argument(self, name: str, value: OptionValue) -> str:
        if isinstance(value, bool):
            return f"-D{name}={str(value).lower()}"
        # meson reads a bracketed array as a Python literal, which keeps commas inside items.
        return f"-D{name}={list(value) if isinstance(value, tuple) else value}"

    def pin_arguments(self, pins: Iterable[Pin], source: str, top: str) -> list[str]:
        """meson refuses an absolute path into the sources."""
        places = {pin.option: posixpath.relpath(f"/{pin.path}", f"/{source}") for pin in pins}
        return [f"-D{option}={place}" for option, place in places.items() if option]

    def handover(self, pin: Pin, inputs: Inputs, source: str, key: str) -> Handover:
        return wraps.handover(pin, inputs, source, key)

    def with_version(self, folder: Path, project: Project, version: Version) -> dict[str, str]:
        return with_version(folder, project, version)

    def stated_version(self, folder: Path, project: Project) -> str:
        try:
            return stated_version(folder, project)
        except Failure:  # the build words a broken meson.build better
            return ""

    def subprojects(self, paths: Collection[str]) -> Sequence[str]:
        return wraps.subprojects(paths)

    def downloads(self, folder: Path, paths: Collection[str]) -> Iterable[str]:
        return wraps.downloads(folder, paths)

    def own_programs(self) -> Sequence[Path]:
        import ninja

        return [Path(ninja.BIN_DIR, name) for name in ("meson", "ninja")]

    def environment(self, env: Environment, has_ccache: bool) -> dict[str, str]:
        """meson adds ccache by itself only to a compiler that it chose."""
        given = (name for name in ("CC", "CXX") if has_ccache and env.get(name))
        return {
            **env,
            **{name: f"ccache {env[name]}" for name in given if "ccache" not in env[name]},
        }

    def cross_file(self, arch: Arch) -> str:
        """Without an exe_wrapper, meson would skip every test."""
        prefix = arch.compiler_prefix
        return f"""\
[binaries]
c = ['ccache', '{prefix}-gcc']
cpp = ['ccache', '{prefix}-g++']
ar = '{prefix}-ar'
strip = '{prefix}-strip'
objcopy = '{prefix}-objcopy'
pkgconfig = '{prefix}-pkg-config'
pkg-config = '{prefix}-pkg-config'
exe_wrapper = '{EMULATOR}'

[properties]
needs_exe_wrapper = true

[host_machine]
system = 'linux'
cpu_family = '{arch.cpu_family}'
cpu = '{arch.name}'
endian = 'little'
"""

    def configure_command(self, project: Project, variant: Variant, setup: Setup) -> list[str]:
        settings, layout = project.options_for(variant), Layout.of(variant)
        arguments = {name: self.argument(name, item.value) for name, item in settings.items()}
        arguments |= {n: f"--{n}={path.on(layout)}" for n, path in project.moved_folders.items()}
        arguments |= options.checked_defines(setup.defines, project.options)
        command = ["meson", "setup", str(setup.build), str(setup.source), "--wrap-mode=nodownload"]
        command += self.pin_arguments(project.all_pins, project.source, str(setup.top))
        if not self.sets_optimisation(setup.defines):
            # As in a package: no optimisation from meson, which then leaves NDEBUG to one rule.
            command.append("--buildtype=plain")
        if setup.cross_file:
            command.append(f"--cross-file={setup.cross_file}")
        return [*command, *arguments.values()]

    def wanted_downloads(self, attempt: Attempt) -> list[Pin]:
        return list(wraps.wanted_downloads(attempt))

    def check_options(self, attempt: Attempt, origins: Mapping[str, str]) -> None:
        """meson refuses an unknown one by itself."""

    def sets_optimisation(self, defines: Sequence[str]) -> bool:
        return any(
            one.partition("=")[0] in ("buildtype", "optimization", "debug") for one in defines
        )

    def test_targets(self, available: Collection[str]) -> list[str]:
        """Before meson 0.63, the default target has them."""
        return [name for name in ("meson-test-prereq",) if name in available]

    def install_command(self, top: Path, build: Path, layout: Layout) -> list[str]:
        return ["meson", "install", "-C", str(build), "--no-rebuild"]

    def is_configured(self, build: Path) -> bool:
        return (build / "build.ninja").exists() and (build / "meson-info/meson-info.json").exists()

    def version(self, build: Path) -> str:
        return str(introspect(build, "projectinfo")["version"])

    def configuration(self, build: Path, wanted: Mapping[str, OptionValue]) -> Configuration:
        named = _TELLING | {*wanted}
        found = introspect(build, "buildoptions")
        return Configuration(
            {o["name"]: o["value"] for o in found if o["section"] == "user" or o["name"] in named},
            {one["name"]: str(one["version"]) for one in introspect(build, "dependencies")},
        )

    def descriptions(self, build: Path) -> Sequence[Path]:
        topics = (build / f"meson-info/intro-{topic}.json" for topic in ("tests", "installed"))
        return [build / "build.ninja", *topics]

    def owners(self, build: Path) -> Mapping[str, str]:
        return install_owners(build)

    def test_command(self, project: Project, build: str) -> list[str]:
        tests = project.tests
        command = ["python3", TEST_RUNNER] if tests.need_runner else ["meson", "test"]
        command += ["-C", build, "--print-errorlogs"]
        if tests.timeout_multiplier != 1:
            command.append(self.timeout_argument(tests.timeout_multiplier))
        return [*command, *tests.arguments]

    def parallel_tests(self, jobs: int) -> dict[str, str]:
        return {"MESON_TESTTHREADS": str(jobs)}

    def count_tests(self, build: Path) -> int:
        return len(introspect(build, "tests"))

    def logged_runs(self, build: Path) -> Iterable[TestRun]:
        return results.logged_runs(build / self.test_logs)

    def forget_tests(self, build: Path) -> None:
        for pattern in ("testlog*", "cases*", "run-tests.json"):
            for file in (build / self.test_logs).glob(pattern):
                file.unlink()
