"""The sources with and without their patches. GNU patch works on a copy of the files concerned."""

import codecs
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.model.project import APPLIED, PATCHES, SERIES
from buildkit.roots.host import distro_tool
from buildkit.system.files import digest, exact_text, walk
from buildkit.workspace.sources import Sources
from buildkit.workspace.staging import stage
from buildkit.workspace.workspace import Workspace

_QUILT = ".pc/"
# As dpkg-source calls it: without fuzz.
_PATCH = ("patch", "-p1", "--fuzz=0", "--force", "--no-backup-if-mismatch", "--reject-file=-", "-E")
_HEADER = re.compile(r"^(?:---|\+\+\+|\*\*\*|diff|Index:) .*", re.MULTILINE)
_GIT_QUOTED = re.compile(r'"(?:\\[0-7]{3}|\\["\\tn]|[^"\\])*"')


def patched(workspace: Workspace, sources: Sources) -> Sources:
    if not (names := workspace.project.patches):
        return sources
    before = unpatched(workspace, sources)
    after = _apply(before, names)
    for path, _ in sorted(before.entries.items() ^ after.entries.items()):
        if path in workspace.committed or path.startswith("debian/"):
            name = next(name for name in names if path in _headers(sources, name))
            hint = "make the change in buildkit.toml, or in the file itself if it is not rendered"
            raise Failure(f"the patch {name} changes {path}, which is part of the packaging", hint)
    listed = "".join(f"{name}\n" for name in names)
    return after._replace(
        entries={**after.entries, APPLIED: f"f:{digest(listed)}"},
        texts={**after.texts, APPLIED: listed},
    )


def unpatched(workspace: Workspace, sources: Sources) -> Sources:
    """Takes back what quilt or dpkg-source has applied in the checkout."""
    if not (names := workspace.project.patches):
        return sources
    entries = {p: entry for p, entry in sources.entries.items() if not p.startswith(_QUILT)}
    sources = sources._replace(entries=entries)
    record = sources.folder / APPLIED
    applied = exact_text(record).split() if record.is_file() else []
    if tuple(applied) != names[: len(applied)]:
        problem = f"quilt has applied other patches here than {SERIES} starts with"
        raise Failure(problem, "run: quilt pop -a", "\n".join(applied))
    if applied:
        return _apply(sources, applied[::-1], reverse=True)
    try:
        _apply(sources, names[:1])
    except Failure as failure:  # they may have been committed as applied, without quilt's list
        try:
            return _apply(sources, names[::-1], reverse=True)
        except Failure:
            raise failure from None
    return sources


def _apply(sources: Sources, names: Sequence[str], reverse: bool = False) -> Sources:
    headers = "\n".join(_headers(sources, name) for name in names)
    named = {path for path in sources.entries if f"/{path}" in headers}
    entries = {path: entry for path, entry in sources.entries.items() if path not in named}
    texts = {path: text for path, text in sources.texts.items() if path not in named}
    with tempfile.TemporaryDirectory() as tree:
        stage(sources, Path(tree), named)
        for name in names:
            command = [*_PATCH, f"--input={sources.folder / PATCHES / name}"]
            done = distro_tool([*command, "-R"] if reverse else command, cwd=tree, check=False)
            if done.returncode:
                raise _refusal(name, reverse, done.stdout + done.stderr)
        for path, entry in walk(tree):
            if entry.is_symlink():
                entries[path] = f"l:{os.readlink(entry)}"
            elif entry.is_file():
                texts[path] = exact_text(Path(entry))
                entries[path] = (
                    f"{'x' if entry.stat().st_mode & 0o100 else 'f'}:{digest(texts[path])}"
                )
    return sources._replace(entries=entries, texts=texts)


def _headers(sources: Sources, name: str) -> str:
    """The lines of a patch that can name a file."""

    def unquoted(quoted: re.Match[str]) -> str:
        return os.fsdecode(codecs.escape_decode(os.fsencode(quoted[0]))[0])

    lines = _HEADER.findall(exact_text(sources.folder / PATCHES / name))
    return _GIT_QUOTED.sub(unquoted, "\n".join(lines))


def _refusal(name: str, reverse: bool, said: str) -> Failure:
    if reverse:
        hint = "run `quilt refresh` after an edit; if the files were restored, remove .pc"
        return Failure(f"quilt lists the patch {name} as applied, but the files differ", hint, said)
    hint = f"it must apply without fuzz: refresh it with quilt, or take it out of {SERIES}"
    return Failure(f"the patch {name} does not apply", hint, said)


def subject_of(folder: Path, name: str) -> str:
    """What its DEP-3 or git header says that it does."""
    text = (folder / PATCHES / name).read_text(encoding="utf-8", errors="replace")
    header = _HEADER.split(text)[0]
    found = re.search(r"^(?:Description|Subject): *(?:\[PATCH[^]]*\] *)?(.*)", header, re.MULTILINE)
    return found[1].strip() if found else ""
