"""How the packages differ from the previous ones, in names, files and dependencies."""

import os
import re
from collections.abc import Iterator, Set

from buildkit.model.binaries import BinaryPackage, Member
from buildkit.model.findings import Finding, Verdict
from buildkit.system import ui
from buildkit.verify.contents import data, mode, own_files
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
        one, other = before[name], after[name]
        findings += _differences("dependency", _relations(one, other), _relations(other, one))
    earlier = {member.place: member for member in (*own_files(old), *old.folders())}
    for member in (*own_files(new), *new.folders()):
        if member.place in earlier:
            findings += _changes(earlier[member.place], member)
    found = ui.count(len(findings), "difference") if findings else "no difference"
    return Verdict(findings, f"{found} from {old.version} in names, files and dependencies")


def _changes(old: Member, new: Member) -> Iterator[Finding]:
    facts = {"mode": (mode(old), mode(new)), "owner": (old.owner, new.owner)}
    if old.file.is_symlink() or new.file.is_symlink():
        facts = {"link": (_target(old), _target(new))}
    for what, (before, after) in facts.items():
        if before != after:
            fix = "if that is not meant, correct the build or the package's keys"
            message = f"its {what} was {before}, and is {after}"
            yield Finding("note", f"changes/{what}", new.place, message, fix)
    if "link" not in facts and data(old) != data(new):
        fix = "if that is not meant, look at what the build installs"
        yield Finding("note", "changes/bytes", new.place, "its bytes have changed", fix)


def _target(member: Member) -> str:
    return os.readlink(member.file) if member.file.is_symlink() else "none"


def _files(packages: PackageSet, name: str) -> set[str]:
    return {member.place for member in own_files(packages) if member.package.name == name}


def _relations(package: BinaryPackage, other: BinaryPackage) -> set[str]:
    """A pin on the package's own version is the same pin in every release.

    Without those that `other` has word for word.
    """
    upstream = package.version.rpartition("-")[0] or package.version
    own = rf"(?<== )({re.escape(package.version)}|{re.escape(upstream)})(?=\)|$)"
    return {
        f"{package.name}: {kind} {re.sub(own, '<version>', clause)}"
        for kind, clauses in package.relations.items()
        for clause in clauses
        if clause not in other.relations.get(kind, ())
    }


def _differences(what: str, old: Set[str], new: Set[str]) -> Iterator[Finding]:
    for place in sorted(old ^ new):
        word = "added" if place in new else "removed"
        yield Finding("note", f"changes/{what}-{word}", place, f"{what} {word}", _FIXES[what])
