"""Sets the version, and writes its changelog entry from the commits."""

import json
import posixpath
import re
import textwrap
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import tomlkit

from buildkit.errors import UsageError
from buildkit.model.versions import Version, as_package_version
from buildkit.release.history import History
from buildkit.release.numbering import next_version
from buildkit.render import changelog
from buildkit.roots.host import sorts_below
from buildkit.system import process, ui
from buildkit.system.files import write_atomically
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
    texts |= _meson_build(workspace, version)
    bumped = as_if_written(folder, {path: plain_text(text) for path, text in texts.items()})
    return Bump(version, entry, texts, bumped)


def apply_bump(bump: Bump) -> list[str]:
    """Returns the files that changed."""
    changed = []
    for path, text in bump.texts.items():
        file = (bump.workspace.folder / path).resolve()
        if not file.exists() or _read(file) != text:
            write_atomically(file, text, file.stat().st_mode & 0o777 if file.exists() else 0o644)
            changed.append(path)
    return changed + [change.path for change in sync.sync(bump.workspace).changes]


def _read(file: Path) -> str:
    """With its BOM and line ends, so that only the version changes."""
    return file.read_bytes().decode(errors="surrogateescape")


def _config(folder: Path, old: Version, new: Version) -> str:
    text = _read(folder / CONFIG)
    document = tomlkit.parse(plain_text(text))
    table = document["project"]
    assert isinstance(table, dict)
    if new.written != old.written:
        table["version"] = new.written
    if new.revision != old.revision:
        table["revision"] = int(new.revision) if new.revision.isdigit() else new.revision
    edited = _BOM * text.startswith(_BOM) + document.as_string()
    line_end = _OTHER_LINE_END.search(text)
    return edited.replace("\n", line_end[0]) if line_end else edited


def _meson_build(workspace: Workspace, version: Version) -> dict[str, str]:
    path = posixpath.normpath(f"{workspace.project.source}/meson.build")
    command = [*process.OWN_MESON, "introspect", "--projectinfo", path]
    theirs = json.loads(process.capture(command, cwd=workspace.folder).stdout)["version"]
    # Comments and strings are matched too, so that a `version:` inside one is passed over.
    tokens = rf"#.*|\bversion\s*:\s*'({re.escape(theirs)})'|'''[\s\S]*?'''|'(?:\\.|[^'\\])*'"
    text = _read(workspace.folder / path)
    if literal := next((found for found in re.finditer(tokens, text) if found[1]), None):
        return {path: text[: literal.start(1)] + version.written + text[literal.end(1) :]}
    if workspace.project.version_file or version.written == workspace.project.version.written:
        return {}
    if as_package_version(theirs):
        raise UsageError(
            f"{path} has the version {theirs}, but not as a plain string that bump could change",
            "set project.version-file, and have meson read it with version: files(...)",
        )
    ui.warning(f"{path} states no version of its own; if it reads one, set project.version-file")
    return {}


def _changelog(
    workspace: Workspace, history: History, version: Version
) -> tuple[changelog.Entry, str]:
    """The new entry, and the changelog with it. It takes the place of an unfinished one."""
    project, text = workspace.project, workspace.changelog
    entries, written = changelog.parse(text), list[str]()
    while entries and _is_unfinished(
        entries[0], history, workspace, is_top=text == workspace.changelog
    ):
        written += [line for line in entries.pop(0).changes if not changelog.is_placeholder(line)]
        text = changelog.without_first(text)
    history.require_whole()
    last = history.last_release()
    released = [entry.version for entry in entries[:1]]
    released += [last[1]._replace(epoch=version.epoch).full] if last and not version.epoch else []
    for earlier in released:
        if not sorts_below(earlier, version.full):
            hint = "choose a higher one; `bump revision` is for a change to the packaging alone"
            raise UsageError(f"{version.full} is not above {earlier}", hint)
    starts = [last[0]] if last else []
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
    target = project.first_target("deb")
    entry = changelog.Entry(
        project.name,
        version.full,
        target.codename if target else "unstable",
        tuple(changes or [f"  * Version {version.written}."]),
        project.maintainer,
        date,
    )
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
    is_newer = not last or sorts_below(last[1].full, entry.version)
    return is_newer and all(map(changelog.is_placeholder, entry.changes))


def _bullet(subject: str) -> list[str]:
    """Control characters would end a line for one tool or another."""
    text = " ".join("".join(c if c.isprintable() else " " for c in subject).split())
    return _BULLETS.wrap(text)
