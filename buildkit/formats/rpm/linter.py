"""rpmlint, set up for the target instead of the distro that it comes from."""

import json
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

_ONE_VERSION = "Tizen installs one version of a library, in a package without the soversion"
_DEBUG_FILES = "a file of debug info is not loaded, and its links lead into the main package"
# fmt: off
_TAGS = Tags("rpmlint", "rpmlint --explain", (
    ("no-signature", "*", "a release signs packages after it has checked them"),
    ("unknown-key", "*", "the release's own key is not in this machine's rpm database"),
    ("no-buildroot-tag", "*", "rpm has ignored that tag since 4.6"),
    ("hardcoded-packager-tag", "*", "it carries the maintainer, as the deb does"),
    ("no-group-tag", "*", "rpm has not needed a group since 4.6"),
    ("no-documentation", "*", "Tizen's images carry no documentation"),
    ("no-manual-page-for-binary", "*", "Tizen's images carry no manual pages"),
    ("no-dependency-on", "*: locales-*", "a name's ending such as -doc is no language"),
    ("no-binary", "*", "a dev or meta package's paths and pins differ by architecture"),
    ("static-library-without-debuginfo", "*", "rpm itself strips static libraries"),
    ("no-major-in-name", "*", _ONE_VERSION),
    ("shlib-policy-name-error", "*", _ONE_VERSION),
    ("outside-libdir-files", "*", _ONE_VERSION),
    ("non-versioned-file-in-library-package", "*", _ONE_VERSION),
    ("requires-on-release", "*", "siblings must come from one build, profile included"),
    ("missing-hash-section", "*", "glibc reads .gnu.hash, which the library has"),
    ("shared-library-without-dependency-information", "*", NO_LIBC),
    ("incoherent-version-in-changelog", "*~*", "~host and ~<profile> mark the build"),
    ("invalid-url", "*Source0*", "the tarball is made from the commit, not downloaded"),
    ("unstripped-binary-or-object", "*-debuginfo: *", _DEBUG_FILES),
    ("dangling-relative-symlink", "*-debuginfo: *", _DEBUG_FILES),
))
# fmt: on


class Rpmlint:
    name = "rpmlint"

    def check(
        self,
        project: Project,
        target: Target,
        packages: Sequence[BinaryPackage],
        source: Path | None,
        folder: Path,
    ) -> Verdict:
        files = [package.file for package in packages]
        files += filter(None, [source])
        settings = {
            "CompressExtension": "gz",
            "UseEnchant": False,
            "UseDebugSource": False,
            "ValidLicenses": re.findall(r"[^\s()]+", project.license),
        }
        config = folder / "target.toml"
        lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in settings.items())
        config.write_text("".join(lines), encoding="utf-8")
        done = distro_tool(["rpmlint", "--config", config, *files], cwd=folder, check=False)
        if f" {len(files)} packages and 0 specfiles checked" not in done.stdout:
            raise Failure("rpmlint failed", detail=done.stderr or done.stdout)
        line = r"^(\S+)\.(\w+)(?::\d+)?: ([EW]): (\S+) ?(.*)"
        findings = [
            _TAGS.finding(kind, f"{name} source" if arch in ("src", "spec") else name, tag, context)
            for name, arch, kind, tag, context in re.findall(line, done.stdout, re.MULTILINE)
        ]
        distro = target.distro_name.title()
        return Verdict(findings, f"{ui.count(len(files), 'package')}, set up for {distro}")
