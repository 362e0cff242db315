"""What the templates of both formats share: a project, seen from one target."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.model.conditions import ALWAYS, If, Target, When, within
from buildkit.model.paths import InstallPath
from buildkit.model.project import Package, Project, with_macros
from buildkit.render.changelog import Entry
from buildkit.render.debug_info import source_maps
from buildkit.render.options import option_table

T = TypeVar("T")


def build_folder(target: Target) -> str:
    return f"obj-{target.format}"


class View(ABC):
    closer: str
    filters: tuple[Callable[[str], object], ...]  # for the templates, under their own names

    def __init__(self, project: Project, target: Target, history: Sequence[Entry]) -> None:
        self.project, self.target, self.history = project, target, history
        self.system = BUILD_SYSTEMS[project.build_system]
        self.build_folder = build_folder(target)
        self.options = option_table(project, target, self.system)
        self.packages = [
            package._replace(when=when)
            for package in project.packages.values()
            if (when := package.when.within(target)) is not None
        ]

    @abstractmethod
    def files(self) -> Iterator[tuple[str, str, Mapping[str, object]]]:
        """Each file's path, its template and what that is given."""

    @abstractmethod
    def openers(self, when: When) -> list[str]:
        """The lines that open a condition; each is closed by `self.closer`."""

    @abstractmethod
    def word(self, text: str) -> str:
        """One argument of a shell command in this format's file."""

    def option(self, argument: str) -> str:
        """The same for one that may name a macro."""
        return self.word(with_macros(argument, self.project.macros))

    def source_maps(self, tree: str) -> str:
        return source_maps(self.project, tree, self.build_folder)

    def words(self, texts: Iterable[str], separator: str = " ") -> str:
        return separator.join(map(self.word, texts))

    def name(self, package: Package) -> str:
        return package.names[self.target.format]

    def here(self, items: Iterable[If[T]], outer: When = ALWAYS) -> list[If[T]]:
        """The items that can apply in this target, without conditions that always hold."""
        return [
            If(item.value, replace(item.when, profiles=None))
            if item.when.profiles == tuple(self.project.profiles)
            else item
            for item in within(items, self.target, outer)
        ]

    def required_globs(self, package: Package) -> list[If[InstallPath]]:
        rules = self.here(package.files, package.when)
        return [If(rule.value[0], rule.when) for rule in rules if len(rule.value) == 1]

    def optional_globs(self, package: Package) -> list[InstallPath]:
        """A role's defaults, of which the build need install only some."""
        return [glob for rule in package.files if len(rule.value) > 1 for glob in rule.value]

    @property
    def private_holders(self) -> list[Package]:
        """The packages that may have libraries outside the loader's folders."""
        globs = (str(glob) for package in self.packages for glob in package.globs)
        if any(glob.startswith("{sysconfdir}/ld.so.conf.d/") for glob in globs):
            return []  # the project adds its own to them
        return [package for package in self.packages if package.may_have_private_libraries]

    @property
    def may_have_archives(self) -> bool:
        globs = (glob for package in self.packages for glob in package.globs)
        return any(glob.name.endswith(".a") or glob.may_be_private_library for glob in globs)

    def guard(self, body: str, when: When) -> str:
        """`body`, inside the conditionals of `when`."""
        if not body.strip():
            return ""
        openers = self.openers(when)
        return "\n".join([*openers, body.strip("\n"), *[self.closer] * len(openers)]) + "\n"

    def lines(self, items: Iterable[If[T]], spell: Callable[[T], str] = str) -> str:
        """One line for each item; neighbours with the same condition share it."""
        return "".join(
            self.guard("\n".join(filter(None, (spell(item.value) for item in group))), when)
            for when, group in itertools.groupby(items, lambda item: item.when)
        )

    @property
    def test_command(self) -> str:
        return self.words(self.system.test_command(self.project, self.build_folder))

    @property
    def source_commands(self) -> list[If[str]]:
        return self.here(self.project.unpacking_commands)
