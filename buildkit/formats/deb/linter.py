"""lintian, with the target distro's profile."""

import re
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.formats import lint
from buildkit.model.binaries import BinaryPackage, Member
from buildkit.model.conditions import Target
from buildkit.model.findings import Verdict
from buildkit.model.project import Project
from buildkit.roots.host import distro_tool
from buildkit.system import ui

# fmt: off
_OVERRIDES = (
    ("initial-upload-closes-no-bugs", "*", "the upload is not to Debian's archive"),
    ("bad-distribution-in-changes-file", "*", "the series can be newer than lintian"),
    ("source-nmu-has-incorrect-version-number", "*", "the version names the series"),
    ("custom-compression-in-debian-rules", "*", "gzip is quick, and every series reads it"),
    ("override_dh_fixperms-does-not-call-dh_fixperms", "*", "the modes are those of the install"),
    ("debian-revision-is-zero", "*", "the rpms may start at release 0, and dpkg sorts it rightly"),
)
# fmt: on
_EXCUSES: dict[str, lint.Excuse] = {
    "custom-library-search-path": lint.searches_only_library_folders,
    "embedded-library": lint.is_the_library_itself,
    "library-not-linked-against-libc": lint.uses_no_libc,
    "program-not-linked-against-libc": lint.uses_no_libc,
    "shared-library-lacks-prerequisites": lint.uses_no_libc,
}
_WARNINGS = dict.fromkeys(
    [
        "appstream-metadata-legacy-format",
        "manual-page-from-template",
        "obsolete-crypt-alias",
        "obsolete-des-encryption",
        "privacy-breach-*",
        "source-contains-prebuilt-*",
        "source-contains-waf-binary",
        "source-is-missing",
    ],
    lint.UPSTREAM,
) | {"unstripped-binary-or-object": "a prebuilt file is shipped as it is: strip it at its source"}
_FIXES = {
    "*-not-linked-against-libc": lint.LINK_LIBC,
    "*-script-but-no-*-dep": "add the script's interpreter to the package's depends",
    "*description-line-too-long": "set project.description, in lines of under 80 characters",
    "arch-independent-package-contains-*": "set the package's arch-independent = false",
    "copyright-without-copyright-notice": "set project.copyright, with the years",
    "copyright-*": "make project.license name each licence that its license-file has",
    "custom-library-search-path": "remove the install rpath or -Wl,-rpath from the build files",
    "dir-or-file-in-*": f"{lint.MOVE}, or list it in project.not-installed",
    "embedded-library": "build against the distro's copy and add it to build-deps, or accept this",
    "file-directly-in-*": lint.MOVE,
    "file-in-usr-local": lint.MOVE,
    "missing-dep-for-interpreter": "add the script's interpreter to the package's depends",
    "missing-notice-file-for-apache-license": "have the build install NOTICE into {docdir}",
    "no-manual-page": "have the build install one, or accept this",
    "package-contains-*-file": lint.LEAVE_OUT,
    "package-installs-python-*": lint.LEAVE_OUT,
    "package-name-doesnt-match-sonames": "set the package's soversion or name",
    "shared-library-lacks-prerequisites": lint.LINK_LIBC,
    "synopsis-too-long": "set a shorter summary",
    "udev-rule-in-etc": lint.MOVE,
}
_RULES = lint.Rules("lintian", ["lintian-explain-tags"], _OVERRIDES, _EXCUSES, _WARNINGS, _FIXES)


class Lintian:
    name = "lintian"

    def check(
        self,
        project: Project,
        target: Target,
        packages: Sequence[BinaryPackage],
        members: Sequence[Member],
        source: Path | None,
        folder: Path,
    ) -> Verdict:
        files = [package.file for package in packages if not package.is_debug]
        files += filter(None, [source])
        profile = target.distro_name
        options = ["--no-cfg", "--allow-root", "--show-overrides", "--tag-display-limit=0"]
        done = distro_tool(["lintian", f"--profile={profile}", *options, *files], check=False)
        if done.returncode not in (0, 2):  # 2: it found errors
            raise Failure("lintian failed", detail=done.stderr)
        findings = []
        # A package's own override is shown after the comment that stands above it.
        line = r"^((?:N: .*\n)*)([EWO]): ([^:]+): (\S+) ?(.*)"
        for comment, kind, package, name, context in re.findall(line, done.stdout, re.MULTILINE):
            finding = _RULES.finding(
                lint.Tag(kind == "E", package, name, context), project, members
            )
            if kind == "O":
                reason = " ".join(re.findall(r"^N: (.*)", comment, re.MULTILINE))
                fix = "give the reason in a comment above the package's override"
                finding = finding._replace(accepted=reason, fix=fix)
            findings.append(finding)
        return Verdict(findings, f"{ui.count(len(files), 'package')}, by {profile}'s rules")
