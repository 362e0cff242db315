"""Pinned sources: each is fetched once, checked, and kept unpacked in the cache."""

import hashlib
import http.client
import lzma
import os
import posixpath
import re
import shutil
import stat
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import IO, NamedTuple

from buildkit.errors import Failure
from buildkit.model.pins import Pin
from buildkit.system import process, ui
from buildkit.system.files import cache_folder, digest, file_digest, locked, remove
from buildkit.system.hashes import Hashes
from buildkit.system.records import read_record, save_record

_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".zip")
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)
_TIMEOUT = 60
_MOST_LINKS = 40  # after which the kernel gives up too
_OF_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # as a hook has them


class Download(NamedTuple):
    folder: Path  # holds each file under its hash, so that no archive's name reaches the disk
    entries: Mapping[str, str]  # as those of Sources. A single file has the path "".

    def file(self, path: str) -> Path:
        return self.folder / self.entries[path][2:]


class _Member(NamedTuple):
    name: str
    kind: str  # f, x, l, or h for a hard link
    target: str = ""
    open: Callable[[], IO[bytes] | None] | None = None


def stored_downloads() -> list[Path]:
    """Each was made under a lock, which stays beside it."""
    locks = cache_folder().glob(f"sources/{'[0-9a-f]' * 64}.lock")
    places = (lock.with_suffix("") for lock in locks)
    return [place for place in places if place.is_dir() and not place.is_symlink()]


def download(pin: Pin, hashes: Hashes) -> Download:
    folder = (
        cache_folder() / "sources" / digest(f"{pin.sha256 or pin.commit} {_is_named_archive(pin)}")
    )
    with locked(folder.with_suffix(".lock")):
        known = Download(folder, read_record(folder / "entries", dict[str, str]) or {})
        files = (path for path, entry in known.entries.items() if entry[0] != "l")
        if known.entries and all(
            hashes.of(str(known.file(path))) == known.entries[path][2:] for path in files
        ):
            return known
        ui.note(f"Fetching {pin.origin}")
        remove(folder)
        folder.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=folder) as work:
            file = _from_git(pin, Path(work)) if pin.git else _from_url(pin, Path(work))
            entries = _unpack(pin, file, folder)
        save_record(folder / "entries", entries)
        return Download(folder, entries)


def completed(pin: Pin) -> Pin:
    """With the checksum or the commit that it has today, where a project gave none."""
    with tempfile.TemporaryDirectory() as work:
        if pin.url and not pin.sha256:
            return pin._replace(sha256=file_digest(_fetch(pin.url, Path(work))))
        if pin.git and not re.fullmatch(r"[0-9a-f]{40}", pin.commit):
            _check_out(
                pin._replace(commit=pin.commit.removeprefix("origin/") or "HEAD"), Path(work)
            )
            return pin._replace(commit=_git(Path(work), "rev-parse", "HEAD").stdout.strip())
    return pin


def _is_named_archive(pin: Pin) -> bool:
    """Many a model is a zip file inside, and must stay whole: its path has the URL's name."""
    name = posixpath.basename(pin.url.partition("?")[0])
    return name.endswith(_ARCHIVES) or "." not in name or name != posixpath.basename(pin.path)


def _fetch(url: str, work: Path) -> Path:
    file = work / "download"
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT) as answer, file.open("wb") as out:
            shutil.copyfileobj(answer, out)
            length = answer.headers.get("Content-Length", "")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"{url} cannot be fetched: {getattr(error, 'reason', error)}") from None
    if length.isdigit() and (size := file.stat().st_size) != int(length):
        raise Failure(f"{url} was cut off after {size} of {length} bytes", "try again")
    return file


def _from_url(pin: Pin, work: Path) -> Path:
    if (found := file_digest(file := _fetch(pin.url, work))) != pin.sha256:
        hint = "if you trust the new file, put its checksum into [[sources]]"
        detail = f"expected {pin.sha256}\nreceived {found}"
        raise Failure(f"{pin.url} does not have the pinned checksum", hint, detail)
    return file


def _git(tree: Path, *arguments: str) -> "CompletedProcess[str]":
    """With the user's credentials, but without what would change the files."""
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_REPOSITORY}
    command = ["git", "-c", "core.autocrlf=false", "-c", "core.eol=lf", *arguments]
    return process.capture(command, cwd=tree, env=env | {"GIT_TERMINAL_PROMPT": "0"}, check=False)


