"""The project's files as inputs of rendering, with a record of each one that was looked at."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path

from buildkit.errors import UsageError

CONFIG = "buildkit.toml"
SIZE_LIMIT = 2_000_000


def plain_text(text: str) -> str:
    """As `Inputs` reads it: without a byte-order mark, and with plain line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


class Inputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts: dict[str, str | None] = {}
        self.globs: dict[str, list[str]] = {}
        self.links: dict[str, str] = {}

    def text(self, path: str) -> str | None:
        """The file's text, or None if there is no such file."""
        if path not in self.texts:
            self.texts[path] = self._read(path)
        return self.texts[path]

    def glob(self, pattern: str) -> list[str]:
        if pattern not in self.globs:
            self.globs[pattern] = sorted(glob.glob(pattern, root_dir=self.folder))
        return self.globs[pattern]

    def exists(self, path: str) -> bool:
        return bool(self.glob(glob.escape(path)))

    def behind(self, path: str) -> str:
        """The project's file that a path leads to, through any links."""
        self.links[path] = os.path.relpath((self.folder / path).resolve(), self.folder.resolve())
        return self.links[path]

    def has(
        self,
        texts: Mapping[str, str | None],
        globs: Mapping[str, list[str]],
        links: Mapping[str, str],
    ) -> bool:
        """Whether all that another `Inputs` looked at is the same here."""
        if any(self.behind(path) != file for path, file in links.items()):
            return False
        return all(self.text(path) == text for path, text in texts.items()) and all(
            self.glob(pattern) == found for pattern, found in globs.items()
        )

    def _read(self, path: str) -> str | None:
        file = self.folder / path
        if not file.is_file():
            return None
        if not file.resolve().is_relative_to(self.folder.resolve()) and path != CONFIG:
            raise UsageError(f"{path} is a link that leaves the project", "copy the file in")
        if file.stat().st_size > SIZE_LIMIT:
            raise UsageError(f"{path} is larger than the limit of {SIZE_LIMIT // 10**6} MB")
        try:
            return file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise UsageError(f"{path}:{line}: the text is not UTF-8", "save it as UTF-8") from None
