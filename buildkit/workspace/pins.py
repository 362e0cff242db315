"""Lays the pinned downloads over a project's sources. The checkout itself never holds them."""

import posixpath
from collections.abc import Iterable

from buildkit.errors import UsageError
from buildkit.model.conditions import If
from buildkit.model.pins import Pin
from buildkit.system.hashes import Hashes
from buildkit.system.reads import folders_of
from buildkit.workspace.sources import Sources


def with_pins(sources: Sources, wanted: Iterable[If[Pin]], hashes: Hashes) -> Sources:
    """A pin hides what the checkout has in its place. Of two with one path, the later is on top."""
    if not (pins := [item.value for item in wanted]):
        return sources
    from buildkit.workspace.downloads import download  # urllib is slow to import

    places = tuple(f"{place}/" for pin in pins for place in (pin.path, pin.handover.folder))
    entries = {p: e for p, e in sources.entries.items() if not f"{p}/".startswith(places)}
    elsewhere = dict(sources.elsewhere)
    for pin in pins:
        found = download(pin, hashes)
        for inner, entry in found.entries.items():
            path = posixpath.normpath(f"{pin.path}/{inner}")
            entries[path], elsewhere[path] = entry, str(found.file(inner))
    for pin in pins:
        folder, overlay = pin.handover
        for path in (p for p in sources.entries if overlay and p.startswith(f"{overlay}/")):
            laid = pin.path + path.removeprefix(overlay)
            entries[laid], elsewhere[laid] = sources.entries[path], str(sources.file(path))
        if folder and folder != pin.path:
            entries[folder] = f"l:{posixpath.relpath(pin.path, posixpath.dirname(folder))}"
    for path in folders_of(entries) & entries.keys():
        raise UsageError(f"{path} is a file or a link, and a pinned source would lie below it")
    return sources._replace(
        entries=entries,
        elsewhere=elsewhere,
        left_out=[path for path in sources.left_out if not f"{path}/".startswith(places)],
        absent_submodules=[p for p in sources.absent_submodules if f"{p}/" not in places],
    )
