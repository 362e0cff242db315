"""The deb and the rpm of a variant ship the same files, and had the same options."""

import re
from collections.abc import Iterable, Iterator

from buildkit.model.conditions import holding
from buildkit.model.paths import InstallPath
from buildkit.verify.checks.profile import configured, expected
from buildkit.verify.contents import nature, own_files
from buildkit.verify.findings import Finding, NotApplicable, Verdict
from buildkit.verify.packages import Member
from buildkit.verify.subject import Subject

_AS_CONFIGURED = "buildkit.toml asks for this difference"


def check(deb: Subject) -> Verdict:
    twins = [
        other
        for other in deb.others
        if other.format == "rpm"
        and other.variant._replace(target=deb.variant.target) == deb.variant
    ]
    if not twins:
        raise NotApplicable("no rpm variant to compare with")
    findings = [
        f for rpm in twins for f in (*_compare_files(deb, rpm), *_compare_options(deb, rpm))
    ]
    return Verdict(findings, f"files and options of {', '.join(t.variant.id for t in twins)}")


def _files(subject: Subject) -> dict[InstallPath, Member]:
    """By their paths without the distro's layout, and before any compression."""
    uncompressed = re.compile(r"^(/usr/share/(?:man|info|doc)/.*)\.(?:gz|bz2|xz|zst)$")
    return {
        subject.layout.typed(uncompressed.sub(r"\1", member.path)): member
        for member in own_files(subject.packages)
    }


def _compare_files(deb: Subject, rpm: Subject) -> Iterator[Finding]:
    in_deb, in_rpm = _files(deb), _files(rpm)
    # Where rpm's libdir is /usr/lib, a file below that folder has two typed paths.
    for path in [path for path in in_deb if path not in in_rpm]:
        if (alias := rpm.layout.typed(path.on(deb.layout))) in in_rpm and alias not in in_deb:
            in_rpm[path] = in_rpm.pop(alias)
    for path in sorted({*in_deb, *in_rpm}):
        ours, theirs = _describe(deb, in_deb.get(path)), _describe(rpm, in_rpm.get(path))
        if ours != theirs:
            meant = _claimants(deb, path) != _claimants(rpm, path)
            message = f"{deb.variant.target.name}: {ours}; {rpm.variant.target.name}: {theirs}"
            fix = "install it alike on both, or state the difference with `when` in buildkit.toml"
            finding = Finding("error", "parity/file", str(path), message, fix)
            yield finding._replace(accepted=_AS_CONFIGURED * meant)


def _describe(subject: Subject, member: Member | None) -> str:
    if not member:
        return "not shipped"
    keys = {
        p.names.get(subject.format): f"packages.{key}"
        for key, p in subject.project.packages.items()
    }
    # debhelper turns a page that only includes another into a link.
    kind = "a manual page" if member.path.startswith("/usr/share/man/") else nature(member)
    return f"{kind} in {keys.get(member.package.name, member.package.name)}"


def _claimants(subject: Subject, path: InstallPath) -> list[str]:
    """The packages to which the config gives this path."""
    variant, names = subject.variant, path.on(subject.layout).split("/")[1:]

    def covered(globs: Iterable[InstallPath]) -> bool:
        return any(
            len(patterns) <= len(names) and all(map(re.Pattern.fullmatch, patterns, names))
            for patterns in (glob.regexes(subject.layout) for glob in globs)
        )

    if covered(item.value for item in holding(subject.project.not_installed, variant)):
        return []
    return [
        package.key
        for package in subject.project.packages_for(variant)
        for globs in [[glob for rule in holding(package.files, variant) for glob in rule.value]]
        for units in [[InstallPath("unitdir", unit) for unit in package.units]]
        if covered([*globs, *units, *(link for link, _ in package.links)])
        and not covered(item.value for item in holding(package.exclude, variant))
    ]


def _compare_options(deb: Subject, rpm: Subject) -> Iterator[Finding]:
    ours, theirs = configured(deb), configured(rpm)
    for name in sorted(name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name]):
        message = (
            f"{deb.variant.target.name}: {ours[name]}; {rpm.variant.target.name}: {theirs[name]}"
        )
        fix = "set it in buildkit.toml, not in a template or a hand-kept file"
        meant = expected(deb).get(name) != expected(rpm).get(name)
        yield Finding("error", "parity/option", name, message, fix, accepted=_AS_CONFIGURED * meant)
