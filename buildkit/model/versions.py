"""One version, as both formats spell and sort it."""

import re
from typing import NamedTuple

from buildkit.model.conditions import RELEASE

HOST_SUFFIX = "~host"


class Version(NamedTuple):
    written: str  # as in the config and in meson.build: 1.0.0-rc1
    revision: str = "1"
    epoch: int = 0
    snapshot: str = ""  # what packages between two releases have in place of `written`

    @property
    def upstream(self) -> str:
        """A pre-release sorts below its release with `~`, and rpm allows no hyphen."""
        release, plus, build = (self.snapshot or self.written).partition("+")
        release = re.sub(r"^([\d.]*\d)(?:-|(?=(?:alpha|beta|rc|pre|dev)))", r"\1~", release)
        return f"{release}{plus}{build}".replace("-", ".")

    @property
    def full(self) -> str:
        epoch = f"{self.epoch}:" if self.epoch else ""
        return f"{epoch}{self.upstream}-{self.revision}"

    def built(self, profile: str, on_host: bool) -> "Version":
        # ~host comes first, so that every profile sorts below the release built beside it.
        suffix = (HOST_SUFFIX if on_host else "") + profile_suffix(profile)
        return self._replace(revision=self.revision + suffix)


def as_package_version(text: str) -> str:
    """meson's version without what no package version may hold: v1_2 is 1.2. Empty if none."""
    found = re.search(r"\d[A-Za-z0-9]*([.+~_-][A-Za-z0-9]+)*", text)
    return found[0].replace("_", ".") if found else ""


def profile_suffix(profile: str) -> str:
    return "" if profile == RELEASE else "~" + re.sub("[-_]", ".", profile)
