"""Makes build roots with mmdebstrap, and keeps them in the cache."""

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import ConfigError, MissingTool
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Target
from buildkit.roots import apt, archives
from buildkit.roots.archives import Archives
from buildkit.roots.host import host_arch, require_tools
from buildkit.system import process
from buildkit.system.files import cache_folder, digest, locked, remove

MOUNT_POINTS = ("build", "ccache", "source")
_STATE = "etc/buildkit-archives"  # in a root: the state of the archives that it was made from
_FILE_MIRRORS = "/usr/share/mmdebstrap/hooks/file-mirror-automount"
_refreshed: set["Recipe"] = set()  # in this run


class Recipe(NamedTuple):
    """All that decides what a root holds."""

    target: Target
    arch: Arch
    tools: tuple[str, ...]  # Debian dependencies that run during the build
    libraries: tuple[str, ...] = ()  # those that are resolved for `arch`, as Build-Depends are
    keys: tuple[tuple[str, bytes], ...] = ()  # name and content

    @property
    def system(self) -> str:
        return f"{self.target.distro_name} {self.target.release}"

    @property
    def folder(self) -> Path:
        """That of the latest root that was made from it."""
        latest = _link(self, "latest")
        return latest.parent / latest.readlink() if latest.is_dir() else self.place()

    def place(self, *state: str) -> Path:
        """Where its first root goes, or a later one for that state of the archives."""
        target = self.target
        parts = (
            host_arch(),
            target.mirror + target.ports_mirror,
            target.repositories,
            *self[2:],
            *state,
        )
        name = f"{target.codename}-{self.arch.deb}-{digest(repr(parts))[:12]}"
        return cache_folder() / "roots" / name


def read_keys(target: Target, project_folder: Path) -> tuple[tuple[str, bytes], ...]:
    for path in target.keyrings:
        if not (project_folder / path).is_file() or not path.endswith((".gpg", ".asc")):
            key = f"targets.{target.name}.keyrings"
            raise ConfigError(key, f"names {path}, which is not a .gpg or .asc file of the project")
    return tuple((Path(p).name, (project_folder / p).read_bytes()) for p in target.keyrings)


def ensure_root(
    recipe: Recipe,
    on_start: Callable[[], None],
    on_line: Callable[[str], None],
    refresh: bool = False,
) -> Path:
    """The root's folder. It appears whole or not at all, and is never written to afterwards.

    To refresh is to make another, unless the archives are as they were when this one was made.
    """

    def is_ready() -> bool:
        return recipe.folder.is_dir() and (not refresh or recipe in _refreshed)

    if not is_ready():
        require_tools("roots")
        on_start()
        with locked(Path(f"{recipe.place()}.lock")):
            if not is_ready():
                _bring_up_to_date(recipe, on_line)
                _refreshed.add(recipe)
    return recipe.folder


def days_old(folder: Path) -> int:
    """Since it was last known to be up to date."""
    return int(time.time() - folder.stat().st_mtime) // (24 * 3600)


def _link(recipe: Recipe, which: str) -> Path:
    return Path(f"{recipe.place()}.{which}")


def _bring_up_to_date(recipe: Recipe, on_line: Callable[[str], None]) -> None:
    sources, old = archives.look_up(recipe.target, recipe.arch), recipe.folder
    if not old.is_dir():
        _make(recipe, sources, old, on_line)
    elif not (old / _STATE).exists() or (old / _STATE).read_text() != sources.state:
        _make(recipe, sources, new := recipe.place(sources.state), on_line)
        # A build may be running in the old root, so only the one before that is removed.
        latest, before = _link(recipe, "latest"), _link(recipe, "before")
        if before.is_dir() and before.readlink().name not in (old.name, new.name):
            remove(before.parent / before.readlink())
        for link, folder in ((latest, new), (before, old)):
            remove(draft := _link(recipe, "draft"))
            draft.symlink_to(folder.name)
            draft.replace(link)
    os.utime(recipe.folder)


