"""The package formats. All that is particular to one is in its folder and in its templates."""

from buildkit.formats.base import Format
from buildkit.formats.deb import DEB
from buildkit.formats.rpm import RPM

FORMATS: dict[str, Format] = {format.name: format for format in (DEB, RPM)}
