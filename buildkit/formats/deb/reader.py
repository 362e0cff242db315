"""A deb, as dpkg-deb reads it."""

import glob
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from buildkit.formats.deb.scripts import GIVE_TO
from buildkit.model.binaries import ROOT, BinaryPackage, Member
from buildkit.roots.host import distro_tool
from buildkit.system.files import exact_text, walk

_RELATIONS = "Pre-Depends Depends Recommends Suggests Provides Conflicts Breaks Replaces"


def _archived_owners(file: Path) -> dict[str, str]:
    listing = distro_tool(["dpkg-deb", "--contents", file]).stdout
    rows = re.findall(r"(?m)^[^l]\S+ (?!root/root )(\S+)/(\S+) .*? \.(/.*?)/?$", listing)
    return {path: f"{user}:{group}" for user, group, path in rows}


def _owners_from_script(tree: Path) -> dict[str, str]:
    script = tree / "DEBIAN/postinst"
    text = exact_text(script) if script.exists() else ""
    lines = re.findall(rf"(?m)^ *{GIVE_TO} (\S+) /(\S+)$", text)
    return {
        f"/{path}": owner for owner, pattern in lines for path in glob.glob(pattern, root_dir=tree)
    }


class DebReader:
    def is_binary(self, file: Path) -> bool:
        return file.suffix in (".deb", ".ddeb")

    def read(self, file: Path) -> BinaryPackage:
        from email.parser import HeaderParser

        fields = HeaderParser().parsestr(distro_tool(["dpkg-deb", "--field", file]).stdout)
        relations = {
            name: [" ".join(clause.split()) for clause in str(fields[name]).split(",")]
            for name in _RELATIONS.split()
            if name in fields
        }
        name, version, arch = (fields[name] for name in ("Package", "Version", "Architecture"))
        required = [*relations.get("Pre-Depends", ()), *relations.get("Depends", ())]
        return BinaryPackage(file, name, version, arch, arch == "all", relations, required)

    def unpack(self, package: BinaryPackage, tree: Path) -> Iterator[Member]:
        """The control files land in `tree`/DEBIAN."""
        distro_tool(["dpkg-deb", "--raw-extract", package.file, tree])
        listing = tree / "DEBIAN/conffiles"
        configs = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
        owners = _archived_owners(package.file) | _owners_from_script(tree)
        for path, entry in walk(tree, "/"):
            if not f"{path}/".startswith("/DEBIAN/"):
                mode, owner = (
                    stat.S_IMODE(entry.stat(follow_symlinks=False).st_mode),
                    owners.get(path, ROOT),
                )
                yield Member(package, path, Path(entry.path), path in configs, mode, owner)

    def url(self, package: BinaryPackage, distro: str, release: str) -> str:
        from packageurl import PackageURL

        qualifiers = {"arch": package.arch, "distro": f"{distro}-{release}"}
        return PackageURL("deb", distro, package.name, package.version, qualifiers).to_string()
