"""The folder of releases: one subfolder for each, which never changes, and the repository."""

import contextlib
import ctypes
import os
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from buildkit.errors import Failure, UsageError
from buildkit.model.versions import Version
from buildkit.release.checksums import require_intact
from buildkit.release.record import RECORD, Record, read_record
from buildkit.release.repository import write_repository
from buildkit.roots.host import sorts_below
from buildkit.system import ui
from buildkit.system.files import ignored_folder, locked, remove
from buildkit.system.gpg import Key

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Store:
    def __init__(self, folder: Path, project: str) -> None:
        self.folder, self.project = folder, project
        self.repository = folder / "repository"
        self._partial = folder / ".partial"

    def place(self, version: Version) -> Path:
        return self.folder / f"{version.upstream}-{version.revision}"

    def releases(self) -> dict[Path, Record]:
        folders = (file.parent for file in sorted(self.folder.glob(f"[0-9]*/{RECORD}")))
        records = {folder: read_record(folder) for folder in folders}
        for other in {record.project for record in records.values()} - {self.project}:
            raise UsageError(f"{self.folder} holds releases of {other}", "choose another folder")
        return records

    def previous(self, version: Version) -> Path | None:
        """The highest release up to `version`, which stays the config's until the next bump."""
        best, highest = None, ""
        for folder, record in self.releases().items():
            released = record.version
            if sorts_below(highest, released) and not sorts_below(version.full, released):
                best, highest = folder, released
        return best

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """Yields the folder in which to put a release together. No reader looks there."""
        with contextlib.ExitStack() as stack:
            stack.callback(os.umask, os.umask(0o022))  # a web server reads these as another user
            if not self.folder.exists() or not any(self.folder.iterdir()):
                ignored_folder(self.folder)
            stack.enter_context(locked(self.folder, lambda: ui.note("waiting for another release")))
            remove(self._partial)
            stack.callback(remove, self._partial)
            yield self._partial / "release"

    def publish(self, version: Version, key: Key | None, tag: Callable[[], None]) -> None:
        """Within `draft`. Without a drafted release, it completes one that was cut short."""
        drafted, repository = self._partial / "release", self._partial / "repository"
        # Earlier releases too, so that a repository that was lost or left behind is whole again.
        releases = [*self.releases(), *filter(Path.exists, [drafted])]
        write_repository(self.repository, repository, map(_packages, releases), self.project, key)
        os.sync()
        with _undisturbed(), contextlib.ExitStack() as undo:
            for new, place in (
                (drafted, self.place(version)),
                (repository, self.repository.resolve()),
            ):
                if new.exists():
                    move = _exchange if new == repository and place.exists() else os.rename
                    move(new, place)
                    undo.callback(move, place, new)
            tag()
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
