"""An rpm repository for each target."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from buildkit.formats.index import Indexed, IndexFiles
from buildkit.model.conditions import Target
from buildkit.roots.host import distro_tool
from buildkit.system import gpg
from buildkit.system.files import remove
from buildkit.system.gpg import Key


def sign(file: Path, key: Key) -> None:
    macros = {"_gpg_name": key.fingerprint, "__gpg": shutil.which("gpg")}
    defines = (f"--define={name} {value}" for name, value in macros.items())
    gpg.with_agent("rpmsign", *defines, "--digest-algo=sha256", "--addsign", file)


class RpmRepository:
    def place_of(self, target: Target, file: Path) -> str:
        return f"rpm/{target.name}/{file.name.split('.')[-2]}/{file.name}"

    def is_package(self, place: str) -> bool:
        return place.endswith(".rpm")

    def section_of(self, target: Target) -> str:
        return target.name

    def section_at(self, place: str) -> str:
        return place.split("/")[1] if place.startswith("rpm/") else ""

    def top_index(self, section: str) -> str:
        return f"rpm/{section}/repodata/repomd.xml"

    def read_index(self, section: str, files: IndexFiles) -> Iterator[Indexed]:
        import gzip
        from xml.etree.ElementTree import Element, fromstring

        def located(entry: Element) -> tuple[str, str]:
            (location,) = entry.findall("{*}location")
            return f"rpm/{section}/{location.attrib['href']}", entry.findtext("{*}checksum", "")

        top = self.top_index(section)
        (primary,) = fromstring(files.signed(top, f"{top}.asc")).findall("{*}data[@type='primary']")
        for entry in fromstring(gzip.decompress(files.hashed(*located(primary)))):
            place, sha = located(entry)
            source = entry.findtext("{*}format/{*}sourcerpm") or Path(place).name
            (version,) = (one.attrib for one in entry.findall("{*}version"))
            full = f"{version['epoch']}:{version['ver']}-{version['rel']}".removeprefix("0:")
            yield Indexed(place, sha, source.rsplit("-", 2)[0], full)

    def namesakes(self, repository: Path, place: str) -> list[Path]:
        return []

    def key_warning(self, key: Key) -> str:
        if key.is_rsa:
            return ""
        return "the key is not an RSA key, so Tizen's rpm 4.14 cannot check its signatures"

    def sign_binary(self, file: Path, key: Key) -> None:
        sign(file, key)

    def index(self, repository: Path, label: str, key: Key | None) -> None:
        for folder in repository.glob("rpm/*/"):
            remove(folder / "repodata")
            # Newer versions default to zstd, which older clients cannot read.
            distro_tool(["createrepo_c", "--no-database", "--general-compress-type=gz", folder])
            if key:
                key.sign_beside(folder / "repodata/repomd.xml")
