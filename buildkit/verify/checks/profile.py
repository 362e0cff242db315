"""The packages are of the profile that their version claims."""

from collections.abc import Iterator

from buildkit.errors import Failure
from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.versions import profile_suffix
from buildkit.system import ui
from buildkit.verify.elf import elf_files
from buildkit.verify.findings import Finding, Verdict
from buildkit.verify.subject import Subject

_FIX = "remove what overrides the profile: a template, a hand-kept file, meson.build or CFLAGS"


def configured(subject: Subject) -> dict[str, str]:
    """The options that meson had."""
    if "meson" not in subject.manifest:
        raise Failure("the manifest does not record meson's options; build the packages again")
    return {name: _text(value) for name, value in subject.manifest["meson"]["options"].items()}


def expected(subject: Subject, variant: Variant | None = None) -> dict[str, str]:
    settings = subject.project.options_for(variant or subject.variant)
    return {name: _text(setting.value) for name, setting in settings.items()}


def _text(value: object) -> str:
    """meson's versions differ in the types of their own options."""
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
        if not package.version.endswith(profile_suffix(profile))
    ]
    for name in (name for name in wanted if actual.get(name, wanted[name]) != wanted[name]):
        others = (subject.variant._replace(profile=other) for other in subject.project.profiles)
        alike = [v.profile for v in others if expected(subject, v).get(name) == actual[name]]
        message = f"meson had {actual[name]}, but {profile} means {wanted[name]}"
        message += f"; that is the value of {', '.join(alike)}" * bool(alike)
        findings.append(Finding("error", "profile/option", name, message, _FIX))
    if profile == RELEASE:
        findings += _development_builds(subject)
    return Verdict(findings, f"{profile}, with {ui.count(len(wanted), 'option')}")


def _development_builds(subject: Subject) -> Iterator[Finding]:
    for elf in elf_files(subject.packages):
        levels = {
            [flag for flag in ["-O0", *flags] if flag.startswith("-O")][-1]
            for flags in elf.compiler_flags(subject.packages)
        }
        signs = {
            "with a sanitizer": elf.has(r" __(a|t|l|ub)san_|\[lib(a|t|l|ub)san\.so"),
            "with coverage counters": b".gcda\0" in elf.member.file.read_bytes(),
            "without optimisation": levels == {"-O0"},
        }
        for sign in filter(signs.get, signs):
            message = f"built {sign}, under a release version"
            yield Finding("error", "profile/not-a-release", elf.member.place, message, _FIX)
