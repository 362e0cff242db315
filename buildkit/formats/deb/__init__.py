"""debs, by dpkg-buildpackage and debhelper."""

from buildkit.formats.base import Format
from buildkit.formats.deb.driver import DpkgBuildpackage, leftovers
from buildkit.formats.deb.installer import Apt
from buildkit.formats.deb.linter import Lintian
from buildkit.formats.deb.reader import DebReader
from buildkit.formats.deb.repository import AptRepository
from buildkit.formats.deb.source import Dsc
from buildkit.formats.deb.view import HELPER, DebianView

DEB = Format(
    name="deb",
    view=DebianView,
    driver=DpkgBuildpackage,
    source=Dsc(),
    reader=DebReader(),
    installer=Apt,
    linter=Lintian(),
    repository=AptRepository(),
    recipe=lambda project: "debian/rules",
    helper=HELPER,
    leftovers=leftovers,
)
