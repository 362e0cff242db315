"""The folder that a variant is packaged in. dpkg and rpm cannot work below a path with a space or
the like, so for such a project it is a link to a folder elsewhere."""

import os
import re
import tempfile
from pathlib import Path

from buildkit.system.files import exact_text, remove, write_atomically

KEPT = "kept"  # the one subfolder that outlasts a fresh start
_OWNER = f"{KEPT}/owner"  # names the link that the folder was made for


def packaging_folder(link: Path) -> Path:
    link = link.parent.resolve() / link.name
    if link.is_symlink():
        if _maker_of(link.resolve()) == link:
            return link.resolve()
        remove_packaging_folder(link)
    if re.fullmatch(r"[\w/.+~-]+", str(link), re.ASCII):
        if not link.is_dir():
            remove(link)
            link.mkdir()
        return link
    remove(link)
    folder = Path(tempfile.mkdtemp(dir="/var/tmp", prefix="buildkit-")).resolve()
    write_atomically(folder / _OWNER, str(link))
    link.symlink_to(folder)
    return folder


def remove_packaging_folder(link: Path) -> None:
    """A copied checkout has its original's link, and that one's folder must stay."""
    link, folder = link.parent.resolve() / link.name, link.resolve()
    maker = _maker_of(folder) if link.is_symlink() else None
    if maker and (maker == link or maker.resolve() != folder):
        remove(folder)
    remove(link)


def _maker_of(folder: Path) -> Path | None:
    """None unless this user's buildkit made it. Anyone can take a name in /var/tmp."""
    try:
        is_ours = folder.stat().st_uid == os.geteuid() and folder.stat().st_mode & 0o777 == 0o700
        return Path(exact_text(folder / _OWNER)) if is_ours else None
    except OSError:
        return None
