"""What a project's build files declare, read without configuring it."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from buildkit.adopt.legacy.model import Setup
from buildkit.adopt.legacy.paths import LIBDIR, install_path
from buildkit.adopt.legacy.sources import Source
from buildkit.errors import ConfigError
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.paths import InstallPath
from buildkit.model.project import Option, OptionValue
from buildkit.resolve.options import checked

Values = dict[str, OptionValue]


@dataclass(frozen=True)
class BuildFiles:
    """By itself, those of a build system that is not known: they declare nothing."""

    system: ClassVar[str] = "the build"
    packaged: ClassVar[Mapping[str, str]] = {}  # what the rendered files set, unlike its default
    decided: ClassVar[frozenset[str]] = frozenset()  # the options that a config may not set
    patterns: ClassVar[Mapping[str, str]] = {}  # for the line that declares each thing

    folder: str
    build_file: Source
    declared: Mapping[str, list[str]] = field(default_factory=dict)  # version, license, minimum
    options: Mapping[str, Option] = field(default_factory=dict)
    maps_old_values: bool = False

    def first(self, argument: str) -> str:
        return next(iter(self.declared.get(argument, ())), "")

    def knows(self, name: str) -> bool:
        return True

    def understood(self, setup: Setup) -> Setup:
        """With the folders under the config's names for them."""
        return setup

    def typed(self, name: str, text: str) -> OptionValue:
        """As the build system reads it. What it would refuse stays text."""
        return text

    def takes(self, name: str, text: str) -> bool:
        value = self.typed(name, text)
        try:
            return name not in self.options or checked(self.options[name], value, "") == value
        except ConfigError:
            return False

    def folder_of(self, name: str, setup: Setup) -> InstallPath:
        text = setup.options.get(name, self._default_options().get(name))
        return install_path(posixpath.join("/usr", text)) if text else InstallPath(name)

    def _default_options(self) -> dict[str, str]:
        return {}

    def defaults(self) -> Values:
        values: Values = {name: f"{{{name}}}" for name in MOVABLE_FOLDERS}
        values |= {name: option.default for name, option in self.options.items()}
        return values | self._read(self._default_options())

    def values(self, setup: Setup) -> Values:
        """Every option as the build has it after `setup`, with the folders typed."""
        return self.defaults() | self._read(setup.options)

    def comparable(self, setup: Setup) -> Values:
        """The same, without the name of the library folder, which is bound to differ."""
        return {
            name: LIBDIR.sub("<lib>", value) if isinstance(value, str) else value
            for name, value in self.values(setup).items()
        }

    def _read(self, options: Mapping[str, str]) -> Values:
        return {
            name: str(install_path(posixpath.join("/usr", text)))
            if name in MOVABLE_FOLDERS
            else self.typed(name, text)
            for name, text in options.items()
        }
