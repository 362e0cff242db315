"""Keeps the history that only the spec has."""

import re
import textwrap

from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.history import Record, deb_history, rpm_history
from buildkit.render import changelog


def history_files(context: Context, name: str, maintainer: str) -> dict[str, str]:
    """debian/changelog is the history from now on: the spec's %changelog is rendered from it."""
    existing = context.existing
    if not existing.spec or not (records := rpm_history(existing.spec.source)):
        return {}
    if not existing.inputs.exists(changelog.PATH) and (dated := [r for r in records if r.date]):
        entries = (_entry(record, name, maintainer) for record in dated)
        files = {changelog.PATH: "\n".join(map(str, entries))}
        known = dated
    else:
        files, known = {}, deb_history(existing.debian.changelog if existing.debian else None)
    said = {_words(record) for record in known}
    if lost := [record for record in records if _words(record) not in said]:
        path = f"{existing.spec.source.path.removesuffix('.in').removesuffix('.spec')}.changelog"
        files[path] = re.split(r"(?m)^%changelog\b.*\n", existing.spec.source.text, maxsplit=1)[1]
        message = f"entries of %changelog that debian/changelog lacks; {path} keeps them"
        context.document.leave_out(message, *(record.place for record in lost))
    return files


def _words(record: Record) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", " ".join(record.changes)))


def _entry(record: Record, name: str, maintainer: str) -> changelog.Entry:
    assert record.date
    lines = textwrap.dedent("\n".join(record.changes)).splitlines() or ["- No changes recorded."]
    changes = tuple("  " + re.sub("^- ", "* ", line) for line in lines)
    author = record.author if re.fullmatch(r".+ <.+>", record.author) else maintainer
    # dpkg needs a version for each entry, and rpm does not.
    valid = re.fullmatch(r"\d[\w.+~:-]*", record.version)
    version = record.version if valid else f"0~{record.date:%Y%m%d}"
    return changelog.Entry(name, version, "unstable", changes, author, record.date)
