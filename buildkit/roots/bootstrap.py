"""Makes build roots with mmdebstrap, and keeps them in the cache."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import ConfigError, Failure, MissingTool
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Target
from buildkit.roots import apt
from buildkit.roots.host import host_arch, require_tools
from buildkit.system import process
from buildkit.system.files import cache_folder, digest, locked, remove

MOUNT_POINTS = ("build", "ccache", "source")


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
        target = self.target
        parts = (host_arch(), target.mirror, target.repositories, *self[2:])
        name = f"{target.codename}-{self.arch.deb}-{digest(repr(parts))[:12]}"
        return cache_folder() / "roots" / name


def read_keys(target: Target, project_folder: Path) -> tuple[tuple[str, bytes], ...]:
    for path in target.keyrings:
        if not (project_folder / path).is_file() or not path.endswith((".gpg", ".asc")):
            key = f"targets.{target.name}.keyrings"
            raise ConfigError(key, f"names {path}, which is not a .gpg or .asc file of the project")
    return tuple((Path(p).name, (project_folder / p).read_bytes()) for p in target.keyrings)


def ensure_root(
    recipe: Recipe, on_start: Callable[[], None], on_line: Callable[[str], None]
) -> Path:
    """The root's folder. It appears whole or not at all, and is never written to afterwards."""
    folder = recipe.folder
    if folder.is_dir():
        return folder
    require_tools("roots")
    on_start()
    with locked(Path(f"{folder}.lock")):
        if not folder.is_dir():
            partial = Path(f"{folder}.partial")
            process.end_leftovers(str(partial))
            remove(partial)
            try:
                _bootstrap(recipe, partial, on_line)
                (partial / "root").rename(folder)
            finally:
                remove(partial)
    return folder


def _bootstrap(recipe: Recipe, partial: Path, on_line: Callable[[str], None]) -> None:
    root, archive, tail = partial / "root", partial / "root.tar", list[str]()
    root.mkdir(parents=True)

    def record(line: str) -> None:
        tail[:] = [*tail[-14:], line]
        on_line(line)

    with tempfile.TemporaryDirectory() as keys:
        _collect_keys(recipe, Path(keys))
        if process.stream(_command(recipe, archive, keys), record, owner=str(partial)):
            target = recipe.target
            raise Failure(
                f"the {target.distro_name} {target.codename} root could not be made",
                "check the mirror, and that it has each build dependency",
                "".join(tail),
            )
    # A tarball, because an unprivileged mmdebstrap would leave files that we cannot remove.
    unpack = ["tar", "--extract", "--no-same-owner", "--exclude=./dev/*", "--file"]
    process.capture([*unpack, archive, "--directory", root])
    for name in MOUNT_POINTS:
        (root / name).mkdir()


def _collect_keys(recipe: Recipe, folder: Path) -> None:
    distro = recipe.target.distro
    if not Path(distro.keyring).exists():
        raise MissingTool(
            f"{distro.name}'s archive keys are not installed",
            f"run: buildkit doctor --install --root clean --target {recipe.target.name}",
        )
    shutil.copyfile(distro.keyring, folder / Path(distro.keyring).name)
    for name, content in recipe.keys:
        (folder / name).write_bytes(content)
    # apt reads them as another user.
    folder.chmod(0o755)
    for key in folder.iterdir():
        key.chmod(0o644)


def _command(recipe: Recipe, archive: Path, keys: str) -> list[str]:
    native, arch, sources = host_arch(), recipe.arch, _sources(recipe)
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
        recipe.target.codename,
        str(archive),
        *sources,
    ]


def _sources(recipe: Recipe) -> list[str]:
    target, distro = recipe.target, recipe.target.distro
    lines = []
    for arch in dict.fromkeys((host_arch(), recipe.arch)):
        on_ports, host_on_ports = (
            bool(distro.ports_mirror) and a.deb not in ("amd64", "i386")
            for a in (arch, host_arch())
        )
        nearby = apt.host_mirror(distro.name) if on_ports == host_on_ports else ""
        mirror = target.mirror or nearby or (distro.ports_mirror if on_ports else distro.mirror)
        lines.append(f"deb [arch={arch.deb}] {mirror} {target.codename} {distro.components}")
    for repository in target.repositories:
        if ppa := re.fullmatch(r"ppa:([\w.+-]+)/([\w.+-]+)", repository):
            url = f"https://ppa.launchpadcontent.net/{ppa[1]}/{ppa[2]}/ubuntu"
            lines.append(f"deb {url} {target.codename} main")
        elif repository.startswith("deb "):
            lines.append(repository)
        else:
            problem = f"has {repository!r}, which is neither ppa:owner/name nor a 'deb ...' line"
            raise ConfigError(f"targets.{target.name}.repositories", problem)
    return lines
