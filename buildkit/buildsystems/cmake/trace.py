"""CMake's own record of the commands that it ran, with their arguments filled in."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Call(NamedTuple):
    command: str  # in lower case
    words: list[str]
    file: str

    def after(self, keyword: str) -> str:
        return self.words[self.words.index(keyword) + 1] if keyword in self.words[:-1] else ""


def tracing(record: Path) -> list[str]:
    return ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={record}"]


def calls(record: Path, *commands: str) -> Iterator[Call]:
    """Those of these commands. A trace has tens of thousands of lines, so only they are decoded."""
    text = record.read_text("utf-8", "replace") if record.exists() else ""
    for found in re.finditer(rf'"cmd":"(?i:{"|".join(commands)})".*\}}', text):
        call = json.loads(text[text.rfind("\n", 0, found.start()) + 1 : found.end()])
        words = [word for argument in call["args"] for word in argument.split(";") if word]
        yield Call(call["cmd"].lower(), words, call["file"])
