"""The text of a config, with its conflicts marked and what was left out listed."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

from buildkit.adopt.legacy.sources import Place
from buildkit.render.escape import toml

WIDTH = 100
MARK = "CONFLICT"
_ORDER = ("project", "meson", "folders", "targets", "profiles", "features", "tests", "packages")
_HEADER = f"""# Imported from hand-written packaging. Each {MARK} is a place where that
# disagreed with itself: decide, and then remove the comment."""

Path = tuple[str, ...]


class Remark(NamedTuple):
    message: str
    places: tuple[Place, ...]
    key: str = ""  # in the config

    def __str__(self) -> str:
        lines: dict[str, list[str]] = {}
        for place in dict.fromkeys(self.places):
            lines.setdefault(place.file, []).append(str(place.line))
        places = " ".join(f"{file}:{','.join(numbers)}" for file, numbers in lines.items())
        return self.message + f" [{places}]" * bool(places)


class Document:
    def __init__(self) -> None:
        self.tables: dict[Path, dict[Path, Any]] = {}
        self.left_out: list[Remark] = []
        self._marks: dict[tuple[Path, Path], list[Remark]] = {}

    def set(self, table: Path, values: dict[str, Any]) -> None:
        """Leaves out what is empty."""
        own = self.tables.setdefault(table, {})
        own |= {(key,): value for key, value in values.items() if value not in ("", [], {}, None)}

    def add(self, table: Path, key: Path, item: Any) -> None:
        if item not in (items := self.tables.setdefault(table, {}).setdefault(key, [])):
            items.append(item)

    def mark(self, table: Path, key: Path, message: str, places: Iterable[Place]) -> None:
        """Above the key, or at the top of the table if it has no such key."""
        key = key if key in self.tables.setdefault(table, {}) else ()
        remark = Remark(message, tuple(places), ".".join((*table, *key)))
        self._marks.setdefault((table, key), []).append(remark)

    def leave_out(self, message: str, *places: Place) -> None:
        if (remark := Remark(message, places)) not in self.left_out:
            self.left_out.append(remark)

    @property
    def conflicts(self) -> list[Remark]:
        remarks = (remark for remarks in self._marks.values() for remark in remarks)
        return sorted(remarks, key=lambda remark: _ORDER.index(remark.key.partition(".")[0]))

    def text(self) -> str:
        lines = [_HEADER] if self._marks else []
        for table in sorted(self.tables, key=lambda table: _ORDER.index(table[0])):
            lines += ["", f"[{_dotted(table)}]", *self._comments(table, ())]
            for key, value in self.tables[table].items():
                lines += [*self._comments(table, key), _assignment(_dotted(key), value)]
        if self.left_out:
            lines += ["", "# Not carried over:", *(_comment(f"- {r}") for r in self.left_out)]
        return "\n".join(lines).lstrip("\n") + "\n"

    def _comments(self, table: Path, key: Path) -> list[str]:
        return [_comment(f"{MARK}: {remark}") for remark in self._marks.get((table, key), ())]


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    return "# " + "\n#   ".join(lines)


def _dotted(path: Path) -> str:
    return ".".join(toml({name: 0}).removeprefix("{ ").removesuffix(" = 0 }") for name in path)


def _assignment(key: str, value: Any) -> str:
    line = f"{key} = {toml(value)}"
    if isinstance(value, str) and "\n" in value:
        escaped = (toml(part)[1:-1].replace('\\"', '"') for part in value.split("\n"))
        body = "\n".join(escaped).replace('""', '"\\"')
        return f'{key} = """\n{body}\n"""'
    if len(line) <= WIDTH or not isinstance(value, list):
        return line
    rows = [" "]
    for item in map(toml, value):
        if len(rows[-1]) + len(item) + 2 > WIDTH and rows[-1].strip():
            rows.append(" ")
        rows[-1] += f" {item},"
    return "\n".join([f"{key} = [", *rows, "]"])
