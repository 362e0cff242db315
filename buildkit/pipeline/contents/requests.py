"""What template blocks and hand-kept files ask for. They are programs, so only their words tell."""

import posixpath
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from buildkit.model.paths import Layout
from buildkit.pipeline.contents.differences import Difference

# The other blocks act before the install is looked at, or cannot touch a file.
_ACTIVE_BLOCK = re.compile(r"\{%-? *block +(variables|macros|files|end)\b")
_SETS_MODES = re.compile(r"chmod|dh_fixperms|%(def)?attr")


class Requests:
    def __init__(self, programs: Mapping[str, str], lists: Mapping[str, str]) -> None:
        """By path: what is kept in place of rendered files, and what the tool reads beside them."""
        self._text = "\n".join([*programs.values(), *lists.values()])
        self._words = {word for word in re.findall(r"[\w.+*?@-]+", self._text) if word.strip("*?.")}
        self._can_add = bool(lists)
        self.active = [
            path
            for path, text in programs.items()
            if "{% extends" not in text or _ACTIVE_BLOCK.search(text)
        ]

    def name(self, difference: Difference, layout: Layout) -> bool:
        """Whether they speak of the file, or of a folder of the project's that holds it."""
        if difference.kind == "added" and self._can_add:
            return True
        name = posixpath.basename(difference.path)
        folders = [one for one in layout.typed(difference.path).parents if not one.is_system_folder]
        return any(fnmatchcase(name, word) for word in self._words) or any(
            re.search(rf"/{re.escape(folder.rest)}/?\*?(?!\S)", self._text) for folder in folders
        )

    def may_cause(self, difference: Difference) -> bool:
        """The loss of a mode such as 0600 is never taken for a wish that went unsaid."""
        is_unasked = difference.is_unusual_mode and not _SETS_MODES.search(self._text)
        return bool(self.active) and not is_unasked
