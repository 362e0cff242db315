"""A variant's packages of each format ship the same files, and had the same options."""

import re
from collections.abc import Iterator

from buildkit.model.binaries import Member
from buildkit.model.findings import Finding, NotApplicable, Verdict
from buildkit.model.ownership import owners_of
from buildkit.model.paths import InstallPath
from buildkit.verify.checks.profile import configured, expected
from buildkit.verify.contents import nature, own_files
from buildkit.verify.subject import Subject

_AS_CONFIGURED = "buildkit.toml asks for this difference"


def check(subject: Subject) -> Verdict:
    twins = [
        other
        for other in subject.others
        if other.format != subject.format
        and other.variant._replace(target=subject.variant.target) == subject.variant
    ]
    if not twins:
        raise NotApplicable("no variant of another format to compare with")
    findings = [
        f
        for twin in twins
        for f in (*_compare_files(subject, twin), *_compare_options(subject, twin))
    ]
    return Verdict(findings, f"files and options of {', '.join(t.variant.id for t in twins)}")


def _files(subject: Subject) -> dict[InstallPath, Member]:
    """By their paths without the distro's layout, and before any compression."""
    uncompressed = re.compile(r"^(/usr/share/(?:man|info|doc)/.*)\.(?:gz|bz2|xz|zst)$")
    return {
        subject.layout.typed(uncompressed.sub(r"\1", member.path)): member
        for member in own_files(subject.packages)
    }


def _compare_files(one: Subject, other: Subject) -> Iterator[Finding]:
    in_one, in_other = _files(one), _files(other)
    # Where a distro's libdir is /usr/lib, a file below that folder has two typed paths.
    for path in [path for path in in_one if path not in in_other]:
        if (alias := other.layout.typed(path.on(one.layout))) in in_other and alias not in in_one:
            in_other[path] = in_other.pop(alias)
    for path in sorted({*in_one, *in_other}):
        ours, theirs = _describe(one, in_one.get(path)), _describe(other, in_other.get(path))
        if ours != theirs:
            first, second = (owners_of(side.project, side.variant, path) for side in (one, other))
            message = f"{one.variant.target.name}: {ours}; {other.variant.target.name}: {theirs}"
            fix = "install it alike on both, or state the difference with `when` in buildkit.toml"
            accepted = _AS_CONFIGURED if first != second else ""
            yield Finding("error", "parity/file", str(path), message, fix, accepted=accepted)


def _describe(subject: Subject, member: Member | None) -> str:
    if not member:
        return "not shipped"
    format, packages = subject.variant.target.format, subject.project.packages
    keys = {package.names.get(format): f"packages.{key}" for key, package in packages.items()}
    # debhelper turns a page that only includes another into a link.
    kind = "a manual page" if member.path.startswith("/usr/share/man/") else nature(member)
    return f"{kind} in {keys.get(member.package.name, member.package.name)}"


def _compare_options(one: Subject, other: Subject) -> Iterator[Finding]:
    ours, theirs = configured(one), configured(other)
    for name in sorted(name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name]):
        first, second = one.variant.target.name, other.variant.target.name
        message = f"{first}: {ours[name]}; {second}: {theirs[name]}"
        fix = "set it in buildkit.toml, not in a template or a hand-kept file"
        accepted = _AS_CONFIGURED if expected(one).get(name) != expected(other).get(name) else ""
        yield Finding("error", "parity/option", name, message, fix, accepted=accepted)
