"""Evaluates all of a project's hand-written packaging."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.legacy import scenarios
from buildkit.adopt.legacy.build_files import BuildFiles
from buildkit.adopt.legacy.cmake_project import read_cmake_project
from buildkit.adopt.legacy.computed import Computed
from buildkit.adopt.legacy.debian import Debian
from buildkit.adopt.legacy.macros import foreign_macros, with_macros
from buildkit.adopt.legacy.meson_project import read_meson_project
from buildkit.adopt.legacy.model import Evaluation, Refused, Scenario, Setup, Switch
from buildkit.adopt.legacy.paths import Folders
from buildkit.adopt.legacy.sandbox import Sandbox, sandbox_of
from buildkit.adopt.legacy.scenarios import USUAL
from buildkit.adopt.legacy.sources import Place, Source, find_spec, read
from buildkit.adopt.legacy.spec import Spec
from buildkit.adopt.legacy.switches import ARCH, acting_together
from buildkit.errors import Interrupted, UsageError
from buildkit.facts.distros import Format
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.roots.host import require_tools
from buildkit.system import process
from buildkit.system.inputs import Inputs

_READERS: dict[str, tuple[str, Callable[[Inputs, str, Source], BuildFiles]]] = {
    "meson": ("meson.build", read_meson_project),
    "cmake": ("CMakeLists.txt", read_cmake_project),
}


class Side(NamedTuple):
    """The packaging of one format."""

    format: Format
    source: Source  # the file that calls meson
    switches: Mapping[str, Switch]
    evaluations: Mapping[Scenario, Evaluation]
    refusals: Mapping[Scenario, str]
    computed: Computed
    folders: Folders

    @property
    def usual(self) -> Evaluation:
        return self.evaluations[USUAL[self.format]]

    @property
    def plain(self) -> dict[str, Evaluation]:
        """For each target, with no switch flipped."""
        found: dict[str, Evaluation] = {}
        for scenario, evaluation in self.evaluations.items():
            found.setdefault(scenario.target, evaluation)
        return found

    def at(self, arch: str, *flipped: str) -> Evaluation | None:
        """None where it was not evaluated, or builds no package."""
        found = self.evaluations.get(
            USUAL[self.format]._replace(arch=arch, flipped=frozenset(flipped))
        )
        return found if found and found.binaries else None

    def describe(self, scenario: Scenario) -> str:
        """How a scenario differs from the usual one."""
        base = USUAL[self.format]
        parts = [self.switches[name].usage for name in sorted(scenario.flipped)]
        parts += [f"{self.switches[scenario.zeroed].word}=0"] if scenario.zeroed else []
        parts += [scenario.arch] if scenario.arch != base.arch else []
        if scenario.release != base.release:
            parts.append(f"{scenario.distro.title()} {scenario.release}")
        return ", ".join(parts)

    def place_of_option(self, name: str, value: str = "") -> Place:
        option = rf"(-D\s*|--){re.escape(name).replace('_', '[_-]')}(:\w+)?"
        exact = [rf"{option}[= ]['\"]?{re.escape(value)}(?![\w.-])"] if value else []
        calls = r"(?<![\w.-])((meson|cmake)(?!\s*[<>=])|dh_auto_configure|dh)(\s|$)"
        return self.source.find(*exact, rf"{option}(?![\w.-])", rf"^[^:]*{calls}")


class Existing(NamedTuple):
    inputs: Inputs
    build: BuildFiles
    debian: Debian | None
    spec: Spec | None
    sides: Mapping[Format, Side]
    macros: Mapping[str, str]  # those of the spec's distro, with their values elsewhere

    @property
    def unread(self) -> list[str]:
        """For each side whose call of the build system is not known, why."""
        setups = {side.source.path: side.usual.setup for side in self.sides.values()}
        unknown = "" if self.build.build_file.path else "it builds with neither meson nor CMake"
        return [f"{path}: {why}" for path, one in setups.items() if (why := one.unread or unknown)]


def read_existing(folder: Path, spec_path: str = "") -> Existing:
    inputs = Inputs(folder)
    spec_source, rules = find_spec(inputs, spec_path), read(inputs, "debian/rules")
    if not spec_source and not rules:
        hint = "run this in the project's top folder, or name the spec with --spec"
        raise UsageError("there is neither a debian/rules nor a spec here", hint)
    require_tools("audit")
    spec = Spec(spec_source) if spec_source else None
    debian = Debian(inputs, rules, spec.switches if spec else {}) if rules else None
    texts = {**(debian.texts if debian else {}), **(spec.texts if spec else {})}
    with sandbox_of(folder, texts) as sandbox, _pool() as pool:
        jobs = {
            scenario: pool.submit(_attempt, evaluate)
            for scenario, evaluate in _evaluators(debian, spec, sandbox)
        }
        usual = (jobs[one].result() for one in USUAL.values() if one in jobs)
        build = _build_files(inputs, [one.setup for one in usual if not isinstance(one, str)])
        results = {scenario: job.result() for scenario, job in jobs.items()}
    packagings: dict[Format, Debian | Spec | None] = {"deb": debian, "rpm": spec}
    sides = {f: _side(f, one, results, build) for f, one in packagings.items() if one}
    macros: dict[str, str] = {}
    if rpm := sides.get("rpm"):
        deb = sides["deb"].usual if debian else None
        macros = foreign_macros(rpm.source, list(rpm.evaluations.values()), deb, build.defaults())
        placed = {scenario: with_macros(one, macros) for scenario, one in rpm.evaluations.items()}
        sides["rpm"] = rpm._replace(evaluations=placed)
    return Existing(inputs, build, debian, spec, sides, macros)


def _build_files(inputs: Inputs, setups: list[Setup]) -> BuildFiles:
    named = next((setup.system for setup in setups if setup.system), "")
    for folder in (*(folder for setup in setups for folder in setup.folders), "."):
        for system, (name, reader) in _READERS.items():
            path = posixpath.normpath(f"{folder}/{name}")
            if named in ("", system) and not path.startswith("..") and (file := read(inputs, path)):
                return reader(inputs, folder, file)
    if named and not any(setup.unread for setup in setups):
        raise UsageError(f"there is no {_READERS[named][0]} here", "run this in the project")
    return BuildFiles(".", Source("", ""))


@contextlib.contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1)
    try:
        yield pool
    except Interrupted:
        process.cancel()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _evaluators(
    debian: Debian | None, spec: Spec | None, sandbox: Sandbox
) -> Iterator[tuple[Scenario, Callable[[], Evaluation]]]:
    """The sides are compared on each architecture, so there each switch of debian/ is tried."""
    everywhere = {frozenset([name, ARCH]) for name in (debian.switches if debian else ())}
    if spec:
        groups = acting_together(spec.source, spec.switches) | everywhere
        for one in scenarios.plan(USUAL["rpm"], spec.switches, groups):
            yield one, partial(spec.evaluate, sandbox, one)
    if debian:
        groups = acting_together(debian.source, debian.switches) | everywhere
        for base in scenarios.deb_targets(debian.source, debian.inputs.glob("debian/*")):
            planned = scenarios.plan(base, debian.switches, groups)
            for one, control in zip(planned, debian.read_control(sandbox, planned), strict=True):
                yield one, partial(debian.evaluate, sandbox, one, control)


def _attempt(evaluate: Callable[[], Evaluation]) -> Evaluation | str:
    try:
        return evaluate()
    except Refused as refusal:
        return str(refusal)


def _side(
    format: Format,
    packaging: Debian | Spec,
    results: Mapping[Scenario, Evaluation | str],
    build: BuildFiles,
) -> Side:
    own = {scenario: result for scenario, result in results.items() if scenario.format == format}
    if isinstance(reason := own[USUAL[format]], str):
        raise UsageError(f"{packaging.source.path} cannot be evaluated", detail=reason)
    if not reason.setup.unread:  # then a scenario without a call has stopped before it
        own = {one: r if isinstance(r, str) else r.setup.unread or r for one, r in own.items()}
    evaluations = {
        one: result._replace(setup=build.understood(result.setup))
        for one, result in own.items()
        if not isinstance(result, str)
    }
    refusals = {one: result for one, result in own.items() if isinstance(result, str)}
    source, setup = packaging.source, evaluations[USUAL[format]].setup
    folders = {name: build.folder_of(name, setup) for name in sorted(MOVABLE_FOLDERS)}
    computed = Computed(source)
    return Side(format, source, packaging.switches, evaluations, refusals, computed, folders)
