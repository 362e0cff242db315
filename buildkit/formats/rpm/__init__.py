"""rpms, by rpmbuild or gbs."""

from buildkit.formats.base import Format
from buildkit.formats.driver import BuildArea, Driver
from buildkit.formats.rpm.driver import Rpmbuild
from buildkit.formats.rpm.gbs import Gbs
from buildkit.formats.rpm.installer import Rpm
from buildkit.formats.rpm.linter import Rpmlint
from buildkit.formats.rpm.reader import RpmReader
from buildkit.formats.rpm.repository import RpmRepository
from buildkit.formats.rpm.source import SourceRpm
from buildkit.formats.rpm.view import HELPER, RpmView, spec_path
from buildkit.roots.gbs import GbsRoot


def _driver(area: BuildArea) -> Driver:
    return Gbs(area, area.root) if isinstance(area.root, GbsRoot) else Rpmbuild(area)


RPM = Format(
    name="rpm",
    view=RpmView,
    driver=_driver,
    source=SourceRpm(),
    reader=RpmReader(),
    installer=Rpm,
    linter=Rpmlint(),
    repository=RpmRepository(),
    recipe=spec_path,
    helper=HELPER,
    leftovers=lambda project: "obj-rpm",
)
