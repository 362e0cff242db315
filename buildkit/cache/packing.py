"""Which of the last run's packages still hold."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.formats.driver import LastPacking
from buildkit.model.manifest import Artifact
from buildkit.system.elf import read_elf
from buildkit.system.files import digest, file_digest, list_tree
from buildkit.system.hashes import Hashes
from buildkit.system.records import take_record


class Installed(NamedTuple):
    """The installed tree, as hashes."""

    packages: Mapping[str, str]
    frame: str  # what no one package accounts for: folders, other files, where ELF files are
    linkage: str


class Packed(NamedTuple):
    setup: str
    layout: str  # of the sources
    installed: Installed
    install_reads: Mapping[str, str]  # by absolute path; empty if they are not all that counts
    pack_reads: Mapping[str, str]
    dependencies: Mapping[str, str]
    artifacts: Sequence[Artifact]


def take_packed(record: Path, setup: str, packages: Path, hashes: Hashes) -> Packed | None:
    """None unless the format's tool would find all else as it was, and the packages are whole."""
    last = take_record(record, Packed)
    if not last or last.setup != setup:
        return None
    files = {str(packages / artifact.file): artifact.sha256 for artifact in last.artifacts}
    return None if hashes.first_change({**last.pack_reads, **files}) else last


def hash_install(destdir: Path, split: Mapping[str, list[str]]) -> Installed:
    def identity(path: str) -> str:
        file = Path(f"{destdir}{path}")
        if file.is_symlink():
            return f"{path} -> {os.readlink(file)}"
        return f"{path} {file.stat().st_mode} {file_digest(file) if file.is_file() else ''}"

    def together(files: Iterable[str]) -> str:
        return digest("\0".join(map(identity, sorted(files))))

    paths = list_tree(destdir)
    elves = {path: elf for path in sorted(paths) if (elf := read_elf(Path(f"{destdir}{path}")))}
    homes = sorted((name, p) for name, files in split.items() for p in files if ".so" in p)
    unowned = {*paths}.difference(*split.values())
    packages = {name: together(files) for name, files in split.items()}
    # Only one debug package can describe a binary that two packages have.
    ids = [
        id for files in split.values() for id in {elves[p].build_id for p in files if p in elves}
    ]
    entangled = packages if len({*ids}) < len(ids) else {}
    return Installed(
        packages,
        digest(repr((together(unowned), homes, entangled))),
        digest(repr([(path, elf.linkage) for path, elf in elves.items()])),
    )


def still_valid(
    last: Packed | None, now: Installed, packages: Path, separately: bool
) -> LastPacking:
    if not last or last.installed.frame != now.frame or not (separately or last.installed == now):
        return LastPacking({}, (), {})
    return LastPacking(
        {packages / artifact.file: artifact.name for artifact in last.artifacts},
        {name for name, sha in now.packages.items() if last.installed.packages.get(name) == sha},
        last.dependencies if last.installed.linkage == now.linkage else {},
    )
