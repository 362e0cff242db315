"""Finds what the packaging computes anew in each build, and a config therefore cannot hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from buildkit.adopt.legacy.sources import Place, Source

# What these print follows from the target, for which the files are evaluated anyway.
_STEADY = r"(?!\s*(pwd|dpkg-(architecture|vendor|buildflags)|lsb_release|[^)]*os-release)\b)"
_OPTION = re.compile(r"(?<![\w-])(?:-D\s*|--)([\w.:-]+)=")


class _Language(NamedTuple):
    command: re.Pattern[str]
    definition: re.Pattern[str]
    reference: re.Pattern[str]
    changing: frozenset[str]  # variables that follow the version or the clock


_MAKE = _Language(
    re.compile(rf"(\$[({{]shell\s|\$\$\(|`(?=[^`]*`)|^\w+\s*!=){_STEADY}"),
    re.compile(r"\s*(?:export\s+|override\s+)*(\w+)\s*[:?+!]*="),
    re.compile(r"\$[({](\w+)"),
    frozenset(("DEB_VERSION", "DEB_VERSION_UPSTREAM", "SOURCE_DATE_EPOCH")),
)
_SPEC = _Language(
    re.compile(rf"(%\(|\$\(|`(?=[^`]*`)|%\{{lua:){_STEADY}"),
    re.compile(r"\s*(?:(?:%\{!\?\w+:\s*)?%(?:define|global)\s+|export\s+|(?=\w+=))(\w+)"),
    re.compile(r"[%$]\{?[!?]*(\w+)"),
    frozenset(("version", "release", "SOURCE_DATE_EPOCH")),
)


class Computed:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._language = _MAKE if source.path.endswith("/rules") else _SPEC
        self._changing = set(self._language.changing)
        definitions = [
            (found[1], text)
            for _, _, text in source.statements()
            if (found := self._language.definition.match(text))
        ]
        while more := {name for name, text in definitions if self._changes(text)} - self._changing:
            self._changing |= more
        self._values: dict[str, dict[str, Place]] = {}
        for number, line in source.lines.items():
            for option in _OPTION.finditer(line):
                values = self._values.setdefault(option[1].replace("_", "-"), {})
                values.setdefault(_word(line[option.end() :]), Place(source.path, number))

    def option(self, name: str, value: str) -> Place | None:
        """Where an option is computed, unless some line gives it just this value."""
        written = self._values.get(name.replace("_", "-"), {})
        if value in (text.strip("'\"") for text in written):
            return None
        return next((place for text, place in written.items() if self._changes(text)), None)

    def has_variable(self, name: str) -> bool:
        return name in self._changing

    def commands(self) -> Iterator[Place]:
        """The conditions, definitions and calls of meson that hold a command, outside an option."""
        for number, _, text in self.source.statements():
            for option in reversed(list(_OPTION.finditer(text))):
                text = (
                    text[: option.end()] + text[option.end() + len(_word(text[option.end() :])) :]
                )
            steers = re.match(r"\s*(else\s+)?%?(el)?if(n?eq)?\b(?!\s+\[)|\s*%(define|global)", text)
            if self._language is _MAKE:
                steers = steers or self._language.definition.match(text.replace("\t", "@", 1))
            calls = re.search(r"\b(meson|cmake|dh_auto_configure)\s", text)
            if (steers or calls) and self._language.command.search(text):
                yield Place(self.source.path, number)

    def _changes(self, text: str) -> bool:
        references = self._language.reference.findall(text)
        return bool(self._language.command.search(text) or self._changing.intersection(references))


def _word(text: str) -> str:
    """Up to the first space outside brackets and quotes."""
    depth, quote = 0, ""
    for end, character in enumerate(text):
        if character == quote:
            quote = ""
        elif quote:
            continue
        elif character in "'\"`":
            quote = character
        elif character in "({":
            depth += 1
        elif character in ")}":
            depth -= 1
        if depth < 0 or (character.isspace() and not depth):
            return text[:end]
    return text
