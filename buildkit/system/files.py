"""Reading and writing files safely."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from buildkit.errors import UsageError
from buildkit.system import process


def digest(data: bytes | str) -> str:
    return hashlib.sha256(_as_bytes(data)).hexdigest()


def _as_bytes(data: bytes | str) -> bytes:
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


def file_digest(path: str | Path) -> str:
    sha = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            sha.update(block)
    return sha.hexdigest()


def exact_text(file: Path) -> str:
    """With its byte-order mark, line ends and stray bytes, so that it can be written back."""
    return file.read_bytes().decode(errors="surrogateescape")


def write_atomically(path: Path, data: bytes | str, mode: int = 0o644) -> None:
    """A reader sees the old file or the new one, whatever stops us."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(_as_bytes(data))
            os.fchmod(descriptor, mode)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def remove(path: Path) -> None:
    """Removes a file, link or tree if it is there, read-only folders included."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def walk(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything below `folder` with its relative path, without following links."""
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        yield prefix + entry.name, entry
        if entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, f"{prefix}{entry.name}/")


def list_tree(folder: Path) -> list[str]:
    """Its paths as if it were the root, with a slash after a folder's. Empty if it is missing."""
    found = walk(folder, "/") if folder.is_dir() else ()
    return [f"{path}/" if entry.is_dir(follow_symlinks=False) else path for path, entry in found]


@contextlib.contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Holds a lock on a file or folder. The kernel releases it if we die."""
    if not path.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | (0 if path.is_dir() else os.O_CREAT), 0o644)
    try:
        if not _try_lock(descriptor):
            on_wait()
            while not _try_lock(descriptor):
                process.pause(0.05)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def ignored_folder(path: Path) -> Path:
    """Makes a folder that ignores itself in git."""
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


def cache_folder() -> Path:
    if chosen := os.environ.get("BUILDKIT_CACHE_DIR"):
        return Path(chosen).absolute()
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if caches.startswith("~"):
        raise UsageError("this user has no home for the cache", "set BUILDKIT_CACHE_DIR or HOME")
    return Path(caches).absolute() / "buildkit"
