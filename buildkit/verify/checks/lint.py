"""lintian and rpmlint, set up for the target instead of the distro that they come from."""

import json
import re

from buildkit.errors import Failure
from buildkit.model.project import Acceptance
from buildkit.roots.host import distro_tool
from buildkit.system import ui
from buildkit.verify.findings import Finding, Verdict
from buildkit.verify.subject import Subject

_NO_LIBC = "the linker leaves out libc where nothing of it is used"
_ONE_VERSION = "Tizen installs one version of a library, in a package without the soversion"
_DEBUG_FILES = "a file of debug info is not loaded, and its links lead into the main package"
# fmt: off
_OVERRIDES = tuple(Acceptance(*row) for row in (
    ("lintian/initial-upload-closes-no-bugs", "*", "the upload is not to Debian's archive"),
    ("lintian/bad-distribution-in-changes-file", "*", "the series can be newer than lintian"),
    ("lintian/source-nmu-has-incorrect-version-number", "*", "the version names the series"),
    ("lintian/custom-compression-in-debian-rules", "*", "gzip is quick, and every series reads it"),
    ("lintian/brace-expansion-in-debhelper-config-file", "*",
     "only braces let debhelper take whichever of several globs match"),
    ("lintian/shared-library-lacks-prerequisites", "*", _NO_LIBC),
    ("rpmlint/no-signature", "*", "a release signs packages after it has checked them"),
    ("rpmlint/unknown-key", "*", "the release's own key is not in this machine's rpm database"),
    ("rpmlint/no-buildroot-tag", "*", "rpm has ignored that tag since 4.6"),
    ("rpmlint/hardcoded-packager-tag", "*", "it carries the maintainer, as the deb does"),
    ("rpmlint/no-group-tag", "*", "rpm has not needed a group since 4.6"),
    ("rpmlint/no-documentation", "*", "Tizen's images carry no documentation"),
    ("rpmlint/no-manual-page-for-binary", "*", "Tizen's images carry no manual pages"),
    ("rpmlint/no-dependency-on", "*: locales-*", "a name's ending such as -doc is no language"),
    ("rpmlint/no-binary", "*", "a dev or meta package's paths and pins differ by architecture"),
    ("rpmlint/static-library-without-debuginfo", "*", "rpm itself strips static libraries"),
    ("rpmlint/no-major-in-name", "*", _ONE_VERSION),
    ("rpmlint/shlib-policy-name-error", "*", _ONE_VERSION),
    ("rpmlint/outside-libdir-files", "*", _ONE_VERSION),
    ("rpmlint/non-versioned-file-in-library-package", "*", _ONE_VERSION),
    ("rpmlint/requires-on-release", "*", "siblings must come from one build, profile included"),
    ("rpmlint/missing-hash-section", "*", "glibc reads .gnu.hash, which the library has"),
    ("rpmlint/shared-library-without-dependency-information", "*", _NO_LIBC),
    ("rpmlint/incoherent-version-in-changelog", "*~*", "~host and ~<profile> mark the build"),
    ("rpmlint/invalid-url", "*Source0*", "the tarball is made from the commit, not downloaded"),
    ("rpmlint/unstripped-binary-or-object", "*-debuginfo: *", _DEBUG_FILES),
    ("rpmlint/dangling-relative-symlink", "*-debuginfo: *", _DEBUG_FILES),
))
# fmt: on
_CONFIG_KEYS = {
    "copyright-without-copyright-notice": "project.copyright, with the years",
    "description-line-too-long": "project.description, in lines of under 80 characters",
    "extended-description-line-too-long": "project.description, in lines of under 80 characters",
    "name-repeated-in-summary": "project.summary, without the project's name",
    "no-url-tag": "project.homepage",
    "package-name-doesnt-match-sonames": "the package's soversion or name",
    "summary-too-long": "a shorter summary",
    "synopsis-too-long": "a shorter summary",
}


def lintian(subject: Subject) -> Verdict:
    files = [package.file for package in subject.packages.main]
    files += filter(None, [subject.source])
    profile = subject.variant.target.distro_name
    options = ["--no-cfg", "--allow-root", "--show-overrides", "--tag-display-limit=0"]
    done = distro_tool(["lintian", f"--profile={profile}", *options, *files], check=False)
    if done.returncode not in (0, 2):  # 2: it found errors
        raise Failure("lintian failed", detail=done.stderr)
    findings = []
    # A package's own override is shown after the comment that stands above it.
    line = r"^((?:N: .*\n)*)([EWO]): ([^:]+): (\S+) ?(.*)"
    for comment, kind, package, tag, context in re.findall(line, done.stdout, re.MULTILINE):
        finding = _finding("lintian", kind, package, tag, context, "lintian-explain-tags")
        if kind == "O":
            reason = " ".join(re.findall(r"^N: (.*)", comment, re.MULTILINE))
            fix = "give the reason in a comment above the package's override"
            finding = finding._replace(accepted=reason, fix=fix)
        findings.append(finding)
    return Verdict(findings, f"{ui.count(len(files), 'package')}, by {profile}'s rules")


def rpmlint(subject: Subject) -> Verdict:
    files = [package.file for package in subject.packages.all]
    files += filter(None, [subject.source])
    settings = {
        "CompressExtension": "gz",
        "UseEnchant": False,
        "UseDebugSource": False,
        "ValidLicenses": re.findall(r"[^\s()]+", subject.project.license),
    }
    folder = subject.new_folder()
    config = folder / "tizen.toml"
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    )
    config.write_text("".join(lines), encoding="utf-8")
    done = distro_tool(["rpmlint", "--config", config, *files], cwd=folder, check=False)
    if f" {len(files)} packages and 0 specfiles checked" not in done.stdout:
        raise Failure("rpmlint failed", detail=done.stderr or done.stdout)
    line = r"^(\S+)\.(\w+)(?::\d+)?: ([EW]): (\S+) ?(.*)"
    findings = [
        _finding("rpmlint", kind, name, tag, context, "rpmlint --explain")
        for package, arch, kind, tag, context in re.findall(line, done.stdout, re.MULTILINE)
        for name in [f"{package} source" if arch in ("src", "spec") else package]
    ]
    return Verdict(findings, f"{ui.count(len(files), 'package')}, set up for Tizen")


def _finding(tool: str, kind: str, package: str, tag: str, context: str, explain: str) -> Finding:
    return Finding(
        "error" if kind == "E" else "warning",
        f"{tool}/{tag}",
        ": ".join(filter(None, [package, context.strip()])),
        tag.replace("-", " "),
        f"set {_CONFIG_KEYS[tag]}" if tag in _CONFIG_KEYS else f"`{explain} {tag}` says how",
    ).under(_OVERRIDES)
