"""The apt and rpm repositories, which keep every version that they were given."""

import gzip
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from buildkit.errors import Failure
from buildkit.facts.arches import ARCHES
from buildkit.model.conditions import Target
from buildkit.release.checksums import require_intact, write_sums
from buildkit.release.signing import Key
from buildkit.roots.host import distro_tool
from buildkit.system.files import file_digest, remove, walk, write_atomically

PUBLIC_KEY = "key.asc"
_POOL = "apt/pool"


def place_of(target: Target, file: Path) -> str:
    """Where a package lies in the repository."""
    if target.format == "deb":
        return f"{_POOL}/{target.codename}/{file.name}"
    return f"rpm/{target.name}/{file.name.split('.')[-2]}/{file.name}"


def refuse_other_bytes(repository: Path, additions: Mapping[str, Path]) -> None:
    for place, file in additions.items():
        # All series share an upstream tarball, as they must in a PPA.
        pools = repository.glob(f"{_POOL}/*") if place.startswith(_POOL) else ()
        for there in (repository / place, *(pool / file.name for pool in pools)):
            if there.exists() and file_digest(there) != file_digest(file):
                step = "patch" if ".orig." in file.name else "revision"
                raise Failure(
                    f"{file.name} is already published, with different bytes",
                    f"a published version never changes; run: buildkit bump {step}",
                )


def write_repository(
    old: Path, new: Path, additions: Iterable[Mapping[str, Path]], label: str, key: Key | None
) -> None:
    """`new` gets hard links to all of `old`, so its files are replaced and never edited."""
    if old.exists():
        require_intact(old, _packages(old))
        shutil.copytree(old, new, symlinks=True, copy_function=os.link)
    for files in additions:
        refuse_other_bytes(new, files)
        for place, file in files.items():
            if not (new / place).exists():
                (new / place).parent.mkdir(parents=True, exist_ok=True)
                os.link(file, new / place)
    for pool in new.glob(f"{_POOL}/*/"):
        _index_apt(new / "apt", pool.name, label, key)
    for folder in new.glob("rpm/*/"):
        _index_rpm(folder, key)
    write_sums(new, _packages(new))
    if key:
        key.add_public_part(new / PUBLIC_KEY)


def _packages(repository: Path) -> list[str]:
    files = (path for path, entry in walk(repository) if not entry.is_dir())
    return [path for path in files if path.startswith(_POOL) or path.endswith(".rpm")]


def _index_apt(apt: Path, suite: str, label: str, key: Key | None) -> None:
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


def _index_rpm(folder: Path, key: Key | None) -> None:
    remove(folder / "repodata")
    # Newer versions default to zstd, which older clients cannot read.
    distro_tool(["createrepo_c", "--no-database", "--general-compress-type=gz", folder])
    if key:
        key.sign_beside(folder / "repodata/repomd.xml")
