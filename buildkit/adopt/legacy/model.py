"""What hand-written packaging says, in the same terms for both formats."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from buildkit.adopt.legacy.sources import Place, Quote
from buildkit.facts.distros import DISTROS, Format
from buildkit.model.conditions import Bound
from buildkit.model.paths import InstallPath

EntryKind = Literal["file", "config", "folder", "excluded", "copied", "link"]
SIDES: dict[Format, str] = {"deb": "debian/", "rpm": "the spec"}


class Switch(NamedTuple):
    """Something that a packager turns on or off. Its name is the same in both formats."""

    name: str
    kind: Literal["variable", "bcond", "profile", "build option", "constant"]
    word: str  # as the file spells it
    default: bool
    value: str  # what turns a variable or a constant away from its default
    place: Place

    @property
    def usage(self) -> str:
        """How it is flipped."""
        return {
            "bcond": f"--{'without' if self.default else 'with'} {self.word}",
            "profile": f"-P{self.word}",
            "build option": f"DEB_BUILD_OPTIONS={self.word}",
            "constant": f"%define {self.word} {self.value}",
        }.get(self.kind, f"{self.word}={self.value}")


class Scenario(NamedTuple):
    distro: str
    release: str
    arch: str
    flipped: frozenset[str] = frozenset()  # the switches that are not at their default
    zeroed: str = ""  # a variable that is given as 0

    @property
    def format(self) -> Format:
        return DISTROS[self.distro].format

    @property
    def target(self) -> str:
        """Its name in a config. One spec serves every release, but debian/ serves only one."""
        distro = DISTROS[self.distro]
        if self.release == distro.default_release:
            return self.distro
        return distro.codenames.get(self.release, self.distro)


class Setup(NamedTuple):
    """A call of the build system."""

    given: tuple[tuple[str, str], ...]  # the packager's own options, in order
    options: Mapping[str, str]  # all that it ends up with
    words: tuple[str, ...]
    folders: tuple[str, ...]  # the top build file's and the build folder are among them
    system: str = ""  # empty where debhelper chooses
    unread: str = ""  # why nothing is known of the call


class Relation(NamedTuple):
    relation: str  # as in the config
    alternatives: tuple[tuple[str, Bound | None], ...]
    pinned: bool  # to the very version that is being built
    quote: Quote

    @property
    def names(self) -> list[str]:
        """Without the architecture that each format may add."""
        suffix = r"\((x86|aarch|arm|riscv)[\w-]*\)$|:(any|native)$"
        return [re.sub(suffix, "", name) for name, _ in self.alternatives]

    @property
    def is_required(self) -> bool:
        return self.relation in ("depends", "pre-depends")


class Entry(NamedTuple):
    """A line of a file list. What is `copied` comes from the sources, and not from meson."""

    path: InstallPath
    kind: EntryKind
    quote: Quote
    origin: str = ""  # what is copied, or where the link points
    macro: str = ""  # of the distro, for the folder that the path starts with
    mode: str = ""
    owner: str = ""  # user:group, unless both are root

    @property
    def is_shipped(self) -> bool:
        return self.kind not in ("folder", "excluded")


class Script(NamedTuple):
    text: str
    quote: Quote


class Binary(NamedTuple):
    name: str
    summary: str
    description: str
    section: str
    arch_independent: bool
    needs: list[Relation]
    entries: list[Entry]
    scripts: dict[str, Script]  # by the config's keys
    marks: dict[str, str]  # the arguments of %license, %doc and %manifest
    quote: Quote


class Check(NamedTuple):
    """A command whose failure stops the build."""

    run: str  # empty for meson's own tests
    folder: str
    env: tuple[tuple[str, str], ...]
    statements: tuple[str, ...]  # all of the packaging that it stands for


class Evaluation(NamedTuple):
    scenario: Scenario
    fields: Mapping[str, str]  # of the source package, by their lower-case names
    setup: Setup
    build_needs: list[Relation]
    binaries: dict[str, Binary]
    checks: list[Check]
    script: str = ""  # the spec's %build, expanded
    install_script: str = ""

    @property
    def needs(self) -> list[Relation]:
        return [need for binary in self.binaries.values() for need in binary.needs]


class Refused(Exception):
    """The packaging stops with an error in some scenario."""
