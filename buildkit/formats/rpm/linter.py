"""rpmlint, set up for the target instead of the distro that it comes from."""

import json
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

_ONE_VERSION = "Tizen installs one version of a library, in a package without the soversion"
_DEBUG_FILES = "only a debugger reads it, and rpm itself put it there"
# fmt: off
_OVERRIDES = (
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
    ("shlib-policy-missing-lib", "*", "a name may begin with lib, as the project's does"),
    ("executable-in-library-package", "*", _ONE_VERSION),
    ("outside-libdir-files", "*", _ONE_VERSION),
    ("non-versioned-file-in-library-package", "*", _ONE_VERSION),
    ("requires-on-release", "*", "siblings must come from one build, profile included"),
    ("missing-hash-section", "*", "glibc reads .gnu.hash, which the library has"),
    ("incoherent-version-in-changelog", "*~*", "~host and ~<profile> mark the build"),
    ("devel-dependency", "*-devel-*: *", "a name such as x-devel-internal is a dev package's too"),
    ("invalid-url", "*Source0*", "the tarball is made from the commit, not downloaded"),
    ("*", "*-debuginfo: /usr/lib/debug/*", _DEBUG_FILES),
    ("*", "*-debuginfo: /usr/lib/.build-id*", _DEBUG_FILES),
    ("*", "*-debug*: /usr/src/debug/*", _DEBUG_FILES),
)
# fmt: on
_EXCUSES: dict[str, lint.Excuse] = {
    "binary-or-shlib-defines-rpath": lint.searches_only_library_folders,
    "library-not-linked-against-libc": lint.uses_no_libc,
    "program-not-linked-against-libc": lint.uses_no_libc,
    "shared-library-without-dependency-information": lint.uses_no_libc,
}
_MODE = "the build gives it this mode: change that, or accept it"
_WARNINGS = {
    **dict.fromkeys(
        [
            "call-to-mktemp",
            "dbus-policy-*",
            "files-duplicated-waste",
            "incorrect-fsf-address",
            "invalid-lc-messages-dir",
            "missing-call-to-*",
            "sourced-script-with-shebang",
            "spelling-error",
            "zero-length",
        ],
        lint.UPSTREAM,
    ),
    **dict.fromkeys(("non-readable", "non-standard-*-perm", "set[ug]id-binary"), _MODE),
    "env-script-interpreter": "rpm cannot see the interpreter: add it to the package's depends",
    "uncompressed-zip": "data is shipped as it is; compress it at its source, if its readers can",
    "invalid-soname": "give the library a soversion, if other projects link with it",
}
_FIXES = {
    "*-not-linked-against-libc": lint.LINK_LIBC,
    "arch-independent-package-contains-*": "set the package's arch-independent = false",
    "backup-file-in-package": lint.LEAVE_OUT,
    "binary-or-shlib-defines-rpath": "remove the install rpath or -Wl,-rpath from the build files",
    "description-line-too-long": "set project.description, in lines of under 80 characters",
    "devel-dependency": "depend on the runtime package instead",
    "dir-or-file-in-*": f"{lint.MOVE}, or list it in project.not-installed",
    "explicit-lib-dependency": "remove it from depends: rpm finds libraries by itself",
    "info-dir-file": lint.LEAVE_OUT,
    "name-repeated-in-summary": "set project.summary, without the project's name",
    "no-url-tag": "set project.homepage",
    "non-executable-script": "have the build install it with mode 0755, or drop its #! line",
    "script-without-shebang": "have the build install it with mode 0644, or give it a #! line",
    "shared-library-without-dependency-information": lint.LINK_LIBC,
    "summary-too-long": "set a shorter summary",
    "version-control-internal-file": lint.LEAVE_OUT,
    "world-writable": "have the build install it without write permission for others",
}
_RULES = lint.Rules("rpmlint", ["rpmlint", "--explain"], _OVERRIDES, _EXCUSES, _WARNINGS, _FIXES)


class Rpmlint:
    name = "rpmlint"

    def check(
        self,
        project: Project,
        target: Target,
        packages: Sequence[BinaryPackage],
        members: Sequence[Member],
        source: Path | None,
        folder: Path,
    ) -> Verdict:
        files = [package.file for package in packages]
        files += filter(None, [source])
        settings = {
            "CompressExtension": "gz",
            "UseEnchant": False,
            "UseDebugSource": False,
            "ValidLicenses": [project.license, *re.findall(r"[^\s()]+", project.license)],
        }
        config = folder / "target.toml"
        lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in settings.items())
        config.write_text("".join(lines), encoding="utf-8")
        done = distro_tool(["rpmlint", "--config", config, *files], cwd=folder, check=False)
        if f" {len(files)} packages and 0 specfiles checked" not in done.stdout:
            raise Failure("rpmlint failed", detail=done.stderr or done.stdout)
        line = r"^(\S+)\.(\w+)(?::\d+)?: ([EW]): (\S+) ?(.*)"
        findings = []
        for name, arch, kind, *rest in re.findall(line, done.stdout, re.MULTILINE):
            package = f"{name} source" if arch in ("src", "spec") else name
            findings.append(_RULES.finding(lint.Tag(kind == "E", package, *rest), project, members))
        distro = target.distro_name.title()
        return Verdict(findings, f"{ui.count(len(files), 'package')}, set up for {distro}")
