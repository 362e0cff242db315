"""An upgrade must leave what a fresh install does, apart from edited config files."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from buildkit.model.findings import Finding
from buildkit.roots.overlay import Overlay
from buildkit.verify.subject import Subject

_KINDS = {"f": "a file", "d": "a folder", "l": "a link"}
_ABSENT = "absent"
_LIST = (
    r"""xargs -0r -a "$0" sh -c 'find "$@" -maxdepth 0 -printf "%p\0%y %m %l\0"' sh 2>/dev/null"""
)
_SUM = r"""xargs -0r -a "$0" sha256sum --zero 2>/dev/null"""


def compare(
    subject: Subject, upgraded: Overlay, fresh: Overlay, made: Collection[str], edited: set[str]
) -> Iterator[Finding]:
    """`made` has the paths that are new in either root."""
    old, new = subject.previous, subject.packages
    names = {package.name for package in new.main}
    earlier = {member.path: member for member in (*old.folders(), *old.members())}
    staying = {path for path, member in earlier.items() if member.package.name not in names}
    shipped = {member.path for member in (*new.folders(), *new.members())}
    paths = {*made, *earlier, *shipped} - (staying - shipped)
    files = {member.path for member in new.members() if not member.file.is_symlink()} - edited
    ours, theirs = (_states(subject, root, paths, files) for root in (upgraded, fresh))
    reported: list[str] = []
    for path in sorted(paths):
        found, wanted = ours.get(path, _ABSENT), theirs.get(path, _ABSENT)
        if found == wanted or path in edited or path.startswith(tuple(reported)):
            continue
        if wanted == _ABSENT and any(
            other.startswith(f"{path}/") for other in (*staying, *earlier)
        ):
            continue  # a folder: its files speak for it
        reported.append(f"{path}/")
        typed = subject.layout.typed(path)
        if found.startswith("a folder") and wanted.startswith("a link"):
            fix = f'add former-folders = {{ "{typed}" = "{wanted.partition(" to ")[2]}" }}'
        elif found.startswith("a link") and wanted.startswith("a folder"):
            fix = f'add former-links = {{ "{typed}" = "{found.partition(" to ")[2]}" }}'
        elif wanted == _ABSENT and path in earlier and earlier[path].is_config:
            fix = f'add removed-conffiles = ["{typed}"], or name it in moved-conffiles'
        elif found.startswith("a folder") and wanted.startswith("a folder"):
            fix = f'add modes = {{ "{typed}" = "{wanted[-4:]}" }}'
        else:
            fix = "let a post-install script put it right, or let the package own it"
        message = f"after the upgrade it is {found}, and after a fresh install {wanted}"
        yield Finding("error", "upgrade/differs", path, message, fix)


def _states(
    subject: Subject, root: Overlay, paths: Collection[str], files: Collection[str]
) -> dict[str, str]:
    def ask(script: str, about: Collection[str]) -> list[str]:
        listing = Path(subject.new_folder(), "paths")
        listing.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in about))
        return root.run(["sh", "-c", script, *root.bring([listing])]).stdout.split("\0")[:-1]

    sums = {line[66:]: f" (sha256 {line[:12]})" for line in ask(_SUM, files)}
    fields, states = ask(_LIST, paths), {}
    for path, facts in zip(fields[::2], fields[1::2], strict=True):
        kind, mode, target = facts.split(" ", 2)
        detail = f"to {target}" if kind == "l" else f"of mode {mode:0>4}{sums.get(path, '')}"
        states[path] = f"{_KINDS.get(kind, 'a special file')} {detail}"
    return states
