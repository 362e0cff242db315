"""Evaluates all of a project's hand-written packaging."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.legacy import scenarios
from buildkit.adopt.legacy.debian import Debian
from buildkit.adopt.legacy.meson_project import MesonProject, read_project
from buildkit.adopt.legacy.model import Evaluation, Refused, Scenario, Switch
from buildkit.adopt.legacy.sandbox import Sandbox, sandbox_of
from buildkit.adopt.legacy.scenarios import USUAL
from buildkit.adopt.legacy.sources import Place, Source, find_spec, read
from buildkit.adopt.legacy.spec import Spec
from buildkit.adopt.legacy.switches import ARCH, acting_together
from buildkit.errors import Interrupted, UsageError
from buildkit.facts.distros import Format
from buildkit.roots.host import require_tools
from buildkit.system import process
from buildkit.system.inputs import Inputs


class Side(NamedTuple):
    """The packaging of one format."""

    format: Format
    source: Source  # the file that calls meson
    switches: Mapping[str, Switch]
    evaluations: Mapping[Scenario, Evaluation]
    refusals: Mapping[Scenario, str]

    @property
    def usual(self) -> Evaluation:
        return self.evaluations[USUAL[self.format]]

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
        parts += [scenario.arch] * (scenario.arch != base.arch)
        if scenario.release != base.release:
            parts.append(f"{scenario.distro.title()} {scenario.release}")
        return ", ".join(parts)

    def place_of_option(self, name: str, value: str = "") -> Place:
        option = rf"(-D\s*|--){re.escape(name).replace('_', '[_-]')}"
        exact = [rf"{option}[= ]['\"]?{re.escape(value)}(?![\w.-])"] * bool(value)
        calls = r"(?<![\w.-])(meson(?!\s*[<>=])|dh_auto_configure|dh)(\s|$)"
        return self.source.find(*exact, rf"{option}(?![\w.-])", rf"^[^:]*{calls}")


class Survey(NamedTuple):
    inputs: Inputs
    meson: MesonProject
    debian: Debian | None
    spec: Spec | None
    sides: Mapping[Format, Side]


def survey(folder: Path, spec_path: str = "") -> Survey:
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
        first = next(iter(jobs.values())).result()
        meson = read_project(inputs, () if isinstance(first, str) else first.setup.folders)
        results = {scenario: job.result() for scenario, job in jobs.items()}
    packagings: dict[Format, Debian | Spec | None] = {"deb": debian, "rpm": spec}
    sides = {format: _side(format, one, results) for format, one in packagings.items() if one}
    return Survey(inputs, meson, debian, spec, sides)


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
        planned = scenarios.plan(USUAL["deb"], debian.switches, groups)
        if debian.source.search("(?i)vendor"):
            planned += scenarios.plan(scenarios.usual("debian"), {}, ())
        for one, control in zip(planned, debian.read_control(sandbox, planned), strict=True):
            yield one, partial(debian.evaluate, sandbox, one, control)


def _attempt(evaluate: Callable[[], Evaluation]) -> Evaluation | str:
    try:
        return evaluate()
    except Refused as refusal:
        return str(refusal)


def _side(
    format: Format, packaging: Debian | Spec, results: Mapping[Scenario, Evaluation | str]
) -> Side:
    own = {scenario: result for scenario, result in results.items() if scenario.format == format}
    if isinstance(reason := own[USUAL[format]], str):
        raise UsageError(f"{packaging.source.path} cannot be evaluated", detail=reason)
    evaluations = {one: result for one, result in own.items() if not isinstance(result, str)}
    refusals = {one: result for one, result in own.items() if isinstance(result, str)}
    return Side(format, packaging.source, packaging.switches, evaluations, refusals)
