"""Installed paths as either format writes them."""

import posixpath
import re
from collections.abc import Mapping

from buildkit.adopt.globs import NEUTRAL, covers
from buildkit.facts.arches import ARCHES
from buildkit.model.paths import InstallPath

# rpm's own name for a 32-bit library folder could not be told from /usr/lib.
RPM_LIB = {"lib": "lib32", "lib64": "lib64"}
_MULTIARCH = "|".join(arch.multiarch for arch in ARCHES.values())
LIBDIR = re.compile(rf"\blib(?:32|64|/(?:{_MULTIARCH}))(?![\w.-])")
_LIBDIR_GLOB = re.compile(r"^/usr/lib/(\*(?=/)|\*-[\w*-]+|\$\{DEB_HOST_MULTIARCH\})")
PYTHON_FOLDER = "/usr/lib/python3/dist-packages"
_PYTHON_GLOB = re.compile(rf"^/usr/(lib|{NEUTRAL.lib})/python[3*][\d.*]*/(site|dist|\*)-packages")

Folders = Mapping[str, InstallPath]  # where one side has each of meson's folders


def install_path(text: str) -> InstallPath:
    path = posixpath.normpath(f"/{text.lstrip('/')}")
    path = _LIBDIR_GLOB.sub(f"/usr/{NEUTRAL.lib}", path)
    path = re.sub(f"^/usr/{LIBDIR.pattern}", f"/usr/{NEUTRAL.lib}", path)
    path = _PYTHON_GLOB.sub(PYTHON_FOLDER, path)
    typed = NEUTRAL.typed(re.sub("^/lib/systemd/system", r"/usr\g<0>", path.rstrip("/")))
    if typed.folder in ("mandir", "infodir"):  # the packagers compress these
        return typed._replace(rest=re.sub(r"(\.\d\w*|\.info)(\.gz|\.?\*)$", r"\1", typed.rest))
    return typed


def relocated(path: InstallPath, own: Folders, wanted: Folders) -> InstallPath:
    """From one side's place of a moved folder to the other's."""
    for name, place in own.items():
        # A folder of the distro holds other files too, unless meson's name for it is its own.
        if place == InstallPath(name):
            is_inside = path.folder == name
        else:
            is_inside = not place.is_system_folder and covers(place, path)
        if is_inside and place != wanted[name]:
            return wanted[name].join(below(place, path) or "*")
    return path


def below(folder: InstallPath, path: InstallPath) -> str:
    return path.on(NEUTRAL).removeprefix(folder.on(NEUTRAL)).lstrip("/")


def expand_braces(text: str) -> list[str]:
    if not (found := re.search(r"(?<![$%])\{([^{}]*,[^{}]*)\}", text)):
        return [text]
    before, after = text[: found.start()], text[found.end() :]
    return [one for word in found[1].split(",") for one in expand_braces(before + word + after)]
