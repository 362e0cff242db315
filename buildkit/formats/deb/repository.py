"""An apt repository, with a suite for each series."""

import re
from collections.abc import Iterator
from pathlib import Path

from buildkit.facts.arches import ARCHES
from buildkit.formats.index import Indexed, IndexFiles
from buildkit.model.conditions import Target
from buildkit.roots.host import distro_tool
from buildkit.system.files import remove, write_atomically
from buildkit.system.gpg import Key

_POOL = "apt/pool"
_SERIES = re.compile(r"\+[a-z]+[\d.]+$")  # what `Dsc.for_series` adds


class AptRepository:
    def place_of(self, target: Target, file: Path) -> str:
        return "" if file.suffix == ".changes" else f"{_POOL}/{target.codename}/{file.name}"

    def is_package(self, place: str) -> bool:
        return place.startswith(_POOL)

    def section_of(self, target: Target) -> str:
        return target.codename

    def section_at(self, place: str) -> str:
        return place.split("/")[2] if place.startswith(f"{_POOL}/") else ""

    def top_index(self, section: str) -> str:
        return f"apt/dists/{section}/Release"

    def read_index(self, section: str, files: IndexFiles) -> Iterator[Indexed]:
        from email.parser import HeaderParser

        top, parse = self.top_index(section), HeaderParser().parsestr
        for sha, name in _hashes(parse(files.signed(top, f"{top}.gpg").decode())["SHA256"]):
            if not name.endswith(("/Packages", "/Sources")):
                continue
            text = files.hashed(f"apt/dists/{section}/{name}", sha).decode()
            for stanza in map(parse, filter(str.strip, text.split("\n\n"))):
                project = (stanza["Source"] or stanza["Package"]).split()[0]
                version = _SERIES.sub("", stanza["Version"])
                if stanza["Filename"]:
                    yield Indexed(f"apt/{stanza['Filename']}", stanza["SHA256"], project, version)
                for part, file in _hashes(stanza["Checksums-Sha256"]):
                    yield Indexed(f"apt/{stanza['Directory']}/{file}", part, project, version)

    def namesakes(self, repository: Path, place: str) -> list[Path]:
        """All series share an upstream tarball, as they must in a PPA."""
        return [pool / Path(place).name for pool in repository.glob(f"{_POOL}/*")]

    def key_warning(self, key: Key) -> str:
        return ""

    def sign_binary(self, file: Path, key: Key) -> None:
        """apt trusts the signed index instead."""

    def index(self, repository: Path, label: str, key: Key | None) -> None:
        for pool in repository.glob(f"{_POOL}/*/"):
            _index_suite(repository / "apt", pool.name, label, key)


def _hashes(field: str | None) -> list[tuple[str, str]]:
    return re.findall(r"(\w{64}) +\d+ (\S+)", field or "")


def _index_suite(apt: Path, suite: str, label: str, key: Key | None) -> None:
    import gzip

    def scan(*arguments: str) -> str:
        return distro_tool(["apt-ftparchive", *arguments], cwd=apt).stdout

    folder, pool = apt / "dists" / suite, f"pool/{suite}"
    remove(folder)
    found = {file.stem.rpartition("_")[2] for file in (apt / pool).glob("*deb")} - {"all"}
    arches = sorted(found or (arch.deb for arch in ARCHES.values()))
    indexes = {f"binary-{arch}/Packages": scan("--arch", arch, "packages", pool) for arch in arches}
    for path, text in {**indexes, "source/Sources": scan("sources", pool)}.items():
        write_atomically(folder / "main" / path, text)
        write_atomically(folder / "main" / f"{path}.gz", gzip.compress(text.encode(), mtime=0))
    fields = {"Origin": label, "Label": label, "Suite": suite, "Codename": suite}
    fields |= {"Components": "main", "Architectures": " ".join(arches)}
    options = (f"-oAPT::FTPArchive::Release::{name}={value}" for name, value in fields.items())
    release = scan(*options, "release", f"dists/{suite}")
    write_atomically(folder / "Release", release)
    if key:
        key.sign_beside(folder / "Release", ".gpg")
        write_atomically(folder / "InRelease", key.signature(release, "--clearsign"))
