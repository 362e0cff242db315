"""The one wrapper of bubblewrap. What runs inside has no network, and ends with us."""

import shutil
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import MissingTool
from buildkit.facts.arches import Arch
from buildkit.roots.host import distro_path, host_arch
from buildkit.system.elf import loader_of
from buildkit.system.process import Command

EMULATOR = "/run/qemu"


class Mount(NamedTuple):
    kind: str  # bubblewrap's option
    point: str | Path
    source: str | Path = ""


def read_only(source: str | Path, point: str | Path) -> Mount:
    return Mount("--ro-bind", point, source)


def writable(source: str | Path, point: str | Path) -> Mount:
    return Mount("--bind", point, source)


def empty(point: str | Path) -> Mount:
    return Mount("--tmpfs", point)


DEVICES, PROCESSES = Mount("--dev", "/dev"), Mount("--proc", "/proc")


def confined(
    command: Command, mounts: list[Mount], cwd: str | Path, privileged: bool = False
) -> Command:
    """A privileged command keeps the rights of the user namespace that it is started in."""
    namespaces = ["--unshare-net", "--unshare-pid", "--unshare-ipc"]
    if not privileged:
        namespaces = ["--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0"]
        namespaces += ["--cap-drop", "ALL", "--hostname", "buildkit"]
    return [
        shutil.which("bwrap", path=distro_path()) or "bwrap",
        *namespaces,
        *(word for kind, point, source in mounts for word in (kind, source, point) if word),
        *("--die-with-parent", "--chdir", cwd, "--"),
        *command,
    ]


def static_qemu(arch: Arch) -> str:
    """From qemu 9.1 on, Debian and Ubuntu link the plain one statically, and drop the other."""
    if found := shutil.which(f"qemu-{arch.qemu}-static", path=distro_path()):
        return found
    found = shutil.which(f"qemu-{arch.qemu}", path=distro_path())
    return found if found and not loader_of(Path(found)) else ""


def emulator_for(arch: Arch) -> list[Mount]:
    """A static qemu runs in any root, and is called directly, so binfmt is not needed."""
    if arch == host_arch():
        return []
    if found := static_qemu(arch):
        return [read_only(found, EMULATOR)]
    raise MissingTool(
        f"neither qemu-{arch.qemu}-static nor a static qemu-{arch.qemu} is installed",
        f"run: buildkit doctor --install --arch {arch.name}",
    )
