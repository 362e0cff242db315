"""The packages are of the profile that their version claims."""

import re
from collections.abc import Iterator

from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.findings import Finding, Verdict
from buildkit.model.versions import HOST_SUFFIX, profile_suffix
from buildkit.system import ui
from buildkit.verify.binaries import binaries
from buildkit.verify.subject import Subject

_SANITIZER = re.compile(r"__(a|t|l|ub)san_|lib(a|t|l|ub)san\.so")
_FIX = "remove what overrides the profile: a template, a hand-kept file, a build file or CFLAGS"


def configured(subject: Subject) -> dict[str, str]:
    """The options that the build had."""
    return {name: _text(value) for name, value in subject.manifest.configured.options.items()}


def expected(subject: Subject, variant: Variant | None = None) -> dict[str, str]:
    settings = subject.project.options_for(variant or subject.variant)
    return {name: _text(setting.value) for name, setting in settings.items()}


def _text(value: object) -> str:
    """A build system's versions differ in the types of its own options."""
    if isinstance(value, list | tuple):
        return ",".join(value) or "none"
    return str(value).lower() if isinstance(value, bool) else str(value)


def check(subject: Subject) -> Verdict:
    profile, actual, wanted = subject.variant.profile, configured(subject), expected(subject)
    findings = [
        Finding(
            "error",
            "profile/version",
            package.name,
            f"{package.version} does not show that this is a {profile} build",
            "keep the rendered file's revision suffix in a hand-kept one",
        )
        for package in subject.packages.all
        if _marks(subject, package.version) != profile_suffix(profile)
    ]
    for name in (name for name in wanted if actual.get(name) != wanted[name]):
        if name not in actual and ":" in name:
            continue  # of a subproject that this build did without
        others = (subject.variant._replace(profile=other) for other in subject.project.profiles)
        had = actual.get(name, "no such option")
        message = f"{subject.plan.system.name} had {had}, but {profile} means {wanted[name]}"
        if alike := [v.profile for v in others if expected(subject, v).get(name) == had]:
            message += f"; that is the value of {', '.join(alike)}"
        findings.append(Finding("error", "profile/option", name, message, _FIX))
    if profile == RELEASE:
        findings += _development_builds(subject)
    return Verdict(findings, f"{profile}, with {ui.count(len(wanted), 'option')}")


def _marks(subject: Subject, version: str) -> str:
    """What follows the config's revision and the mark of a host build, from the first ~ on."""
    rest = version.rpartition("-")[2].removeprefix(subject.project.version.revision)
    return "".join(rest.replace(HOST_SUFFIX, "", 1).partition("~")[1:])


def _development_builds(subject: Subject) -> Iterator[Finding]:
    for binary in binaries(subject.packages):
        levels = {
            [flag for flag in ["-O0", *flags] if flag.startswith("-O")][-1]
            for flags in binary.compiler_flags
        }
        names = [*binary.elf.needed, *(symbol.name for symbol in binary.elf.symbols)]
        signs = {
            "with a sanitizer": any(map(_SANITIZER.match, names)),
            "with coverage counters": b".gcda\0" in binary.member.file.read_bytes(),
            "without optimisation": levels == {"-O0"},
        }
        for sign in filter(signs.get, signs):
            message = f"built {sign}, under a release version"
            yield Finding("error", "profile/not-a-release", binary.member.place, message, _FIX)
