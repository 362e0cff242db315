"""The folder of releases: one subfolder for each, which never changes, and the repository."""

import contextlib
import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from buildkit.errors import Failure, UsageError
from buildkit.model.versions import Version
from buildkit.release.checksums import require_intact
from buildkit.release.record import RECORD, Record, read_record
from buildkit.release.repository import Keys, write_repository
from buildkit.system import ui
from buildkit.system.files import ignored_folder, locked, remove

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Store:
    def __init__(self, folder: Path, label: str, shelves: Mapping[str, Sequence[Path]]) -> None:
        """`shelves` has the folders of each project's releases. A new one goes into the first."""
        self.folder, self._label, self._shelves = folder, label, shelves
        self.repository = folder / "repository"
        self._partial = folder / ".partial"

    def place(self, project: str, version: Version) -> Path:
        places = [
            shelf / f"{version.upstream}-{version.revision}" for shelf in self._shelves[project]
        ]
        return next(filter(Path.exists, places), places[0])

    def releases(self, project: str) -> dict[Path, Record]:
        records = {}
        for shelf in self._shelves[project]:
            for file in sorted(shelf.glob(f"[0-9]*/{RECORD}")):
                records[file.parent] = record = read_record(file.parent)
                if record.project != project:
                    problem = f"{shelf} holds releases of {record.project}"
                    raise UsageError(problem, "choose another folder")
        return records

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """Yields the folder in which to put releases together. No reader looks there."""
        with contextlib.ExitStack() as stack:
            stack.callback(os.umask, os.umask(0o022))  # a web server reads these as another user
            if not self.folder.exists() or not any(self.folder.iterdir()):
                ignored_folder(self.folder)
            stack.enter_context(locked(self.folder, lambda: ui.note("waiting for another release")))
            remove(self._partial)
            stack.callback(remove, self._partial)
            yield self._partial / "releases"

    def publish(
        self,
        drafts: Mapping[Path, Path],
        served: Mapping[str, Path],
        keys: Keys,
        tag: Callable[[contextlib.ExitStack], None],
    ) -> None:
        """Within `draft`. `drafts` has each new release, with its place. `tag` notes its undoing.

        Without drafts, it completes a release that was cut short.
        """
        repository = self._partial / "repository"
        # Earlier releases too, so that a repository that was lost or left behind is whole again.
        releases = [*(one for name in self._shelves for one in self.releases(name)), *drafts]
        additions = [served, *map(_packages, releases)]
        write_repository(self.repository, repository, additions, self._label, keys)
        os.sync()
        with _undisturbed(), contextlib.ExitStack() as undo:
            for new, place in {**drafts, repository: self.repository.resolve()}.items():
                place.parent.mkdir(exist_ok=True)
                move = _exchange if new == repository and place.exists() else os.rename
                move(new, place)
                undo.callback(move, place, new)
            tag(undo)
            undo.pop_all()


def _packages(release: Path) -> dict[str, Path]:
    places = read_record(release).repository
    require_intact(release, [RECORD, *places.values()])
    return {place: release / path for place, path in places.items()}


def _exchange(first: Path, second: Path) -> None:
    """Swaps two folders in one step, for which Python has no call."""
    renameat2 = ctypes.CDLL(None, use_errno=True).renameat2
    if renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE):
        raise Failure(
            f"{second} cannot be replaced in one step: {os.strerror(ctypes.get_errno())}",
            "keep the releases on a local file system, and copy them from there",
        )


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    stoppers = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, stoppers)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
