"""What an import tells its user: the conflicts, and what it left out."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from buildkit.adopt.document import Document, Path
from buildkit.adopt.legacy.sources import Place

_MARK = "CONFLICT"
_HEADER = (
    f"Imported from hand-written packaging. Each {_MARK} is a place where that disagreed with "
    "itself: decide, and then remove the comment."
)


class Remark(NamedTuple):
    message: str
    places: tuple[Place, ...]
    key: str = ""  # in the config

    def __str__(self) -> str:
        lines: dict[str, set[int]] = {}
        for place in self.places:
            lines.setdefault(place.file, set()).add(place.line)
        places = " ".join(f"{file}:{_ranges(numbers)}" for file, numbers in lines.items())
        return f"{self.message} [{places}]" if places else self.message


class AnnotatedDocument(Document):
    def __init__(self) -> None:
        super().__init__()
        self.conflicts: list[Remark] = []
        self._left_out: dict[str, dict[Place, None]] = {}

    def mark(self, table: Path, key: Path, message: str, places: Iterable[Place]) -> None:
        remark = Remark(message, tuple(places), ".".join((*table, *key)))
        if remark not in self.conflicts:
            self.conflicts.append(remark)
            self.comment(table, key, f"{_MARK}: {remark}")

    def leave_out(self, message: str, *places: Place) -> None:
        self._left_out.setdefault(message, {}).update(dict.fromkeys(places))

    @property
    def left_out(self) -> list[Remark]:
        return [Remark(message, tuple(places)) for message, places in self._left_out.items()]

    def annotated_text(self) -> str:
        listed = [f"- {remark}" for remark in self.left_out]
        above = [_HEADER] if self.conflicts else []
        return self.text(above, listed and ["Not carried over:", *listed])


def _ranges(numbers: set[int]) -> str:
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
