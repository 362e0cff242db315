"""Reads JSON that holds tests' output, in little memory however much a test printed."""

import re
from collections.abc import Iterator
from pathlib import Path

_BLOCK = 1 << 16
_KEPT_BLOCKS = 8  # at each end of a string, and as many with a sign of a failure in between
_IN_STRING = re.compile(rb'(?:[^"\\]+|\\u\w{4}|\\[^u])*')
_ALARM = re.compile(rb"\[ +FAILED +\]|Sanitizer|: runtime error: ")
_CASE = re.compile(rb'\[ +(?:RUN|OK|FAILED|SKIPPED|PASSED) +\] (?:[^\\]|\\["\\])*')


def abridged_lines(file: Path) -> Iterator[str]:
    """Of a long string's middle, only what tells a result is kept."""
    line, string, data = bytearray(), None, b""
    with file.open("rb") as stream:
        while block := stream.readline(_BLOCK):
            data += block
            while data:
                if string is None:
                    between, quote, data = data.partition(b'"')
                    line += between + quote
                    string = _Abridged() if quote else None
                    continue
                piece = next(_IN_STRING.finditer(data))[0]
                string.add(piece)
                if not (data := data[len(piece) :]).startswith(b'"'):
                    break
                line += string.text() + b'"'
                string, data = None, data[1:]
            if string is None and line.endswith(b"\n"):
                yield line.decode(errors="replace")
                line.clear()
    if line:
        yield line.decode(errors="replace")


class _Abridged:
    """A JSON string's content, in pieces that each end with a whole line."""

    def __init__(self) -> None:
        self._kept: list[bytes] = []
        self._last: list[bytes] = []
        self._open, self._alarms = b"", 0

    def add(self, piece: bytes) -> None:
        whole, newline, self._open = (self._open + piece).rpartition(b"\\n")
        if not newline and len(self._open) > _BLOCK:
            whole, self._open = self._open, b""
        if whole or newline:
            (self._kept if len(self._kept) < _KEPT_BLOCKS else self._last).append(whole + newline)
        if len(self._last) > _KEPT_BLOCKS:
            dropped = self._last.pop(0)
            if _ALARM.search(dropped) and self._alarms < _KEPT_BLOCKS:
                self._alarms += 1
                self._kept.append(dropped)
            else:
                self._kept += (b"\\n" + case + b"\\n" for case in _CASE.findall(dropped))

    def text(self) -> bytes:
        return b"".join([*self._kept, *self._last, self._open])
