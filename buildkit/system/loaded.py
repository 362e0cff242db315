"""The part of a binary that stripping leaves alone."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

from buildkit.system.archives import objects_in
from buildkit.system.files import digest

_ALLOCATED = 2
# The other kinds hold the build id, which rpm rewrites, or the numbers of sections.
_CODE_AND_DATA = ("SHT_PROGBITS", "SHT_STRTAB", "SHT_DYNAMIC")


def loaded_parts(file: Path) -> list[str]:
    """Hashes of the code and data of an ELF file, or of each object in an archive."""
    if parts := [_digest(io.BytesIO(data)) for data in objects_in(file)]:
        return parts
    with file.open("rb") as stream:
        return [_digest(stream)]


def _digest(stream: BinaryIO) -> str:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        elf = ELFFile(stream)
        headers = [elf._get_section_header(index) for index in range(elf.num_sections())]
    except (ELFError, struct.error, ValueError):
        stream.seek(0)
        return digest(stream.read())
    parts = []
    for header in headers:
        if header["sh_flags"] & _ALLOCATED and header["sh_type"] in _CODE_AND_DATA:
            stream.seek(header["sh_offset"])
            parts.append(stream.read(header["sh_size"]))
    return digest(b"".join(parts))
