"""The hand-written files, and places in them."""

import re
from functools import cached_property
from typing import NamedTuple

from buildkit.errors import UsageError
from buildkit.system.inputs import Inputs

MACRO = re.compile(r"%\{[^{}]*\}|%[A-Za-z_]\w*")
_SPEC_FOLDERS = ("packaging/", "", "rpm/", "*/", "*/*/")
_NOT_OURS = re.compile(r"(subprojects|third[_-]?party|vendor|external|tests?|debian)/")


class Place(NamedTuple):
    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def lines(self) -> dict[int, str]:
        """By number, without blank lines and comments."""
        numbered = enumerate(self.text.split("\n"), 1)
        return {n: line for n, line in numbered if line.strip() and line.lstrip()[0] != "#"}

    def statements(self) -> list[tuple[int, int, str]]:
        """The first and last number of each line with its continuations, and their text."""
        found: list[tuple[int, int, str]] = []
        for number, line in self.lines.items():
            if found and found[-1][1] == number - 1 and found[-1][2].endswith("\\"):
                first, _, text = found.pop()
                found.append((first, number, f"{text[:-1]} {line.strip()}"))
            else:
                found.append((number, number, line))
        return found

    def search(self, *patterns: str, start: int = 1) -> Place | None:
        """The first line that has the first pattern that any line has."""
        for pattern in map(re.compile, patterns):
            for number, line in self.lines.items():
                if number >= start and pattern.search(line):
                    return Place(self.path, number)
        return None

    def find(self, *patterns: str, start: int = 1) -> Place:
        return self.search(*patterns, start=start) or Place(self.path, start)

    def origin(self, expanded: str, start: int = 1) -> Place:
        """The line that gives `expanded` with the least help from its macros."""
        wanted, best = _squeezed(expanded), (0, -start)
        for number, line in self.lines.items():
            parts = MACRO.split(_squeezed(line)) if number >= start else [""]
            literal = sum(map(len, parts))
            promising = literal > best[0] and all(part in wanted for part in parts)
            if promising and re.fullmatch(".*".join(map(re.escape, parts)), wanted):
                best = (literal, -number)
        return Place(self.path, -best[1])


def gives(written: str, expanded: str) -> bool:
    """Whether a command of a spec or a recipe can come out as `expanded`."""
    variable = rf"{MACRO.pattern}|(?<!\$)\$(?:\((?:[^()]|\([^()]*\))*\)|\{{[^{{}}]*\}})"
    parts = re.split(variable, " ".join(written.split()).lstrip("@+- "))
    pattern = ".*".join(re.escape(part.replace("$$", "$").strip()) for part in parts)
    return any(map(str.strip, parts)) and bool(re.fullmatch(pattern, " ".join(expanded.split())))


def _squeezed(line: str) -> str:
    """With single spaces, and so that `%files` or `%dir` at its start looks like no macro."""
    return re.sub(r"^%(?=[a-z]+\b)", "", " ".join(line.split()))


class Quote(NamedTuple):
    """Something that a file says. Few are ever reported, so the line is looked up only then."""

    source: Source
    text: str = ""
    after: "Quote | int" = 1

    @property
    def place(self) -> Place:
        start = self.after if isinstance(self.after, int) else self.after.place.line
        if not self.text:
            return Place(self.source.path, start)
        if self.source.path.endswith((".spec", ".spec.in")):
            return self.source.origin(self.text, start)
        return self.source.find(rf"(?<![\w.+-]){re.escape(self.text)}(?![\w.+-])", start=start)


def read(inputs: Inputs, path: str) -> Source | None:
    text = inputs.text(path)
    return None if text is None else Source(path, text)


def find_spec(inputs: Inputs, chosen: str) -> Source | None:
    if chosen:
        file = inputs.folder / chosen
        if not file.is_file() or not file.resolve().is_relative_to(inputs.folder.resolve()):
            raise UsageError(f"{chosen} is not a file in this project")
        return read(inputs, str(file.resolve().relative_to(inputs.folder.resolve())))
    for folder in _SPEC_FOLDERS:
        for ending in (".spec", ".spec.in"):
            paths = [
                path for path in inputs.glob(f"{folder}*{ending}") if not _NOT_OURS.match(path)
            ]
            # PyInstaller's files end in .spec too.
            specs = [
                spec
                for path in paths
                if (spec := read(inputs, path)) and spec.search(r"(?i)^\s*name\s*:")
            ]
            if specs[1:]:
                names = ", ".join(spec.path for spec in specs)
                raise UsageError(f"there are several specs: {names}", "choose one with --spec")
            if specs:
                return specs[0]
    return None
