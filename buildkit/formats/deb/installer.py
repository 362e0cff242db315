"""Installs and removes debs with apt."""

from collections.abc import Sequence

from buildkit.formats.installer import Installer, succeed
from buildkit.model.binaries import BinaryPackage, Member
from buildkit.roots.host import installed_packages


class Apt(Installer):
    def _apt(self, *arguments: str) -> None:
        options = ["APT::Sandbox::User=root", "Dpkg::Options::=--force-confold", "Dpkg::Use-Pty=0"]
        options += ["APT::AutoRemove::RecommendsImportant=false"]
        succeed(self.root.run(["apt-get", "-qy", *(f"-o{one}" for one in options), *arguments]))

    def install(self, packages: Sequence[BinaryPackage]) -> None:
        files = self.root.bring([package.file for package in packages])
        self._apt("install", "--no-install-recommends", "--allow-downgrades", "--reinstall", *files)

    def remove(self, packages: Sequence[BinaryPackage]) -> None:
        succeed(self.root.run(["dpkg", "--purge", *{f"{p.name}:{p.arch}" for p in packages}]))

    def check_dependencies(
        self, packages: Sequence[BinaryPackage], files: Sequence[Member], build_deps: Sequence[str]
    ) -> None:
        names = {
            choice.split()[0].partition(":")[0]
            for clause in build_deps
            for choice in clause.split("|")
        }
        names -= {"build-essential", "pkg-config"}
        installed = installed_packages(self.root.recipe.folder)
        if build_only := [name for name in installed if name.partition(":")[0] in names]:
            succeed(self.root.run(["apt-mark", "auto", *build_only]))
            self._apt("autoremove")
