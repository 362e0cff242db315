"""What a checkout may hold in place of a file: a git LFS pointer, or an empty submodule."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from buildkit.errors import Failure
from buildkit.system.files import digest, walk
from buildkit.workspace.sources import Sources

_POINTER_START = b"version https://git-lfs.github.com/spec/"
_POINTER = re.compile(_POINTER_START + rb".*\r?\n(?:ext-.*\n)*oid sha256:\w{64}\r?\nsize \d+\r?\n")
_LONGEST_POINTER = 1024
_SUBMODULES = "run: git submodule update --init --recursive"


def refuse_pointers(sources: Sources) -> None:
    files = (sources.file(path) for path, entry in sources.entries.items() if entry[0] != "l")
    _refuse(sources, (file for file in files if file.lstat().st_size < _LONGEST_POINTER))


def refuse_installed_pointers(sources: Sources, destdir: Path) -> None:
    """Wherever one stands in a file, as a compiled-in model would."""
    _refuse(sources, (Path(entry.path) for _, entry in walk(destdir)))


def _refuse(sources: Sources, shipped: Iterable[Path]) -> None:
    found = {digest(text) for file in shipped for text in _pointers_in(file)}
    if paths := sorted(path for path, entry in sources.entries.items() if entry[2:] in found):
        problem = f"{paths[0]} is a git LFS pointer, and would ship in place of the real file"
        raise Failure(problem, "run: git lfs install && git lfs pull", "\n".join(paths[1:20]))


def _pointers_in(file: Path) -> Iterator[bytes]:
    if file.is_symlink() or not file.is_file():
        return
    with file.open("rb") as stream:
        data = b""
        while block := stream.read(1 << 20):
            if _POINTER_START in (data := data[-_LONGEST_POINTER:] + block):
                yield from _POINTER.findall(data)


def refuse_absent_submodules(sources: Sources) -> None:
    """One that no source so much as names is not needed."""
    for path in sources.absent_submodules:
        name = re.escape(os.fsencode(posixpath.basename(path)))
        if any(sources.mentions(re.compile(rb"(?<![\w-])" + name + rb"(?![\w-])"))):
            raise Failure(f"the submodule {path} is not checked out", _SUBMODULES)


def submodule_hint(sources: Sources) -> str:
    """For a build that failed."""
    absent = ", ".join(sources.absent_submodules)
    return (
        f"the submodule {absent} is not checked out; if it is needed, {_SUBMODULES}"
        if absent
        else ""
    )
