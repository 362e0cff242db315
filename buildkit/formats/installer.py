"""What `verify` asks of a format's package manager, in a throw-away root."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from subprocess import CompletedProcess

from buildkit.model.binaries import BinaryPackage, Member
from buildkit.roots.overlay import Overlay

# What the package managers keep for themselves, rpm's copies of edited config files included.
BOOKKEEPING = re.compile(
    r"/var/(cache|log|lib/(apt|dpkg|rpm|systemd))(/.*)?|/etc/ld\.so\.cache"
    r"|.*\.(rpm(save|new)|dpkg-(dist|old|bak|new))|/etc/(\.pwd\.lock|(passwd|group|g?shadow|sub[ug]id)-)"
)


class Refused(Exception):
    """Holds the end of what the tool said."""


def succeed(done: "CompletedProcess[str]") -> str:
    if done.returncode:
        # A compiler's chain of includes would push its error out of sight.
        lines = [line for line in done.stdout.splitlines() if not line.lstrip().startswith("from ")]
        raise Refused("\n".join(lines[-15:]) or f"exit code {done.returncode}")
    return done.stdout


class Installer(ABC):
    def __init__(self, root: Overlay) -> None:
        self.root = root

    @abstractmethod
    def install(self, packages: Sequence[BinaryPackage]) -> None:
        """Installs or upgrades. An edited config file is to be kept."""

    @abstractmethod
    def remove(self, packages: Sequence[BinaryPackage]) -> None:
        """With their config files. Those that are not installed are passed over."""

    @abstractmethod
    def check_dependencies(
        self, packages: Sequence[BinaryPackage], files: Sequence[Member], build_deps: Sequence[str]
    ) -> None:
        """For after `install`: takes away what could hide an undeclared dependency."""
