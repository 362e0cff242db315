"""A config in the making, and its text with the comments that ask for a decision."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

from buildkit.render.escape import toml

WIDTH = 100
_ORDER = (
    "project",
    "meson",
    "cmake",
    "sources",
    "macros",
    "folders",
    "targets",
    "profiles",
    "features",
    "tests",
    "packages",
    "bundled",
)
_ITEM = "\ud800"  # starts the last name of a table in an array; no text holds it

Path = tuple[str, ...]


class Document:
    def __init__(self) -> None:
        self.tables: dict[Path, dict[Path, Any]] = {}
        self._comments: dict[tuple[Path, Path], list[str]] = {}

    def set(self, table: Path, values: dict[str, Any]) -> None:
        """Leaves out what is empty."""
        own = self.tables.setdefault(table, {})
        own |= {(key,): value for key, value in values.items() if value not in ("", [], {}, None)}

    def add(self, table: Path, key: Path, item: Any) -> None:
        if item not in (items := self.tables.setdefault(table, {}).setdefault(key, [])):
            items.append(item)

    def append(self, array: Path, values: dict[str, Any]) -> None:
        """One more table of an array of tables."""
        self.set((*array, f"{_ITEM}{len(self.tables)}"), values)

    def comment(self, table: Path, key: Path, text: str) -> None:
        """With the key, or at the top of the table if it gets no such key."""
        self.tables.setdefault(table, {})
        self._comments.setdefault((table, key), []).append(text)

    def text(self, above: Iterable[str] = (), below: Iterable[str] = ()) -> str:
        """Between two blocks of comments."""
        tables = self._with_short_features()
        blocks = [
            self._table(t, tables[t]) for t in sorted(tables, key=lambda t: _ORDER.index(t[0]))
        ]
        blocks = [[*map(_comment, above)], *blocks, [*map(_comment, below)]]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"

    def _with_short_features(self) -> dict[Path, dict[Path, Any]]:
        """A project has many features, and most of them fit on one line of [features]."""
        commented = {table for table, _ in self._comments}
        short: dict[Path, Any] = {}
        for table, values in self.tables.items():
            inline = {key[0]: value for key, value in values.items() if not key[1:]}
            is_plain = (
                table[0] == "features" and table not in commented and len(inline) == len(values)
            )
            if is_plain and len(f"{table[1]} = {toml(inline)}") <= WIDTH:
                short[table[1:]] = inline
        long = {t: v for t, v in self.tables.items() if t[0] != "features" or t[1:] not in short}
        return {("features",): short, **long} if short else long

    def _table(self, table: Path, values: dict[Path, Any]) -> list[str]:
        comments = {key: texts for (one, key), texts in self._comments.items() if one == table}
        lines = []
        for key, value in values.items():
            own = [*map(_comment, comments.pop(key, ())), _assignment(_dotted(key), value)]
            beside = "  ".join(reversed(own))
            fits = len(own) == 2 and len(beside) <= WIDTH and "\n" not in beside
            lines += [beside] if fits else own
        rest = (_comment(text) for texts in comments.values() for text in texts)
        is_item = table[-1].startswith(_ITEM)
        return [f"[[{_dotted(table[:-1])}]]" if is_item else f"[{_dotted(table)}]", *rest, *lines]


def _comment(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(printable, WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    return "# " + "\n#   ".join(lines)


def _dotted(path: Path) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else toml(key) for key in path)


def _assignment(key: str, value: Any, indent: str = "") -> str:
    line = f"{key} = {'{}' if value == {} else toml(value)}"
    if isinstance(value, str) and "\n" in value:
        escaped = (toml(part)[1:-1].replace('\\"', '"') for part in value.split("\n"))
        body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(escaped))
        return f'{key} = """\n{body}"""'
    if (
        len(line) > WIDTH
        and isinstance(value, dict)
        and key in ("env", "links", "modes", "owners")
        and not indent
    ):
        return "\n".join(_assignment(f"{key}.{_dotted((name,))}", v) for name, v in value.items())
    if len(line) <= WIDTH or not isinstance(value, list):
        return line
    rows: list[str] = []
    for item in (_item(one, f"{indent}  ") for one in value):
        if not rows or len(rows[-1]) + len(item) + 2 > WIDTH:
            rows.append(f"{indent} ")
        rows[-1] += f" {item},"
    return "\n".join([f"{key} = [", *rows, f"{indent}]"])


def _item(value: Any, indent: str) -> str:
    """An inline table can break its line only inside a list."""
    if not isinstance(value, dict):
        return toml(value)
    pairs = (_assignment(_dotted((key,)), item, indent) for key, item in value.items())
    return f"{{ {', '.join(pairs)} }}"
