"""Observes which files a step opens.

inotify costs nothing that can be measured, and sees into a root. Access times would miss a reflink
copy, and all reads under `noatime`.
"""

import contextlib
import os
import posixpath
import threading
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above these paths. The top one is called ""."""
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders


@contextlib.contextmanager
def observing(top: Path, paths: Collection[str]) -> Iterator[set[str]]:
    """Yields a set that, afterwards, holds what was opened in the folders of `paths`.

    Where that cannot be observed, it holds all of `paths` and their folders.
    """
    from inotify_simple import INotify, flags  # type: ignore[import-untyped]

    folders, opened = folders_of(paths), set[str]()
    with contextlib.ExitStack() as stack:
        try:
            kernel = INotify()
            stack.callback(threading.Thread(target=kernel.close).start)  # it takes 20 ms
            watches = {kernel.add_watch(top / folder, flags.OPEN): folder for folder in folders}
        except OSError:  # the user's watches are used up
            opened |= {*paths, *folders}
        if opened:
            yield opened
            return
        events, done = set[tuple[int, str]](), threading.Event()

        def drain(timeout: int) -> None:
            events.update((event.wd, event.name) for event in kernel.read(timeout))

        def follow() -> None:
            while not done.is_set():
                drain(500)

        (reader := threading.Thread(target=follow)).start()
        try:
            yield opened
        finally:
            done.set()
            os.listdir(top)  # wakes the reader, and shows that this file system reports at all
            reader.join()
            drain(0)
            # An overflow of the kernel's queue comes as an event of no watch.
            opened |= {posixpath.join(watches.get(w, "/"), name).rstrip("/") for w, name in events}
            if "" not in opened or any(watch not in watches for watch, _ in events):
                opened |= {*paths, *folders}
