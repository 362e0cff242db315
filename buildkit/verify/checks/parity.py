"""A variant's packages of each format ship the same files, bit for bit, with the same options."""

import os
import posixpath
import re
from collections.abc import Iterator

from buildkit.model.binaries import Member, page_words
from buildkit.model.findings import Finding, NotApplicable, Severity, Verdict
from buildkit.model.ownership import owners_of
from buildkit.model.paths import InstallPath
from buildkit.verify.checks.profile import configured, expected
from buildkit.verify.contents import data, mode, nature, own_files
from buildkit.verify.subject import Subject

_AS_CONFIGURED = "buildkit.toml asks for this difference"
_UNCOMPRESSED, _STEM = re.compile(r"^(/usr/share/(?:man|info|doc)/.*)\.(?:gz|bz2|xz|zst)$"), r"\1"
# Generated text here may well record how it was built.
_OF_THE_BUILD = ("includedir", "libdir", "bindir", "pythondir")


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
    return {
        subject.layout.typed(_UNCOMPRESSED.sub(_STEM, member.path)): member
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
        elif in_one[path].file.is_symlink() == in_other[path].file.is_symlink():
            yield from _compare_states(path, (one, in_one[path]), (other, in_other[path]))
    folders = {other.layout.typed(member.path): member for member in other.packages.folders()}
    for member in one.packages.folders():
        if twin := folders.get(path := one.layout.typed(member.path)):
            yield from _compare_states(path, (one, member), (other, twin))


def _compare_states(path: InstallPath, *sides: tuple[Subject, Member]) -> Iterator[Finding]:
    (one, first), (other, second) = sides
    names = one.variant.target.name, other.variant.target.name
    accepted = _AS_CONFIGURED if expected(one) != expected(other) else ""
    facts = {"mode": (mode(first), mode(second)), "owner": (first.owner, second.owner)}
    if first.file.is_symlink():
        facts = {"file": (_target(one, first), _target(other, second))}
    for code, (ours, theirs) in facts.items():
        if ours != theirs:
            message = f"{names[0]}: {ours}; {names[1]}: {theirs}"
            fix = "let the build or the package's keys set it, not a template or a hand-kept file"
            yield Finding("error", f"parity/{code}", str(path), message, fix)
    contents = _data(first), _data(second)
    if contents[0] != contents[1] and "/cmake/" not in first.path:
        is_generated = path.folder in _OF_THE_BUILD and b"\0" not in contents[0]
        is_doubtful = is_generated or _builder(one) != _builder(other)
        message = f"its bytes differ between {names[0]} and {names[1]}"
        fix = "put no time, flag or folder of the build into it, and let no template change it"
        severity: Severity = "warning" if is_doubtful else "error"
        yield Finding(severity, "parity/bytes", str(path), message, fix, accepted=accepted)


def _target(subject: Subject, link: Member) -> str:
    place = posixpath.join(posixpath.dirname(link.path), os.readlink(link.file))
    return f"a link to {subject.layout.typed(_UNCOMPRESSED.sub(_STEM, posixpath.normpath(place)))}"


def _data(member: Member) -> bytes:
    """Without the names of folders that differ between distros."""
    content = re.sub(rb"lib(64|/\w+-linux-gnu\w*)", b"lib", data(member))
    content = re.sub(rb"python3[.\d]*/(site|dist)-packages", b"python3", content)
    content = content.replace(b"/usr/lib/systemd", b"/lib/systemd")
    if member.path.startswith("/usr/share/man/"):  # debhelper recodes these
        return page_words(content)
    return content


def _builder(subject: Subject) -> str:
    """The system whose tools generated the files."""
    return subject.manifest.host or f"{subject.manifest.distro} {subject.manifest.release}"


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
