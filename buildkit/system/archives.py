"""Static libraries."""

from collections.abc import Iterator
from pathlib import Path

_MAGIC, _HEADER = b"!<arch>\n", 60
_TABLES = (b"/", b"//", b"/SYM64/")
_LLVM_BITCODE = b"BC\xc0\xde"


def objects_in(file: Path) -> Iterator[bytes]:
    """Nothing for a file that is no archive."""
    with file.open("rb") as stream:
        if stream.read(len(_MAGIC)) != _MAGIC:
            return
        while (header := stream.read(_HEADER))[48:58].strip().isdigit():
            size = int(header[48:58])
            data = stream.read(size + size % 2)
            if header[:16].strip() not in _TABLES:
                yield data[:size]


def is_only_for_lto(file: Path) -> bool:
    """Whether an object in it has no machine code."""
    objects = objects_in(file)
    return any(data.startswith(_LLVM_BITCODE) or b"__gnu_lto_slim\0" in data for data in objects)
