"""Which of a library's headers a user may include. The compiler is asked, never their names."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

# A C header may count on these having been included, as jpeglib.h does.
_STANDARD = ["stdarg.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "sys/types.h"]
_REFUSAL = re.compile(r"^(/\S+?):(\d+):\d+: error: #error\b", re.MULTILINE)
_GUARD = re.compile(r"\s*#\s*if\s*(?:ndef\s+|!\s*defined\W*)(\w+).*\s*#\s*define\s+\1\b")


class Attempt(NamedTuple):
    """The result of compiling a file that only includes some headers."""

    compiled: bool
    said: str  # each header that was read; else the first error


class Choice(NamedTuple):
    included: Sequence[str]  # for one program, which fails to compile if a header is at fault
    refusing: Sequence[str] = ()  # those that were never compiled, since they forbid it


def choose(files: Mapping[str, Path], attempt: Callable[[Sequence[str]], Attempt]) -> Choice:
    """`files` has each installed header, with its unpacked copy."""
    # Inner headers often work only through an umbrella, or only on some systems.
    depth = min((path.count("/") for path in files), default=0)
    outermost = [path for path in files if path.count("/") == depth]
    if attempt(outermost).compiled:
        return Choice(outermost)

    included: list[str] = []
    reached: set[str] = set()
    failed = []
    # An umbrella includes the most, and saves trying those that it reaches.
    for header in sorted(outermost, key=lambda path: -_text(files[path]).count("#include")):
        if header in reached:
            continue
        if not (alone := attempt([header])).compiled:
            failed.append(header)
            continue
        reached |= _read(alone)
        if not included or attempt([*included, header]).compiled:  # else they are alternatives
            included.append(header)

    refusing, broken = [], []
    for header in failed:
        if header in reached:
            continue
        if (late := attempt([*_STANDARD, *included, header])).compiled:
            reached |= _read(late)
            included = [*dict.fromkeys([*_STANDARD, *included, header])]
        elif _is_refusal(late.said, files):
            refusing.append(header)
        else:
            broken.append(header)
    if broken := [header for header in broken if header not in reached]:
        return Choice(broken)
    if not included:
        return Choice(refusing)
    return Choice(included, [header for header in refusing if header not in reached])


def _read(attempt: Attempt) -> set[str]:
    return {os.path.normpath(path) for path in re.findall(r"^\.+ (/.*)", attempt.said, re.M)}


def _is_refusal(error: str, files: Mapping[str, Path]) -> bool:
    """An #error of the library's own that some other use would not reach."""
    if not (found := _REFUSAL.search(error)) or not (file := files.get(os.path.normpath(found[1]))):
        return False
    above = _text(file).split("\n")[: int(found[2])]
    directives = "\n".join(line for line in above if line.lstrip().startswith("#"))
    opened, closed = (len(re.findall(rf"#\s*{word}", directives)) for word in ("if", "endif"))
    return opened - closed > (1 if _GUARD.match(directives) else 0)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
