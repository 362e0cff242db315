"""Installs and removes packages in a throw-away root, with each format's own tool."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from subprocess import CompletedProcess

from buildkit.build.rooting import build_dependencies, root_recipe
from buildkit.formats.deb.view import clauses
from buildkit.model.conditions import holding
from buildkit.roots.bootstrap import Recipe, ensure_root
from buildkit.roots.host import installed_packages
from buildkit.system import ui
from buildkit.verify.packages import RPM, Package, PackageSet
from buildkit.verify.scratch import ScratchRoot
from buildkit.verify.subject import Subject


class Refused(Exception):
    """Holds the end of what the tool said."""


def succeed(done: "CompletedProcess[str]") -> str:
    if done.returncode:
        # A compiler's chain of includes would push its error out of sight.
        lines = [line for line in done.stdout.splitlines() if not line.lstrip().startswith("from ")]
        raise Refused("\n".join(lines[-15:]) or f"exit code {done.returncode}")
    return done.stdout


class Installer(ABC):
    def __init__(self, subject: Subject) -> None:
        self.subject, recipe = subject, _recipe(subject)
        self.system = f"{recipe.target.distro_name} {recipe.target.release}"
        announcement = f"Making a {self.system} root to install into; it is kept for later runs."
        ensure_root(recipe, lambda: ui.note(announcement), lambda line: None)
        self.root = ScratchRoot(recipe, subject.new_folder())

    @abstractmethod
    def install(self, packages: PackageSet) -> None:
        """Installs or upgrades. An edited config file is to be kept."""

    @abstractmethod
    def remove(self, packages: Sequence[Package]) -> None:
        """With their config files. Those that are not installed are passed over."""

    @abstractmethod
    def check_dependencies(self) -> None:
        """For after `install`: takes away what could hide an undeclared dependency."""


def installer_for(subject: Subject) -> Installer:
    return Apt(subject) if subject.format == "deb" else Rpm(subject)


def _recipe(subject: Subject) -> Recipe:
    """The build's root, with what the config says that the packages need at run time."""
    variant, own_distro = subject.variant, subject.in_clean_root and subject.format == "deb"
    recipe = root_recipe(subject.workspace, variant, own_distro)
    needed = [
        clause
        for package in subject.project.packages_for(variant)
        for item in holding(package.relations["depends"], variant)
        if (choices := item.value.get("deb")) and not any(one.sibling for one in choices)
        for clause in clauses(choices)
    ]
    more = [clause for clause in dict.fromkeys(needed) if clause not in recipe.libraries]
    return recipe._replace(libraries=(*recipe.libraries, *more))


class Apt(Installer):
    def _apt(self, *arguments: str) -> None:
        options = ["APT::Sandbox::User=root", "Dpkg::Options::=--force-confold", "Dpkg::Use-Pty=0"]
        options += ["APT::AutoRemove::RecommendsImportant=false"]
        succeed(self.root.run(["apt-get", "-qy", *(f"-o{one}" for one in options), *arguments]))

    def install(self, packages: PackageSet) -> None:
        files = self.root.bring([package.file for package in packages.main])
        self._apt("install", "--no-install-recommends", "--allow-downgrades", "--reinstall", *files)

    def remove(self, packages: Sequence[Package]) -> None:
        succeed(self.root.run(["dpkg", "--purge", *{f"{p.name}:{p.arch}" for p in packages}]))

    def check_dependencies(self) -> None:
        wanted = build_dependencies(self.subject.project, self.subject.variant)
        names = {choice.split()[0] for clause in wanted for choice in clause.split("|")}
        names -= {"build-essential", "pkg-config"}
        installed = installed_packages(self.root.recipe.folder)
        if build_only := [name for name in installed if name.partition(":")[0] in names]:
            succeed(self.root.run(["apt-mark", "auto", *build_only]))
            self._apt("autoremove")


class Rpm(Installer):
    """The root is Debian's or Ubuntu's, so rpm knows of no package there but ours."""

    def _rpm(self, *arguments: object) -> "CompletedProcess[str]":
        rpm = [*RPM, "--root", str(self.root.place), "--dbpath", "/var/lib/rpm", "--noplugins"]
        return self.root.run_from_host([*rpm, *map(str, arguments)])

    def _upgrade(self, packages: PackageSet, option: str) -> "CompletedProcess[str]":
        anyhow = ("--ignorearch", "--oldpackage", "--replacepkgs")
        return self._rpm("--upgrade", *anyhow, option, *(p.file for p in packages.main))

    def install(self, packages: PackageSet) -> None:
        _require_scriptlets(self._upgrade(packages, "--nodeps"))

    def remove(self, packages: Sequence[Package]) -> None:
        installed = self._rpm("--query", "--all", "--queryformat", "%{NAME}\n").stdout.split()
        names = {package.name for package in packages} & {*installed}
        _require_scriptlets(self._rpm("--erase", "--nodeps", *sorted(names)))

    def check_dependencies(self) -> None:
        packages = self.subject.packages
        ours = {p.name for p in packages.main} | {m.file.name for m in packages.members()}
        said = self._upgrade(packages, "--test").stdout
        unmet = re.findall(r"^\t(([^\s(]+).* is needed by .*)", said, re.MULTILINE)
        if lines := [line for line, name in unmet if name in ours]:
            raise Refused("\n".join(lines))


def _require_scriptlets(done: "CompletedProcess[str]") -> None:
    """rpm only warns of a %post or %postun that failed."""
    if "scriptlet failed" in succeed(done):
        raise Refused(done.stdout)