def _check_out(pin: Pin, tree: Path) -> None:
    def git(*arguments: str) -> None:
        if (done := _git(tree, *arguments)).returncode:
            problem = f"commit {pin.commit} cannot be fetched from {pin.git}"
            raise Failure(problem, detail=done.stderr.strip())

    git("init", "--quiet")
    git("remote", "add", "--", "origin", pin.git)
    if _git(tree, "fetch", "--quiet", "--depth=1", "--", "origin", pin.commit).returncode:
        git("fetch", "--quiet", "--tags", "origin")  # not every server gives out a single commit
        git("checkout", "--quiet", "--detach", f"{pin.commit}^{{commit}}")
    else:
        git("checkout", "--quiet", "--detach", "FETCH_HEAD")


def _from_git(pin: Pin, work: Path) -> Path:
    """A tar archive of the commit, with its submodules."""
    (tree := work / "tree").mkdir()
    _check_out(pin, tree)
    if (done := _git(tree, "submodule", "update", "--quiet", "--init", "--recursive")).returncode:
        raise Failure(f"a submodule of {pin.git} cannot be fetched", detail=done.stderr.strip())
    with tarfile.open(work / "commit.tar", "w") as archive:
        archive.add(tree, tree.name, filter=lambda item: None if "/.git/" in item.name else item)
    return work / "commit.tar"


def _unpack(pin: Pin, file: Path, folder: Path) -> dict[str, str]:
    try:
        if _is_named_archive(pin) and tarfile.is_tarfile(file):
            with tarfile.open(file) as tar:
                return _store(pin, _tar_members(pin, tar), folder)
        if _is_named_archive(pin) and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                return _store(pin, _zip_members(archive), folder)
    except _DAMAGED as error:
        raise Failure(f"{pin.origin} is a damaged archive: {error}") from None
    if pin.url.endswith(_ARCHIVES):
        raise Failure(f"{pin.url} is no tar or zip archive that can be read")
    file.rename(folder / pin.sha256)
    return {"": f"f:{pin.sha256}"}


def _tar_members(pin: Pin, tar: tarfile.TarFile) -> Iterator[_Member]:
    for item in tar:
        if item.issym() or item.islnk():
            yield _Member(item.name, "l" if item.issym() else "h", item.linkname)
        elif item.isfile():
            yield _Member(item.name, _kind(item.mode), open=partial(tar.extractfile, item))
        elif not item.isdir():
            raise Failure(f"{pin.origin} holds {item.name}, which is a device or a pipe")


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for item in archive.infolist():
        if stat.S_ISLNK(mode := item.external_attr >> 16):
            yield _Member(item.filename, "l", os.fsdecode(archive.read(item)))
        elif not item.is_dir():
            yield _Member(item.filename, _kind(mode), open=partial(archive.open, item))


def _kind(mode: int) -> str:
    return "x" if mode & stat.S_IXUSR else "f"


def _store(pin: Pin, members: Iterator[_Member], folder: Path) -> dict[str, str]:
    entries: dict[str, str] = {}
    for member in members:
        name, linked = posixpath.normpath(member.name), posixpath.normpath(member.target)
        if name.startswith("/") or ".." in member.name.split("/"):
            raise _escapes(pin, member.name)
        if ".git" in name.split("/"):
            continue
        if member.open and (content := member.open()):
            entries[name] = f"{member.kind}:{_keep(content, folder)}"
        elif member.kind == "l":
            entries[name] = f"l:{member.target}"
        elif linked in entries:
            entries[name] = entries[linked]
        else:
            raise _escapes(pin, member.name)
    if not entries:
        raise Failure(f"{pin.origin} holds no file")
    if len({name.partition("/")[0] for name in entries}) == 1 and all("/" in n for n in entries):
        entries = {name.partition("/")[2]: entry for name, entry in entries.items()}
    for name in entries:
        is_below_a_file = any(str(parent) in entries for parent in Path(name).parents)
        if is_below_a_file or _leads_out(name, entries):
            raise _escapes(pin, name)
    return entries


def _keep(content: IO[bytes], folder: Path) -> str:
    sha = hashlib.sha256()
    with content, (folder / "part").open("wb") as out:
        while block := content.read(1 << 20):
            sha.update(block)
            out.write(block)
    (folder / "part").rename(folder / sha.hexdigest())
    return sha.hexdigest()


def _leads_out(name: str, entries: Mapping[str, str]) -> bool:
    """Follows links as the kernel would, since `a/..` is not `.` where `a` is one."""
    reached, left, followed = list[str](), name.split("/"), 0
    while left and followed < _MOST_LINKS:
        step = left.pop(0)
        if step == "..":
            if not reached:
                return True
            reached.pop()
        elif (entry := entries.get("/".join([*reached, step]), "")).startswith("l:"):
            if entry.startswith("l:/"):
                return True
            left, followed = entry[2:].split("/") + left, followed + 1
        elif step not in ("", "."):
            reached.append(step)
    return False


def _escapes(pin: Pin, name: str) -> Failure:
    return Failure(f"{pin.origin} is refused: {name} leads outside its folder")
