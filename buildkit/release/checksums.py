"""SHA256SUMS, as `sha256sum --check` reads it."""

from collections.abc import Iterable
from pathlib import Path

from buildkit.errors import Failure
from buildkit.system.files import file_digest, write_atomically

SUMS = "SHA256SUMS"


def write_sums(folder: Path, paths: Iterable[str]) -> Path:
    lines = (f"{file_digest(folder / path)}  {path}\n" for path in sorted(paths))
    write_atomically(folder / SUMS, "".join(lines))
    return folder / SUMS


def parse_sums(text: str) -> dict[str, str]:
    return {line[66:]: line[:64] for line in text.splitlines()}


def require_intact(folder: Path, paths: Iterable[str]) -> None:
    """What is in a repository gets our signature, so nothing may have slipped in."""
    text = (folder / SUMS).read_text(encoding="utf-8") if (folder / SUMS).exists() else ""
    sums = parse_sums(text)
    for path in paths:
        if not (folder / path).is_file() or sums.get(path) != file_digest(folder / path):
            raise Failure(
                f"{folder / path} is not as it was released",
                "restore it from a backup, or remove it if it does not belong there",
            )
