"""What `init` asks of a build system, which configures a copy of the project to answer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from buildkit.model.pins import Pin
from buildkit.model.project import OptionValue

# A module has a .pc or config file.
Kind = Literal["module", "program", "library", "header", "python"]


class Scratch(NamedTuple):
    """The copy that a trial may write into."""

    tree: Path
    source: Path  # the folder of the top build file, in `tree`
    build: Path  # does not exist yet
    env: Mapping[str, str]
    defines: Mapping[str, str]  # -D on the command line


class Declared(NamedTuple):
    """What the build files say of the project. Empty where they say nothing."""

    name: str
    version: str = ""
    licenses: Sequence[str] = ()
    description: str = ""
    homepage: str = ""
    system_version: str = ""  # the build system's own, as in ">= 0.60"


class Lookup(NamedTuple):
    """Something outside the project that configuring looked for."""

    kind: Kind
    name: str
    found: bool
    files: Sequence[str] = ()  # where, as far as the build system tells
    minimum: str = ""  # the lowest version that will do


class Unconfigurable(Exception):
    def __init__(
        self,
        detail: str,
        missing: Lookup | None = None,
        off: Sequence[str] = (),  # settings, as `name=value`; each would do without `missing`
        also_missing: Sequence[Lookup] = (),  # what it would ask for next
        download: str = "",  # the command that brings the project's own copy of `missing`
    ) -> None:
        self.detail, self.missing, self.off = detail, missing, off
        self.also_missing, self.download = also_missing, download


class Trial(Protocol):
    def __init__(self, scratch: Scratch) -> None:
        """Configures as a package build would, with the host's Debian folders.

        Raises Unconfigurable.
        """

    def declared(self) -> Declared: ...

    def options(self) -> Mapping[str, OptionValue]:
        """The project's own, with the values that they took."""

    def settings(self) -> Mapping[str, OptionValue]:
        """The options that the config must set: the defines, typed, and any that packages need."""

    def lookups(self) -> Sequence[Lookup]: ...

    def has_tests(self) -> bool: ...

    def pins(self) -> Sequence[Pin]:
        """The downloads that it made for the project."""
        return ()

    def test_programs(self) -> Sequence[str]:
        """Those that the build makes and does not run, from its folder."""
        return ()

    def only_for_tests(self) -> Sequence[str]:
        """The names of the files that are installed only since it turned the tests on."""
        return ()

    def install(self, destdir: Path) -> None:
        """Every path is real, and so are the .pc files. What would be compiled may be empty."""
