"""How the packages differ from the previous ones, in names, files and dependencies."""

import re
from collections.abc import Iterator, Set

from buildkit.model.binaries import BinaryPackage
from buildkit.model.findings import Finding, Verdict
from buildkit.system import ui
from buildkit.verify.contents import own_files
from buildkit.verify.packages import PackageSet
from buildkit.verify.subject import Subject

_FIXES = {
    "package": "if it was renamed, name the old one in the new one's `replaces`",
    "file": "if that is not meant, adjust the package's `files`",
    "dependency": "if that is not meant, adjust the package's dependencies",
}


def check(subject: Subject) -> Verdict:
    old, new = subject.previous, subject.packages
    before, after = ({package.name: package for package in side.main} for side in (old, new))
    findings = list(_differences("package", before.keys(), after.keys()))
    for name in sorted(before.keys() & after.keys()):
        findings += _differences("file", _files(old, name), _files(new, name))
        findings += _differences("dependency", _relations(before[name]), _relations(after[name]))
    found = ui.count(len(findings), "difference") if findings else "no difference"
    return Verdict(findings, f"{found} from {old.version} in names, files and dependencies")


def _files(packages: PackageSet, name: str) -> set[str]:
    return {member.place for member in own_files(packages) if member.package.name == name}


def _relations(package: BinaryPackage) -> set[str]:
    """A pin on the package's own version is the same pin in every release."""
    upstream = package.version.rpartition("-")[0] or package.version
    own = rf"(?<== )({re.escape(package.version)}|{re.escape(upstream)})(?=\)|$)"
    return {
        f"{package.name}: {kind} {re.sub(own, '<version>', clause)}"
        for kind, clauses in package.relations.items()
        for clause in clauses
    }


def _differences(what: str, old: Set[str], new: Set[str]) -> Iterator[Finding]:
    for place in sorted(old ^ new):
        word = "added" if place in new else "removed"
        yield Finding("note", f"changes/{what}-{word}", place, f"{what} {word}", _FIXES[what])
