"""An rpm, as rpm reads it."""

from collections.abc import Iterator
from pathlib import Path

from buildkit.model.binaries import BinaryPackage, Member
from buildkit.roots.host import distro_tool
from buildkit.system.files import walk

# rpm would split a file's name at spaces, as a glob, and read a damaged file as a list of others.
PROGRAM = ("rpm", "--nosignature", "--noglob", "--nomanifest")
_RELATIONS = "Require Recommend Suggest Provide Conflict Obsolete"


def query(file: Path, format: str) -> list[str]:
    command = [*PROGRAM, "--query", "--queryformat", format, "--package"]
    return distro_tool([*command, file]).stdout.splitlines()


def extract(file: Path, tree: Path) -> None:
    script = 'rpm2cpio "$0" | cpio -idu --quiet --no-absolute-filenames'
    distro_tool(["sh", "-c", script, file], cwd=tree)


class RpmReader:
    def is_binary(self, file: Path) -> bool:
        return file.suffix == ".rpm" and not file.name.endswith(".src.rpm")

    def read(self, file: Path) -> BinaryPackage:
        lists = "".join(f"[{tag}s %{{{tag}NEVRS}}\n]" for tag in _RELATIONS.split())
        identity, *lines = query(file, f"%{{NAME}} %{{EVR}} %{{ARCH}}\n{lists}")
        relations: dict[str, list[str]] = {}
        for kind, _, clause in (line.partition(" ") for line in dict.fromkeys(lines)):
            if not clause.startswith("rpmlib("):
                relations.setdefault(kind, []).append(clause)
        name, version, arch = identity.split()
        required = relations.get("Requires", [])
        return BinaryPackage(file, name, version, arch, arch == "noarch", relations, required)

    def unpack(self, package: BinaryPackage, tree: Path) -> Iterator[Member]:
        extract(package.file, tree)
        columns = "%{FILEFLAGS:fflags} %{FILEMODES:octal} %{FILEUSERNAME}:%{FILEGROUPNAME}"
        rows = (line.split(" ", 3) for line in query(package.file, f"[{columns} %{{FILENAMES}}\n]"))
        listed = {row[3]: row for row in rows if row[3:]}
        for path, entry in walk(tree, "/"):
            if path in listed:  # and not a folder that cpio made on its way
                flags, mode, owner, _ = listed[path]
                yield Member(
                    package, path, Path(entry.path), "c" in flags, int(mode, 8) & 0o7777, owner
                )

    def url(self, package: BinaryPackage, distro: str, release: str) -> str:
        from packageurl import PackageURL

        epoch, _, version = package.version.rpartition(":")
        qualifiers = {"arch": package.arch, "distro": f"{distro}-{release}", "epoch": epoch}
        return PackageURL("rpm", distro, package.name, version, qualifiers).to_string()
