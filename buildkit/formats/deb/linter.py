"""lintian, with the target distro's profile."""

import re
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.formats.lint import NO_LIBC, Tags
from buildkit.model.binaries import BinaryPackage
from buildkit.model.conditions import Target
from buildkit.model.findings import Verdict
from buildkit.model.project import Project
from buildkit.roots.host import distro_tool
from buildkit.system import ui

# fmt: off
_TAGS = Tags("lintian", "lintian-explain-tags", (
    ("initial-upload-closes-no-bugs", "*", "the upload is not to Debian's archive"),
    ("bad-distribution-in-changes-file", "*", "the series can be newer than lintian"),
    ("source-nmu-has-incorrect-version-number", "*", "the version names the series"),
    ("custom-compression-in-debian-rules", "*", "gzip is quick, and every series reads it"),
    ("debian-revision-is-zero", "*", "the rpms may start at release 0, and dpkg sorts it rightly"),
    ("shared-library-lacks-prerequisites", "*", NO_LIBC),
))
# fmt: on


class Lintian:
    name = "lintian"

    def check(
        self,
        project: Project,
        target: Target,
        packages: Sequence[BinaryPackage],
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
        for comment, kind, package, tag, context in re.findall(line, done.stdout, re.MULTILINE):
            finding = _TAGS.finding(kind, package, tag, context)
            if kind == "O":
                reason = " ".join(re.findall(r"^N: (.*)", comment, re.MULTILINE))
                fix = "give the reason in a comment above the package's override"
                finding = finding._replace(accepted=reason, fix=fix)
            findings.append(finding)
        return Verdict(findings, f"{ui.count(len(files), 'package')}, by {profile}'s rules")
