"""The checks of a stack: each member's own, and those that only the whole can fail."""

import re
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.formats import FORMATS
from buildkit.model.findings import Finding, Result
from buildkit.model.manifest import Manifest, read_manifest
from buildkit.model.paths import Layout
from buildkit.model.stack import Step
from buildkit.pipeline.extras import Offer
from buildkit.pipeline.plan import Plan
from buildkit.pipeline.stack import Lineup, step_of
from buildkit.system.files import file_digest, remove
from buildkit.verify.binaries import binaries, public_libraries
from buildkit.verify.packages import PackageSet, read_package
from buildkit.verify.runner import run_checks
from buildkit.verify.subject import Candidate, previous_packages


def check_stack(
    lineup: Lineup,
    candidates: Sequence[Candidate],
    chosen: Mapping[str, bool],
    previous: Mapping[str, Path],
    jobs: int,
) -> list[Result]:
    """`previous` has the last release of each member that has one, checked here or not."""
    results: list[Result] = []
    for member in dict.fromkeys(one.plan.project.name for one in candidates):
        own = [
            one._replace(plan=lineup.offering(one.plan, lineup.others(step_of(one.plan))))
            for one in candidates
            if one.plan.project.name == member
        ]
        found = run_checks(own, chosen, previous.get(member), jobs)
        results += [one._replace(variant=f"{member}/{one.variant}") for one in found]
    plans = [one.plan for one in candidates]
    if chosen.get("abi"):
        scratch = Path(tempfile.mkdtemp(prefix="buildkit-verify-"))
        try:
            results += _Rebuilds(lineup, results, previous, scratch).check(plans)
        finally:
            remove(scratch)
    if chosen.get("install"):
        systems = {
            (
                p.variant.target.distro_name,
                p.variant.target.release,
                p.variant.arch,
                p.variant.profile,
            ): p
            for p in reversed(plans)
        }
        results += [_together(lineup, plan) for plan in reversed(systems.values())]
    return results


def _together(lineup: Lineup, plan: Plan) -> Result:
    start, steps = time.monotonic(), [step_of(plan), *lineup.others(step_of(plan))]
    name, members = f"stack/{plan.variant.id}", ", ".join(sorted(step.member for step in steps))
    offer = Offer(lineup.offering(plan, steps))
    try:
        offer.root_with_all().prepare((), lambda: None, lambda line: None)
    except Failure as failure:
        fix = "give each file to one member, and correct the dependencies between them"
        message, detail = "they cannot be installed together", failure.detail or failure.message
        finding = Finding("error", "install/together", members, message, fix, detail)
        return _result(name, "install", members, [finding.under(plan.project.accepted)])
    return Result(name, "install", "passed", f"{members} together", (), time.monotonic() - start)


class _Rebuilds:
    """Finds the members whose packages were built against another ABI than the one below has."""

    def __init__(
        self, lineup: Lineup, results: Sequence[Result], previous: Mapping[str, Path], scratch: Path
    ) -> None:
        self._lineup, self._results = lineup, results
        self._previous, self._scratch = previous, scratch

    def check(self, plans: Sequence[Plan]) -> Iterator[Result]:
        changed = {step_of(plan): self._changed_sonames(step_of(plan)) for plan in plans}
        others = (other for plan in plans for other in self._lineup.others(step_of(plan)))
        for step in dict.fromkeys([*changed, *others]):
            if below := [one for one in self._lineup.order.below(step) if one in changed]:
                findings = [*self._since_release(step, {one: changed[one] for one in below})]
                if step in changed:
                    findings += self._since_build(step, below)
                accepted = self._lineup.stack.members[step.member].project.accepted
                scope = f"built on {', '.join(one.member for one in below)}"
                findings = [finding.under(accepted) for finding in findings]
                yield _result(f"{step.member}/{step.variant.id}", "rebuild", scope, findings)

    def _released(self, step: Step) -> PackageSet:
        folder, reader = self._previous.get(step.member), FORMATS[step.variant.target.format].reader
        packages = previous_packages(folder, step.variant) if folder else []
        return PackageSet(packages, reader, self._scratch)

    def _changed_sonames(self, step: Step) -> set[str]:
        """Those of the last release that are gone, or that broke."""
        libdir = Layout.of(step.variant).folder("libdir")
        if not (before := public_libraries(self._released(step), libdir)):
            return set()
        reader, name = (
            FORMATS[step.variant.target.format].reader,
            f"{step.member}/{step.variant.id}",
        )
        packages = [read_package(reader, file) for file in self._lineup.packages_of(step)]
        now = public_libraries(PackageSet(packages, reader, self._scratch), libdir)
        findings = (
            f for result in self._results if result.variant == name for f in result.findings
        )
        broken = {finding.place for finding in findings if finding.code == "abi/break"}
        sound = {one.elf.soname for one in now if one.member.place not in broken}
        return {one.elf.soname for one in before} - sound

    def _since_release(
        self, step: Step, changed: Mapping[Step, Collection[str]]
    ) -> Iterator[Finding]:
        if not any(changed.values()) or not (released := self._released(step)).all:
            return
        needed = {soname for one in binaries(released) for soname in one.elf.needed}
        version = self._lineup.stack.members[step.member].project.version.full
        is_bumped = not re.fullmatch(rf"{re.escape(version)}([+~].*)?", released.version)
        for other, sonames in changed.items():
            for soname in sorted(needed.intersection(sonames)):
                message = (
                    f"{step.member} must be rebuilt: its release {released.version} uses {soname}, "
                    f"whose ABI {other.member} has changed"
                )
                if is_bumped:
                    yield Finding("note", "abi/rebuild", soname, message, "release them together")
                else:
                    fix = f"in {step.member}, run: buildkit bump revision"
                    yield Finding("error", "abi/rebuild", soname, message, fix)

    def _since_build(self, step: Step, below: Sequence[Step]) -> Iterator[Finding]:
        """With --no-build, a member below may have been packaged again by itself."""
        manifest = read_manifest(
            self._lineup.stack.members[step.member].dist(step.variant), Manifest
        )
        used = set(manifest.built_against.values()) if manifest else set()
        offered = (
            file for one in self._lineup.order.below(step) for file in self._lineup.packages_of(one)
        )
        if not used or not used <= {*map(file_digest, offered)}:
            names = ", ".join(one.member for one in below)
            message = (
                f"{step.member} must be rebuilt: it was not built against these packages of {names}"
            )
            yield Finding("error", "abi/stale", step.member, message, "run: buildkit package")


def _result(name: str, check: str, scope: str, findings: Sequence[Finding]) -> Result:
    stands = any(one.severity == "error" and not one.accepted for one in findings)
    return Result(name, check, "failed" if stands else "passed", scope, findings)
