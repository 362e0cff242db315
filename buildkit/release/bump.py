"""Sets the version, and writes its changelog entry from the commits."""

import re
import textwrap
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import tomlkit

from buildkit.errors import UsageError
from buildkit.model.versions import Version
from buildkit.release.history import History
from buildkit.release.numbering import next_version
from buildkit.render import changelog
from buildkit.roots.host import sorts_below
from buildkit.system.files import exact_text, write_atomically
from buildkit.system.inputs import CONFIG, plain_text
from buildkit.workspace import sync
from buildkit.workspace.workspace import Workspace, as_if_written

_BOM = "\ufeff"
_OTHER_LINE_END = re.compile(r"\r\n?")
_BULLETS = textwrap.TextWrapper(80, "  * ", "    ", break_long_words=False, break_on_hyphens=False)


class Bump(NamedTuple):
    version: Version
    entry: changelog.Entry
    texts: dict[str, str]  # the user's files that change; the rendered ones follow from them
    workspace: Workspace


def plan_bump(workspace: Workspace, step: str) -> Bump:
    """Checks everything, and writes nothing."""
    folder, project = workspace.folder, workspace.project
    if any(change.loses_work for change in sync.plan(workspace)):
        raise sync.refusal(sync.plan(workspace))
    history, version = History(folder, project), next_version(project.version, step)
    if sorts_below(version.full, project.version.full):
        hint = f"if {project.version.written} was never released, change it by hand in {CONFIG}"
        raise UsageError(f"{version.written} is below {project.version.written}", hint)
    entry, text = _changelog(workspace, history, version)
    texts = {CONFIG: _config(folder, project.version, version), changelog.PATH: text}
    texts |= workspace.system.with_version(folder, project, version)
    bumped = as_if_written(folder, {path: plain_text(text) for path, text in texts.items()})
    return Bump(version, entry, texts, bumped)


def apply_bump(bump: Bump) -> list[str]:
    """Returns the files that changed."""
    changed = []
    for path, text in bump.texts.items():
        file = (bump.workspace.folder / path).resolve()
        if not file.exists() or exact_text(file) != text:
            write_atomically(file, text, file.stat().st_mode & 0o777 if file.exists() else 0o644)
            changed.append(path)
    return changed + [change.path for change in sync.sync(bump.workspace).changes]


def _config(folder: Path, old: Version, new: Version) -> str:
    text = exact_text(folder / CONFIG)
    document = tomlkit.parse(plain_text(text))
    table = document["project"]
    assert isinstance(table, dict)
    if new.written != old.written:
        table["version"] = new.written
    if new.revision != old.revision:
        table["revision"] = int(new.revision) if new.revision.isdigit() else new.revision
    edited = (_BOM if text.startswith(_BOM) else "") + document.as_string()
    line_end = _OTHER_LINE_END.search(text)
    return edited.replace("\n", line_end[0]) if line_end else edited


def _changelog(
    workspace: Workspace, history: History, version: Version
) -> tuple[changelog.Entry, str]:
    """The new entry, and the changelog with it. It takes the place of an unfinished one."""
    project, text = workspace.project, workspace.changelog
    entries, unfinished = changelog.parse(text), list[changelog.Entry]()
    while entries and _is_unfinished(
        entries[0], history, workspace, is_top=text == workspace.changelog
    ):
        unfinished.append(entries.pop(0))
        text = changelog.without_first(text)
    written = [
        line for one in unfinished for line in one.body if not changelog.is_placeholder(line)
    ]
    history.require_whole()
    last = history.last_release()
    released = [entry.version for entry in entries[:1]]
    released += (
        [last.version._replace(epoch=version.epoch).full] if last and not version.epoch else []
    )
    for earlier in released:
        if not sorts_below(earlier, version.full):
            hint = "choose a higher one; `bump revision` is for a change to the packaging alone"
            raise UsageError(f"{version.full} is not above {earlier}", hint)
    starts = [last.ref] if last else []
    date = datetime.now(timezone.utc).replace(microsecond=0)
    known = {*written}
    for previous in entries:
        date = max(date, previous.date + timedelta(seconds=1))
        if commit := history.commit_that_added(f"({previous.version})", changelog.PATH):
            starts.append(commit)
            break
        known |= {*previous.changes}  # bumped again without a commit
    bullets = (_bullet(subject) for subject in dict.fromkeys(history.subjects_since(*starts)))
    changes = written + [line for lines in bullets if not known >= {*lines} for line in lines]
    if not any(line.startswith(("  ", "\t")) for line in changes):
        changes.append(f"  * Version {version.written}.")
    series = (target.codename for target in project.targets.values() if target.distro.codenames)
    entry = changelog.Entry(
        project.name,
        version.full,
        next(series, "unstable"),
        tuple(changes),
        project.maintainer,
        date,
    )
    for one in reversed(unfinished):
        if one.options != changelog.USUAL_OPTIONS:
            entry = entry._replace(options=one.options)
    if unfinished:
        entry = entry._replace(author=unfinished[0].author)
    return entry, f"{entry}\n{text}" if text.strip() else str(entry)


def _is_unfinished(
    entry: changelog.Entry, history: History, workspace: Workspace, is_top: bool
) -> bool:
    """Below the top only `render`'s own entries are: some projects call all theirs UNRELEASED."""
    if entry.distribution != "UNRELEASED":
        return False
    if is_top:
        return not history.tagged_commit(workspace.project.version)
    last = history.last_release()
    is_newer = not last or sorts_below(last.version.full, entry.version)
    return is_newer and all(map(changelog.is_placeholder, entry.changes))


def _bullet(subject: str) -> list[str]:
    """Control characters would end a line for one tool or another."""
    text = " ".join("".join(c if c.isprintable() else " " for c in subject).split())
    return _BULLETS.wrap(text)
