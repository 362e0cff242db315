"""Runs every check, and sorts what they find."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from buildkit.adopt.audit import comparison, dependencies, licenses, options, packages, versions
from buildkit.adopt.audit.findings import CONTRADICTIONS, DIFFERENCES, Finding
from buildkit.adopt.legacy.existing import Existing
from buildkit.errors import UsageError, nearest
from buildkit.system.files import digest
from buildkit.workspace.sync import read_lock

_CHECKS = (
    options.check_calls,
    options.check_macros,
    versions.check_version,
    versions.check_meson_version,
    versions.check_dates,
    licenses.check_license,
    packages.check_controls,
    packages.check_install_files,
    packages.check_siblings,
    packages.check_rpm_marks,
)
_COMPARISONS = (
    comparison.compare_switches,
    comparison.compare_options,
    packages.compare_packages,
    dependencies.compare_dependencies,
)
_OF_OPTIONS = (
    options.check_calls,
    options.check_macros,
    comparison.compare_switches,
    comparison.compare_options,
)
_CODES = (*CONTRADICTIONS, *DIFFERENCES)


class Report(NamedTuple):
    contradictions: list[Finding]
    differences: list[Finding]
    accepted: list[Finding]
    idle: list[str]  # the accepted names that no finding has


def findings_of(existing: Existing) -> list[Finding]:
    """Of several with one name the first counts, which is from the simplest scenario."""
    named: dict[str, Finding] = {}
    for check in (*_CHECKS, *_COMPARISONS) if len(existing.sides) == 2 else _CHECKS:
        for finding in () if existing.unread and check in _OF_OPTIONS else check(existing):
            named.setdefault(finding.name, finding)
    return sorted(named.values(), key=lambda finding: _CODES.index(finding.code))


def check_names(accepted: Sequence[str]) -> None:
    for name in accepted:
        code = name.partition(":")[0]
        if not any(fnmatchcase(known, code) for known in _CODES):
            raise UsageError(f"no finding has the code {code}", nearest(code, _CODES))


def audit(existing: Existing, accepted: Sequence[str]) -> Report:
    def accepts(name: str, finding: Finding) -> bool:
        return name in (finding.code, finding.name) or fnmatchcase(finding.name, name)

    findings = findings_of(existing)
    if _is_rendered(existing):  # the config then says that the formats are to differ
        findings = [finding for finding in findings if finding.is_contradiction]
    waved = [one for one in findings if any(accepts(name, one) for name in accepted)]
    left = [one for one in findings if one not in waved]
    return Report(
        [one for one in left if one.is_contradiction],
        [one for one in left if not one.is_contradiction],
        waved,
        [name for name in accepted if not any(accepts(name, one) for one in waved)],
    )


def _is_rendered(existing: Existing) -> bool:
    record = read_lock(existing.inputs.folder)
    return all(side.source.path in record for side in existing.sides.values()) and all(
        digest(existing.inputs.text(path) or "") == sha for path, sha in record.items()
    )


def refusals(existing: Existing) -> Iterator[str]:
    """The scenarios in which the packaging stops, once for each reason."""
    for reason in existing.unread:
        yield f"the build options and switches, for {reason.splitlines()[0]}"
    for side in existing.sides.values():
        reasons: dict[str, str] = {}
        for scenario, reason in side.refusals.items():
            reasons.setdefault(reason.partition("\n")[0].strip(), side.describe(scenario))
        yield from (f"{side.source.path} with {one}: {reason}" for reason, one in reasons.items())
