"""Installs and removes rpms in a Debian or Ubuntu root, where rpm knows no package but ours."""

import re
from collections.abc import Sequence
from subprocess import CompletedProcess

from buildkit.formats.installer import Installer, Refused, succeed
from buildkit.formats.rpm.reader import PROGRAM
from buildkit.model.binaries import BinaryPackage, Member
from buildkit.roots.overlay import HOST


class Rpm(Installer):
    def _rpm(self, *arguments: object) -> "CompletedProcess[str]":
        rpm = [*PROGRAM, "--dbpath", "/var/lib/rpm", "--noplugins", *map(str, arguments)]
        return self.root.run_from_host(rpm, [f"RPM_CONFIGDIR={HOST}/usr/lib/rpm"])

    def _upgrade(self, packages: Sequence[BinaryPackage], option: str) -> "CompletedProcess[str]":
        anyhow = ("--ignorearch", "--oldpackage", "--replacepkgs")
        return self._rpm(
            "--upgrade", *anyhow, option, *(f"{HOST}{one.file.resolve()}" for one in packages)
        )

    def install(self, packages: Sequence[BinaryPackage]) -> None:
        _require_scriptlets(self._upgrade(packages, "--nodeps"))

    def remove(self, packages: Sequence[BinaryPackage]) -> None:
        installed = self._rpm("--query", "--all", "--queryformat", "%{NAME}\n").stdout.split()
        names = {package.name for package in packages} & {*installed}
        _require_scriptlets(self._rpm("--erase", "--nodeps", *sorted(names)))

    def check_dependencies(
        self, packages: Sequence[BinaryPackage], files: Sequence[Member], build_deps: Sequence[str]
    ) -> None:
        ours = {package.name for package in packages} | {member.file.name for member in files}
        said = self._upgrade(packages, "--test").stdout
        unmet = re.findall(r"^\t(([^\s(]+).* is needed by .*)", said, re.MULTILINE)
        if lines := [line for line, name in unmet if name in ours]:
            raise Refused("\n".join(lines))


def _require_scriptlets(done: "CompletedProcess[str]") -> None:
    """rpm only warns of a %post or %postun that failed."""
    if "scriptlet failed" in succeed(done):
        raise Refused(done.stdout)
