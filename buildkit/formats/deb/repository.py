"""An apt repository, with a suite for each series."""

from pathlib import Path

from buildkit.facts.arches import ARCHES
from buildkit.model.conditions import Target
from buildkit.roots.host import distro_tool
from buildkit.system.files import remove, write_atomically
from buildkit.system.gpg import Key

_POOL = "apt/pool"


class AptRepository:
    def place_of(self, target: Target, file: Path) -> str:
        return "" if file.suffix == ".changes" else f"{_POOL}/{target.codename}/{file.name}"

    def is_package(self, place: str) -> bool:
        return place.startswith(_POOL)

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