def _make(recipe: Recipe, sources: Archives, folder: Path, on_line: Callable[[str], None]) -> None:
    if folder.is_dir():
        return
    Path(f"{folder}.lock").touch()  # by which `clean` knows a root of ours
    partial = Path(f"{folder}.partial")
    process.end_leftovers(str(partial))
    remove(partial)
    try:
        _bootstrap(recipe, sources.lines, partial, on_line)
        (partial / "root" / _STATE).write_text(sources.state)
        (partial / "root").rename(folder)
    finally:
        remove(partial)


def _bootstrap(
    recipe: Recipe, sources: Sequence[str], partial: Path, on_line: Callable[[str], None]
) -> None:
    root, archive, tail = partial / "root", partial / "root.tar", list[str]()
    root.mkdir(parents=True)

    def record(line: str) -> None:
        tail[:] = [*tail[-14:], line]
        on_line(line)

    with tempfile.TemporaryDirectory() as keys:
        _collect_keys(recipe, Path(keys))
        if process.stream(_command(recipe, sources, archive, keys), record, owner=str(partial)):
            raise archives.no_root(recipe.target, "".join(tail))
    # A tarball, because an unprivileged mmdebstrap would leave files that we cannot remove.
    unpack = ["tar", "--extract", "--no-same-owner", "--exclude=./dev/*", "--file"]
    process.capture([*unpack, archive, "--directory", root])
    for name in MOUNT_POINTS:
        (root / name).mkdir()


def keys_hint(target: Target) -> str:
    """Debian 12 has no package with Ubuntu's keys."""
    distro = target.distro
    if apt.offers(distro.keyring_package):
        return f"run: buildkit doctor --install --root clean --target {target.name}"
    return (
        f"this machine's apt has no {distro.keyring_package}: copy {distro.keyring} from a system "
        f"that has it into the project, and name it in targets.{target.name}.keyrings"
    )


def _collect_keys(recipe: Recipe, folder: Path) -> None:
    distro = recipe.target.distro
    if Path(distro.keyring).exists():
        shutil.copyfile(distro.keyring, folder / Path(distro.keyring).name)
    elif not recipe.keys:
        raise MissingTool(
            f"{distro.name}'s archive keys are not installed", keys_hint(recipe.target)
        )
    for name, content in recipe.keys:
        (folder / name).write_bytes(content)
    # apt reads them as another user.
    folder.chmod(0o755)
    for key in folder.iterdir():
        key.chmod(0o644)


def _command(recipe: Recipe, sources: Sequence[str], archive: Path, keys: str) -> list[str]:
    native, arch = host_arch(), recipe.arch
    tools, libraries = list(recipe.tools), list(recipe.libraries)
    if arch != native:
        tools.append(f"crossbuild-essential-{arch.deb}")
        libraries += ["libc-dev", "libstdc++-dev"]
    satisfy = 'chroot "$1" apt-get satisfy --yes --no-install-recommends'
    installs = [(tools + libraries, "")]
    if arch != native:
        installs = [(tools, ""), (libraries, f" -o APT::Get::Host-Architecture={arch.deb}")]
    return [
        "mmdebstrap",
        "--variant=apt",
        f"--architectures={','.join(dict.fromkeys((native.deb, arch.deb)))}",
        f"--keyring={keys}",
        "--dpkgopt=force-unsafe-io",  # a root that a crash spoils is never used
        *(["--include=ca-certificates"] if any("https://" in line for line in sources) else []),
        '--essential-hook=mkdir -p "$1/etc/apt/trusted.gpg.d"',
        f"--essential-hook=sync-in {shlex.quote(keys)} /etc/apt/trusted.gpg.d",
        *(
            f"--customize-hook={satisfy}{option} {shlex.quote(', '.join(clauses))}"
            for clauses, option in installs
            if clauses
        ),
        # Last, since it unmounts in a customize hook.
        *([f"--hook-dir={_FILE_MIRRORS}"] if any(" file:" in line for line in sources) else []),
        recipe.target.codename,
        str(archive),
        *sources,
    ]
