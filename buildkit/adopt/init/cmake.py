"""A trial with CMake. It configures again until the options are fit for a package."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from buildkit.adopt.init.cmake_lookups import lookups
from buildkit.adopt.init.trial import Declared, Lookup, Scratch, Trial, Unconfigurable
from buildkit.buildsystems.base import Attempt
from buildkit.buildsystems.cmake.cache import project_options, read_cache
from buildkit.buildsystems.cmake.options import AS_DEBHELPER, FIXED, text_of, unused
from buildkit.buildsystems.cmake.system import CMake
from buildkit.buildsystems.cmake.trace import Call, calls, tracing
from buildkit.buildsystems.offline import offline
from buildkit.errors import Failure, UsageError, nearest
from buildkit.model.conditions import If
from buildkit.model.pins import Pin
from buildkit.model.project import OptionValue
from buildkit.pipeline.diagnosis import missing_dependency
from buildkit.render import TEMPLATES
from buildkit.roots.host import Root, host_arch, require_tools
from buildkit.system import process, ui
from buildkit.system.files import remove
from buildkit.system.hashes import Hashes
from buildkit.workspace.downloads import completed
from buildkit.workspace.pins import with_pins
from buildkit.workspace.sources import Sources
from buildkit.workspace.staging import stage

_EXTRAS = re.compile(r"BENCHMARKS?$|EXAMPLES?$|SAMPLES?$|DEMOS?$", re.IGNORECASE)
_NATIVE = re.compile(r"NATIVE|(OPTIMI[SZ]E|BUILD|TUNE)_FOR_HOST|HOST_(CPU|ARCH|OPT)", re.IGNORECASE)
_EXTENSION = re.compile(r"(^|_)(S?SSE[34]\w*|AVX\w*|FMA\d?|F16C|BMI2?)$", re.IGNORECASE)
_EXTENSION_FLAG = re.compile(r"-m(s?sse[34]|avx|fma|f16c|bmi)")
_SYSTEM_COPY = re.compile(r"(USE|WITH|PREFER)_(SYSTEM|EXTERNAL|INSTALLED)_|_SYSTEM_", re.IGNORECASE)
_TESTS = re.compile(r"(^|_)(UNIT_?)?TEST(S|ING)?$", re.IGNORECASE)
_SHARED = re.compile(r"(^|_)SHARED(_LIB(S|RARY)?)?$", re.IGNORECASE)
_MOST_ROUNDS = 12


class CMakeTrial(Trial):
    def __init__(self, scratch: Scratch) -> None:
        require_tools("cmake")
        self._scratch, self._build = scratch, scratch.build
        self._record = scratch.tree.parent / "trace"
        self._given = {name.partition(":")[0]: text for name, text in scratch.defines.items()}
        self._chosen: dict[str, OptionValue] = {"BUILD_SHARED_LIBS": True}
        self._pins: list[Pin] = []
        self._without_tests: set[str] | None = None
        self._settle()
        self._turn_on_tests()
        for name in unused(self._attempt(), [*self._given, *self._chosen]):
            if name in self._given:
                raise UsageError(f"-D{name} is not used by the project", nearest(name, self._all))
            self._chosen.pop(name, None)

    def declared(self) -> Declared:
        top = str(self._scratch.source / "CMakeLists.txt")
        found = [
            call for call in self._calls("project", "cmake_minimum_required") if call.file == top
        ]
        project = next((call for call in found if call.command == "project"), Call("", [""], ""))
        minimum = re.match(r"\d+\.\d+", found[0].after("VERSION")) if found else None
        return Declared(
            project.words[0] or self._scratch.source.name,
            project.after("VERSION") or self._generated_version(),
            description=project.after("DESCRIPTION"),
            homepage=project.after("HOMEPAGE_URL"),
            system_version=f">= {minimum[0]}" if minimum else "",
        )

    def options(self) -> Mapping[str, OptionValue]:
        return {n: e.is_on if e.type == "BOOL" else e.value for n, e in self._all.items()}

    def settings(self) -> Mapping[str, OptionValue]:
        switches = self._switches()
        return self._chosen | {n: switches.get(n, text) for n, text in self._given.items()}

    def pins(self) -> Sequence[Pin]:
        return self._pins

    def lookups(self) -> Sequence[Lookup]:
        return list(lookups(self._record, self._cache, self._scratch.tree))

    def has_tests(self) -> bool:
        files = self._build.rglob("CTestTestfile.cmake")
        declares = re.compile(rb"^\s*(add_test|include)\(", re.MULTILINE)
        return any(declares.search(file.read_bytes()) for file in files)

    def test_programs(self) -> Sequence[str]:
        if self.has_tests():
            return []
        programs = (target for target in self._targets if target["type"] == "EXECUTABLE")
        return sorted(
            one["artifacts"][0]["path"] for one in programs if "gtest" in str(one["link"])
        )

    def install(self, destdir: Path) -> None:
        if self._installs_the_unknown() or not self._install_stand_ins(destdir):
            ui.note("Building the project once, to see what it installs")
            remove(destdir)
            destdir.mkdir()
            self._run("ninja")
            self._run("cmake", "--install", ".", DESTDIR=str(destdir))
        script = re.sub(r"\{% \w+ %\}", "", (TEMPLATES / "cmake/fit-libdir.j2").read_text())
        self._run("sh", "-c", script, "fit-libdir", str(destdir), f"lib/{host_arch().multiarch}")

    # Choosing the options

    def _settle(self) -> None:
        for _ in range(_MOST_ROUNDS):
            succeeded = self._configure()
            wanted = CMake().wanted_downloads(self._attempt())
            if changes := self._unfit() or self._instead_of(wanted):
                self._chosen |= changes
            elif new := [pin for pin in wanted if pin.path not in (p.path for p in self._pins)]:
                self._pin(new)
            elif succeeded:
                return
            else:
                break
        name = missing_dependency(CMake(), self._output)
        error = self._output[max(self._output.find("CMake Error"), 0) :]
        missing = Lookup("module", name, found=False) if name else None
        raise Unconfigurable("\n".join(filter(None, error.splitlines()[:12])), missing)

    def _free(self, pattern: re.Pattern[str], now: bool) -> list[str]:
        """The switches of this kind and state that nobody has decided yet."""
        decided = {*self._given, *self._chosen}
        switches = self._switches().items()
        return [n for n, on in switches if on == now and pattern.search(n) and n not in decided]

    def _unfit(self) -> dict[str, OptionValue]:
        """What ties a package to this machine, or is built and not wanted in one."""
        off = [*self._free(_NATIVE, now=True), *self._free(_EXTRAS, now=True)]
        if not off and any(map(_needs_extensions, self._targets)):
            off = self._free(_EXTENSION, now=True)
        changes: dict[str, OptionValue] = dict.fromkeys(off, False)
        if self._targets and all(target["type"] != "SHARED_LIBRARY" for target in self._targets):
            changes |= dict.fromkeys(self._free(_SHARED, now=False), True)
        return changes

    def _instead_of(self, wanted: Sequence[Pin]) -> dict[str, OptionValue]:
        """The distro's copy of a library is better than a download, if it is installed."""
        names = {pin.path.rpartition("/")[2].upper() for pin in wanted}
        names |= {"GTEST"} if "GOOGLETEST" in names else set()
        for switch in self._free(_SYSTEM_COPY, now=False):
            if any(name in switch.upper() for name in names):
                self._chosen[switch] = True
                self._configure()
                return {switch: not missing_dependency(CMake(), self._output)}
        return {}

    def _pin(self, wanted: Sequence[Pin]) -> None:
        tree = self._scratch.tree
        try:
            pins = [completed(pin) for pin in wanted]
            sources = with_pins(Sources(tree, {}), map(If, pins), Hashes(tree.parent / "hashes"))
        except Failure as failure:
            switches = " ".join(f"-D{name}=OFF" for name in self._free(_TESTS, now=True))
            failure.hint = "the project downloads that; turn off what needs it with -D"
            failure.hint += f"\nif only its tests do: buildkit init {switches}" if switches else ""
            raise
        self._pins += pins
        for pin in pins:
            remove(tree / pin.path)
        stage(sources, tree)

    def _turn_on_tests(self) -> None:
        is_decided = any(map(_TESTS.search, self._given))
        if is_decided or self.has_tests() or not (switches := self._free(_TESTS, now=False)):
            return
        chosen, pins, installed = {**self._chosen}, [*self._pins], self._installed_targets()
        self._chosen |= dict.fromkeys(switches, True)
        try:
            self._settle()
            if self.has_tests() or self.test_programs():
                self._without_tests = installed
                return
        except (Unconfigurable, Failure):
            ui.note(f"The project cannot be configured here with {', '.join(switches)} on")
        self._chosen, self._pins = chosen, pins
        self._settle()

    def only_for_tests(self) -> Sequence[str]:
        return sorted(
            self._installed_targets() - (self._without_tests or self._installed_targets())
        )

    # Running CMake

    def _configure(self) -> bool:
        remove(self._build)
        api, tree = self._build / ".cmake/api/v1", self._scratch.tree
        (api / "query").mkdir(parents=True)
        (api / "query/codemodel-v2").touch()
        values: dict[str, OptionValue] = {**AS_DEBHELPER, **FIXED, **self._chosen}
        values |= {
            "CMAKE_INSTALL_PREFIX": "/usr",
            "CMAKE_INSTALL_LIBDIR:PATH": f"lib/{host_arch().multiarch}",
            "CMAKE_INSTALL_SYSCONFDIR": "/etc",
            "CMAKE_INSTALL_LOCALSTATEDIR": "/var",
            "CMAKE_SKIP_RPATH": True,  # or the install would open the empty stand-ins
            **self._scratch.defines,
        }
        command = [*offline(Root()), "cmake", "-GNinja", *tracing(self._record)]
        command += [f"-D{name}={text_of(value)}" for name, value in values.items()]
        command += CMake().pin_arguments(self._pins, ".", str(tree))
        # A project may choose safer defaults when it sees this, and only packages would get them.
        env = {n: value for n, value in self._scratch.env.items() if n != "SOURCE_DATE_EPOCH"}
        done = process.capture(
            [*command, self._scratch.source], cwd=self._build, env=env, check=False
        )
        self._output, self._cache = done.stdout + done.stderr, read_cache(self._build)
        self._all = project_options(self._cache)
        self._targets = [json.loads(file.read_bytes()) for file in api.glob("reply/target-*.json")]
        return done.returncode == 0

    def _attempt(self) -> Attempt:
        tree, env = self._scratch.tree, self._scratch.env
        source = os.path.relpath(self._scratch.source, tree)
        return Attempt(Root(), env, tree, source, self._build, self._record, self._output)

    def _run(self, *command: str, check: bool = True, **env: str) -> bool:
        env = {**self._scratch.env, **env}
        return not process.capture(command, cwd=self._build, env=env, check=check).returncode

    def _calls(self, *commands: str) -> Iterator[Call]:
        return calls(self._record, *commands)

    def _switches(self) -> dict[str, bool]:
        return {name: entry.is_on for name, entry in self._all.items() if entry.type == "BOOL"}

    def _installed_targets(self) -> set[str]:
        return {
            target["nameOnDisk"]
            for target in self._targets
            if "install" in target and "nameOnDisk" in target
        }

    def _generated_version(self) -> str:
        """Many keep it in a variable, from which it reaches the files that they install."""
        installed = (word for call in self._calls("install") for word in call.words)
        files = [Path(word) for word in installed if re.search(r"(?i)(\.pc|version\.cmake)$", word)]
        texts = (file.read_text("utf-8", "replace") for file in files if file.is_file())
        stated = r'^(?:Version: *|set\(PACKAGE_VERSION ")(\d[^\s"]*)'
        return next((found[1] for text in texts if (found := re.search(stated, text, re.M))), "")

    def _installs_the_unknown(self) -> bool:
        """Whether the install depends on what only a real build makes."""
        built = f"{self._build}/"
        return any(
            call.words[0] in ("CODE", "SCRIPT")
            or (call.words[0] != "TARGETS" and "OPTIONAL" in call.words)
            or (call.words[0] == "DIRECTORY" and any(w.startswith(built) for w in call.words))
            for call in self._calls("install")
        )

    def _install_stand_ins(self, destdir: Path) -> bool:
        """Empty files can stand for all that would be linked."""
        graph = process.capture(["ninja", "-t", "targets", "all"], cwd=self._build).stdout
        names = re.findall(r"^(.*): (?:\w+_LINKER__|CMAKE_SYMLINK_)", graph, re.MULTILINE)
        files = [file for name in names if not (file := self._build / name).exists()]
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        succeeded = self._run("cmake", "--install", ".", check=False, DESTDIR=str(destdir))
        for file in files:
            remove(file)
        return succeeded


def _needs_extensions(target: Any) -> bool:
    """All of a library, and not only the kernels that it would choose at run time."""
    groups = target.get("compileGroups", ()) if target["type"] == "SHARED_LIBRARY" else ()
    flags = [str(group.get("compileCommandFragments")) for group in groups]
    return bool(flags) and all(map(_EXTENSION_FLAG.search, flags))
