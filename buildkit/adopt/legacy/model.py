"""What hand-written packaging says, in the same terms for both formats."""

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
            "bcond": f"--with{'out' * self.default} {self.word}",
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


class Setup(NamedTuple):
    """A call of meson."""

    given: tuple[tuple[str, str], ...]  # the packager's own options, in order
    options: Mapping[str, str]  # all that meson ends up with
    words: tuple[str, ...]
    folders: tuple[str, ...]  # one of which may hold meson.build


class Need(NamedTuple):
    relation: str  # as in the config
    alternatives: tuple[tuple[str, Bound | None], ...]
    pinned: bool  # to the very version that is being built
    quote: Quote


class Entry(NamedTuple):
    """A line of a file list. What is `copied` comes from the sources, and not from meson."""

    path: InstallPath
    kind: EntryKind
    quote: Quote
    origin: str = ""  # what is copied, or where the link points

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
    needs: list[Need]
    entries: list[Entry]
    scripts: dict[str, Script]  # by the config's keys
    marks: dict[str, str]  # the arguments of %license, %doc and %manifest
    quote: Quote


class Evaluation(NamedTuple):
    scenario: Scenario
    fields: Mapping[str, str]  # of the source package, by their lower-case names
    setup: Setup
    build_needs: list[Need]
    binaries: dict[str, Binary]
    script: str = ""  # the spec's %build, expanded
    install_script: str = ""

    @property
    def needs(self) -> list[Need]:
        return [need for binary in self.binaries.values() for need in binary.needs]


class Refused(Exception):
    """The packaging stops with an error in some scenario."""
