"""Macros that a spec uses and only its distro defines, and what they stand for elsewhere."""

import re
from collections.abc import Iterator, Mapping

from buildkit.adopt.globs import NEUTRAL
from buildkit.adopt.legacy.model import Entry, Evaluation
from buildkit.adopt.legacy.paths import LIBDIR, PYTHON_FOLDER, install_path
from buildkit.adopt.legacy.sources import Source

REFERENCE = re.compile(r"%\{([A-Za-z_]\w*)\}")
PLACEHOLDER = "/opt/unknown"
_USUAL = {
    "python3_sitelib": PYTHON_FOLDER,
    "python3_sitearch": PYTHON_FOLDER,
    "TZ_SYS_BIN": "/usr/bin",
    "TZ_SYS_DB": "/opt/dbspace",
    "TZ_SYS_ETC": "/opt/etc",
    "TZ_SYS_GLOBALUSER_DB": "/opt/dbspace",
    "TZ_SYS_RO_ETC": "/etc",
    "TZ_SYS_RO_SHARE": "/usr/share",
    "TZ_SYS_SHARE": "/opt/share",
}


def foreign_macros(
    spec: Source, rpms: list[Evaluation], deb: Evaluation | None, defaults: Mapping[str, object]
) -> dict[str, str]:
    """The value is what debian/ has in the macro's place, or else the usual one."""
    paths = dict.fromkeys(
        f"%{{{entry.macro}}}/{entry.path.rest}".rstrip("/")
        for one in rpms
        for entry in _entries(one)
        if entry.macro
    )
    options = dict.fromkeys(pair for one in rpms for pair in one.setup.options.items())
    in_rpms = {entry.path for one in rpms for entry in _entries(one) if not entry.macro}
    in_debs = [e.path.on(NEUTRAL) for e in _entries(deb) if e.path not in in_rpms] if deb else []
    # The later of these wins.
    values: dict[str, str] = {}
    for name, text in options:
        values |= _fitted(text, defaults.get(name))
    values |= {n: v for n, v in _USUAL.items() if not (deb and values.get(n, "").startswith("/"))}
    for text in paths:
        fitting = [found for path in in_debs if "/" in text and (found := _fitted(text, path))]
        values |= fitting[0] if len(fitting) == 1 else {}
    for name, text in options if deb else ():
        values |= _fitted(text, deb and deb.setup.options.get(name))
    folders = REFERENCE.findall(" ".join(paths))
    values |= {n: f"{PLACEHOLDER}/{n}" for n in folders if not values.get(n, "").startswith("/")}
    return {
        name: values.get(name, "")
        for name in REFERENCE.findall(" ".join([*paths, *(text for _, text in options)]))
        if not spec.search(rf"%(define|global)\s+{name}\b")
    }


def _fitted(text: str, value: object) -> dict[str, str]:
    """What the one macro in `text` must be for it to read `value`."""
    before, *rest = REFERENCE.split(text)
    if len(rest) != 2 or not isinstance(value, str):
        return {}
    found = re.fullmatch(f"{re.escape(before)}(.+){re.escape(rest[1])}", value)
    # A macro has one value, and the library folder has one for each architecture.
    is_steady = found and NEUTRAL.lib not in found[1] and not LIBDIR.search(found[1])
    return {rest[0]: found[1]} if found and is_steady else {}


def _entries(evaluation: Evaluation) -> Iterator[Entry]:
    return (entry for binary in evaluation.binaries.values() for entry in binary.entries)


def with_macros(evaluation: Evaluation, values: Mapping[str, str]) -> Evaluation:
    """With each file below a macro in its place."""

    def placed(entry: Entry) -> Entry:
        if not entry.macro:
            return entry
        folder = values.get(entry.macro, PLACEHOLDER)
        return entry._replace(path=install_path(f"{folder}/{entry.path.rest}"))

    binaries = {
        name: binary._replace(entries=[placed(entry) for entry in binary.entries])
        for name, binary in evaluation.binaries.items()
    }
    return evaluation._replace(binaries=binaries)
