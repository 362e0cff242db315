"""Every kind of finding."""

from collections.abc import Iterable
from typing import NamedTuple

from buildkit.adopt.legacy.sources import Place

CONTRADICTIONS = (
    "opposite-switch",
    "zero-switch",
    "unknown-option",
    "invalid-value",
    "repeated-option",
    "dead-macro",
    "undefined-macro",
    "version",
    "meson-version",
    "license",
    "orphan-install",
    "missing-sibling",
    "no-license",
    "changelog-date",
)
# These may be deliberate.
DIFFERENCES = (
    "option-differs",
    "switch-differs",
    "one-sided-switch",
    "one-sided-package",
    "one-sided-file",
    "one-sided-dependency",
    "dependency-version",
    "copied-control",
    "padded-version",
    "newer-meson",
    "borrowed-license",
    "no-manifest",
)


class Finding(NamedTuple):
    code: str
    subject: str
    message: str
    places: tuple[Place, ...]

    @property
    def name(self) -> str:
        """What it is accepted by. It holds no line number, so it outlasts edits."""
        return f"{self.code}:{self.subject}"

    @property
    def is_contradiction(self) -> bool:
        return self.code in CONTRADICTIONS


def when(scenario: str) -> str:
    return f" ({scenario})" if scenario else ""


def listing(words: Iterable[str], most: int = 6) -> str:
    items = list(dict.fromkeys(words))
    more = f" and {len(items) - most} more" if items[most:] else ""
    return ", ".join(items[:most]) + more
