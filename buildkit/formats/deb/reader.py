"""A deb, as dpkg-deb reads it."""

from collections.abc import Iterator
from pathlib import Path

from buildkit.model.binaries import BinaryPackage, Member
from buildkit.roots.host import distro_tool
from buildkit.system.files import walk

_RELATIONS = "Pre-Depends Depends Recommends Suggests Provides Conflicts Breaks Replaces"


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
        for path, entry in walk(tree, "/"):
            if not entry.is_dir(follow_symlinks=False) and not path.startswith("/DEBIAN/"):
                yield Member(package, path, Path(entry.path), path in configs)

    def url(self, package: BinaryPackage, distro: str, release: str) -> str:
        from packageurl import PackageURL

        qualifiers = {"arch": package.arch, "distro": f"{distro}-{release}"}
        return PackageURL("deb", distro, package.name, package.version, qualifiers).to_string()
