"""The repository of all formats, which keeps every version that it was given."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure
from buildkit.formats import FORMATS
from buildkit.model.conditions import Target
from buildkit.release.checksums import require_intact, write_sums
from buildkit.system import gpg
from buildkit.system.files import file_digest, walk
from buildkit.system.gpg import Key

PUBLIC_KEY = "key.asc"
_KINDS = [format.repository for format in FORMATS.values()]


class Keys(NamedTuple):
    signer: Key | None
    earlier: Collection[str]  # the fingerprints of those that carried-over packages may bear


def places_of(target: Target, files: Iterable[Path]) -> dict[str, Path]:
    """Where those that are served lie in the repository."""
    kind = FORMATS[target.format].repository
    return {place: file for file in files if (place := kind.place_of(target, file))}


def refuse_other_bytes(repository: Path, additions: Mapping[str, Path]) -> None:
    for place, file in additions.items():
        kinds = (kind for kind in _KINDS if kind.is_package(place))
        namesakes = (other for kind in kinds for other in kind.namesakes(repository, place))
        for there in (repository / place, *namesakes):
            if there.exists() and file_digest(there) != file_digest(file):
                step = "patch" if ".orig." in file.name else "revision"
                raise Failure(
                    f"{file.name} is already published, with different bytes",
                    f"a published version never changes; run: buildkit bump {step}",
                )


def write_repository(
    old: Path, new: Path, additions: Iterable[Mapping[str, Path]], label: str, keys: Keys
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
                _link_or_copy(file, new / place)
    for kind in _KINDS:
        kind.index(new, label, keys.signer)
    write_sums(new, _packages(new))
    if keys.signer:
        gpg.add_public_keys([keys.signer.fingerprint, *keys.earlier], new / PUBLIC_KEY)


def _link_or_copy(file: Path, place: Path) -> None:
    is_near = file.stat().st_dev == place.parent.stat().st_dev
    (os.link if is_near else shutil.copyfile)(file, place)


def _packages(repository: Path) -> list[str]:
    files = (path for path, entry in walk(repository) if not entry.is_dir())
    return [path for path in files if any(kind.is_package(path) for kind in _KINDS)]
