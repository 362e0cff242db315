"""The files that make up a project. A build takes more of them than a source package may."""

import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.errors import Failure, UsageError
from buildkit.formats import FORMATS
from buildkit.model.conditions import Target
from buildkit.system import git
from buildkit.system.files import cache_folder, digest
from buildkit.system.hashes import Hashes
from buildkit.system.inputs import CONFIG
from buildkit.workspace.sync import CHANGELOG, RECORD, is_script
from buildkit.workspace.workspace import DIST, WORK, Workspace

# Marks of a build folder, a virtual environment and a cache.
_NOT_SOURCE = ("meson-private", "CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG")
_NEVER_SOURCE = {".git", ".hg", ".svn", WORK, "__pycache__"}
_NO_CODE = re.compile(r"(^|/)\.git|\.(md|rst)$")


class Sources(NamedTuple):
    folder: Path
    entries: Mapping[str, str]  # by path: `f:<hash>`, `x:<hash>` if executable, or `l:<target>`
    texts: Mapping[str, str] = {}  # the content of those entries that are not as on disk
    left_out: Sequence[str] = ()  # what a build would take, but may not be published
    absent_submodules: Sequence[str] = ()
    elsewhere: Mapping[str, str] = {}  # the files of those entries that the checkout does not hold

    def file(self, path: str) -> Path:
        return Path(self.elsewhere[path]) if path in self.elsewhere else self.folder / path

    def for_target(self, workspace: Workspace, target: Target, changelog: str) -> "Sources":
        """With `target`'s rendered files in place of the committed ones."""
        texts = {**workspace.rendered[target.name], CHANGELOG: changelog}
        entries = {p: entry for p, entry in self.entries.items() if p not in workspace.committed}
        for path, text in texts.items():
            entries[path] = f"{'x' if is_script(text) else 'f'}:{digest(text)}"
        return self._replace(entries=entries, texts={**self.texts, **texts})

    def layout(self) -> str:
        """A hash of what a step can learn of the sources without opening them."""
        kinds = (
            (path, entry if entry[0] == "l" else entry[0]) for path, entry in self.entries.items()
        )
        return digest(repr(sorted(kinds)))

    def mentions(self, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """In the project's own code and scripts."""
        for path, entry in self.entries.items():
            file = self.file(path)
            if entry[0] == "l" or path in self.texts or _NO_CODE.search(path):
                continue
            if file.is_file() and file.stat().st_size < 500_000:
                yield from pattern.finditer(file.read_bytes())


def list_sources(workspace: Workspace, hashes: Hashes, public: bool = False) -> Sources:
    """What git tracks or would track. If `public`, only what it tracks or the config names."""
    project, folder = workspace.project, str(workspace.folder)
    named = [CONFIG, RECORD, CHANGELOG, *workspace.committed, *project.named_files]
    leftovers = "|".join(format.leftovers(project) for format in FORMATS.values())
    cache = re.escape(os.path.relpath(cache_folder(), folder))
    never = re.compile(rf"({re.escape(WORK)}|{cache}|{leftovers})(/|$)")
    targets = "|".join(map(re.escape, project.targets))
    packaged = re.compile(rf"{DIST}/(\.gitignore$|\.?({targets})-[^/]+/)")
    build_file = os.path.normpath(f"{project.source}/{workspace.system.build_file}")
    tracked, others = _own_files(folder, build_file, public)
    others = [path for path in others if not packaged.match(path)]
    listing = _Listing(folder, hashes, public)
    listing.add(*([p for p in paths if not never.match(p)] for paths in (tracked, others)))
    listing.add_downloads()
    listing.add_named([*named, *(source.value.path for source in project.extra_sources)])
    return listing.sources()


def list_folder(folder: Path, build_file: str, hashes: Hashes) -> Sources:
    """The same, for a project that has no config yet."""
    listing = _Listing(str(folder), hashes, public=False)
    listing.add(*_own_files(str(folder), build_file, public=False))
    listing.add_downloads()
    return listing.sources()


def _own_files(folder: str, build_file: str, public: bool) -> git.Files:
    files = git.files(folder)
    if any(f"{build_file}/".startswith(f"{path}/") for path in files.tracked):
        return files
    if any(f"{build_file}/".startswith(f"{path}/") for path in files.untracked):
        if public:
            problem = f"git does not track {build_file}, and only tracked files are published"
            raise UsageError(problem, "add the project's files with: git add")
        return files
    # No repository, or one that ignores the project.
    everything = list(_from_disk(folder))
    if not public:
        return git.Files([], everything)
    with tempfile.TemporaryDirectory() as empty:  # so that a .gitignore still counts
        git.ask(empty, "init", "--quiet", "--bare")
        wanted = git.files(folder, [f"--git-dir={empty}", "--work-tree=."]).untracked
    kept = re.compile(rf"{DIST}/\.?[^/]+-(source|\w+-[^/]+)/")
    nested = tuple(f"{path}/" for path in wanted if os.path.isdir(f"{folder}/{path}"))
    allowed = {*wanted}
    tracked = [path for path in everything if path in allowed or path.startswith(nested)]
    return git.Files([path for path in tracked if not kept.match(path)], [])


class _Listing:
    def __init__(self, folder: str, hashes: Hashes, public: bool) -> None:
        self._folder, self._hashes, self._public = folder, hashes, public
        self._real = Path(folder).resolve()
        self._entries: dict[str, str] = {}
        self._left_out: list[str] = []
        self._absent: list[str] = []

    def sources(self) -> Sources:
        left_out = sorted({*self._left_out} - self._entries.keys())
        return Sources(Path(self._folder), self._entries, {}, left_out, self._absent)

    def add(self, tracked: Iterable[str], untracked: Iterable[str]) -> None:
        for path in tracked:
            self._add(path, self._public)
        for path in untracked:
            if self._public:
                self._left_out.append(path)
            else:
                self._add(path, public=False)

    def add_downloads(self) -> None:
        """What a build system downloaded because these sources name it, though git ignores it."""
        paths = [*self._entries]
        while paths:  # a download may name others
            known, systems = {*self._entries}, BUILD_SYSTEMS.values()
            for path in {p for one in systems for p in one.downloads(Path(self._folder), paths)}:
                file, inside = f"{self._folder}/{path}", f"{path}/"
                is_listed = any(one.startswith(inside) for one in known)
                if os.path.isdir(file) and not os.path.islink(file) and not is_listed:
                    is_clone = os.path.exists(f"{file}/.git")
                    found = chain(*git.files(file)) if is_clone else _from_disk(file)
                    self.add((inside + one for one in found), ())
            paths = [*self._entries.keys() - known]

    def add_named(self, paths: Iterable[str]) -> None:
        """Whatever git thinks of them, and wherever they lead."""
        for path in paths:
            file = f"{self._folder}/{path}"
            is_folder = os.path.isdir(file) and not self._is_inner_link(path)
            for inner in _from_disk(file, f"{path}/") if is_folder else [path]:
                self._add(inner, public=False)

    def _add(self, path: str, public: bool) -> None:
        file = f"{self._folder}/{path}"
        try:
            status = os.lstat(file)
            if stat.S_ISLNK(status.st_mode):
                # A link to /dev/null, say, has no content to take.
                if self._is_inner_link(path) or not (os.path.isfile(file) or os.path.isdir(file)):
                    self._entries[path] = f"l:{os.readlink(file)}"
                    return
                status = os.stat(file)  # a staged copy could not follow it, so take the content
        except (FileNotFoundError, NotADirectoryError):
            return  # removed, and git does not know yet
        if public and not self._may_publish(file):
            self._left_out.append(path)
        elif stat.S_ISDIR(status.st_mode):
            self._add_folder(path, public)
        elif stat.S_ISREG(status.st_mode):
            if not (sha := self._hashes.of(file, status)):
                raise Failure(f"{path} cannot be read")
            self._entries[path] = f"{'x' if status.st_mode & stat.S_IXUSR else 'f'}:{sha}"

    def _add_folder(self, path: str, public: bool) -> None:
        """A submodule, a nested repository, or what a link leads to."""
        file = f"{self._folder}/{path}"
        if self._real.is_relative_to(os.path.realpath(file)):
            return
        if not os.listdir(file) and not os.path.islink(file):
            self._absent.append(path)
        elif public or os.path.exists(f"{file}/.git"):
            self.add(*([f"{path}/{inner}" for inner in paths] for paths in git.files(file)))
        else:
            self.add([], (f"{path}/{inner}" for inner in _from_disk(file)))

    def _may_publish(self, file: str) -> bool:
        """Behind a link, only what the same repository tracks."""
        real = Path(file).resolve()
        if real == self._real / os.path.relpath(file, self._folder):
            return True
        top = git.top(self._folder)
        if not top or not real.is_relative_to(top):
            return False
        return bool(git.ask(top, "--literal-pathspecs", "ls-files", "--", str(real)))

    def _is_inner_link(self, path: str) -> bool:
        if not os.path.islink(f"{self._folder}/{path}"):
            return False
        target = os.readlink(f"{self._folder}/{path}")
        reached = os.path.normpath(os.path.join(os.path.dirname(path), target))
        return not os.path.isabs(target) and reached.split("/")[0] != ".."


def _from_disk(folder: str, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if entry.name not in _NEVER_SOURCE]
    if prefix and any(entry.name in _NOT_SOURCE for entry in entries):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _from_disk(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name
