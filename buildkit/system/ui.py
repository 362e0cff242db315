"""All output: results on stdout, everything else on stderr."""

import json
import os
import sys
import textwrap
from collections.abc import Iterable, Sequence

from buildkit.errors import BuildkitError

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33"}


def is_terminal(stream: object) -> bool:
    return bool(getattr(stream, "isatty", bool)()) and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str, stream: object) -> str:
    if style and is_terminal(stream) and not os.environ.get("NO_COLOR"):
        return f"\033[{_STYLES[style]}m{text}\033[0m"
    return text


def result(text: str = "") -> None:
    print(text, flush=True)


def result_json(document: object) -> None:
    result(json.dumps(document, indent=2, default=str))


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], styles: dict[str, str] | None = None
) -> None:
    """Aligned columns. `styles` colours the cells that start with one of its words."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    for line in lines:
        cells = [
            styled(
                cell.ljust(width),
                "bold" if line is header else (styles or {}).get(cell.partition(" ")[0], ""),
                sys.stdout,
            )
            for cell, width in zip(line, [*widths, 0], strict=True)
        ]
        result("  ".join(cells).rstrip())


def note(text: str) -> None:
    sys.stderr.write(f"{text}\n")  # one write, so that threads do not mix their lines
    sys.stderr.flush()


def warning(text: str) -> None:
    note(f"{styled('warning:', 'yellow', sys.stderr)} {text}")


def error(problem: BuildkitError, subject: str = "") -> None:
    start = f"{subject}: " if subject else ""
    note(f"{styled('error:', 'red', sys.stderr)} {start}{problem.message}")
    if problem.detail:
        note(textwrap.indent(problem.detail.rstrip(), "  | ", lambda _: True))
    if problem.hint:
        note(textwrap.indent(problem.hint, "  "))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def size(number: float) -> str:
    for unit in ("B", "kB", "MB"):
        if number < 1000:
            return f"{number:.0f} {unit}" if unit != "MB" else f"{number:.1f} MB"
        number /= 1000
    return f"{number:.1f} GB"
