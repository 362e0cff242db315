"""Programs and shared libraries, as pyelftools reads them."""

import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from buildkit.system.files import digest

_RELOCATABLE = 1
_EXECUTABLE_SEGMENT = 1
_DF_TEXTREL, _DF_BIND_NOW, _DF_1_NOW = 4, 8, 1
_GLOBAL_FUNCTION, _DEFAULT_VISIBILITY, _FIRST_SPECIAL_SECTION = 0x12, 0, 0xFF00


class Symbol(NamedTuple):
    """A dynamic symbol, without its address and size."""

    name: str
    info: int
    visibility: int
    defined: bool


class Elf(NamedTuple):
    machine: int
    soname: str = ""
    needed: tuple[str, ...] = ()
    search_paths: tuple[str, ...] = ()
    symbols: tuple[Symbol, ...] = ()
    symbol_versions: str = ""  # a hash of those that it needs and defines
    build_id: str = ""
    has_debug_info: bool = False
    fixed_address: bool = False
    executable_stack: bool = False
    text_relocations: bool = False
    relro: bool = False
    lazy_binding: bool = False

    @property
    def functions(self) -> list[str]:
        """Those that it exports."""
        exported = (_GLOBAL_FUNCTION, _DEFAULT_VISIBILITY, True)
        return [symbol.name for symbol in self.symbols if symbol[1:] == exported]

    @property
    def linkage(self) -> str:
        """A hash of all that decides a package's library dependencies."""
        libraries = (self.machine, self.soname, self.needed, self.search_paths)
        return digest(repr((libraries, self.symbols, self.symbol_versions)))


def read_elf(file: Path) -> Elf | None:
    """None for a link, an object file and all that is not ELF."""
    if file.is_symlink() or not file.is_file():
        return None
    with file.open("rb") as stream:
        header = stream.read(20)
    if not header.startswith(b"\x7fELF") or len(header) < 20 or header[16] == _RELOCATABLE:
        return None
    bare = Elf(int.from_bytes(header[18:], "little" if header[5] == 1 else "big"))
    described: Elf = _parsed(file, lambda elf: _describe(elf, bare)) or bare
    return described


def loader_of(program: Path) -> str:
    """Empty for a static program."""
    found = _parsed(program, lambda elf: _data(elf, ".interp")) or b""
    return found.rstrip(b"\0").decode()


def compiler_flags(debug_file: Path) -> list[list[str]]:
    """Each set of flags that gcc recorded in the debug info."""
    strings = _parsed(debug_file, lambda elf: _data(elf, ".debug_str")) or b""
    lines = re.findall(rb"(?<![^\0])GNU C\S* \d[^\0]* -[^\0]*", strings)
    return [line.decode(errors="replace").split() for line in lines]


def _parsed(file: Path, read: Callable[[Any], Any]) -> Any:
    """None where the file only starts like ELF, as firmware may."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    with file.open("rb") as stream:
        try:
            return read(ELFFile(stream))
        except (ELFError, struct.error, ValueError):
            return None


def _data(elf: Any, name: str) -> bytes:
    section = elf.get_section_by_name(name)
    return bytes(section.data()) if section else b""


def _describe(elf: Any, bare: Elf) -> Elf:
    segments = {segment["p_type"]: segment for segment in elf.iter_segments()}
    tags = list(segments["PT_DYNAMIC"].iter_tags()) if "PT_DYNAMIC" in segments else []
    values = {tag["d_tag"]: tag["d_val"] for tag in tags}

    def texts(*names: str) -> list[str]:
        return [getattr(tag, name) for tag in tags for name in names if hasattr(tag, name)]

    notes = (note for section in elf.iter_sections("SHT_NOTE") for note in section.iter_notes())
    flags, stack = values.get("DT_FLAGS", 0), segments.get("PT_GNU_STACK")
    now = "DT_BIND_NOW" in values or flags & _DF_BIND_NOW or values.get("DT_FLAGS_1", 0) & _DF_1_NOW
    versions = (_data(elf, f".gnu.version{kind}") for kind in ("", "_r", "_d"))
    return bare._replace(
        soname="".join(texts("soname")),
        needed=tuple(texts("needed")),
        search_paths=tuple(one for path in texts("rpath", "runpath") for one in path.split(":")),
        symbols=_symbols(elf),
        symbol_versions=digest(b"".join(versions) + _data(elf, ".dynstr")),
        build_id=next((n["n_desc"] for n in notes if n["n_type"] == "NT_GNU_BUILD_ID"), ""),
        has_debug_info=any(map(elf.get_section_by_name, (".debug_info", ".zdebug_info"))),
        fixed_address=elf["e_type"] == "ET_EXEC",
        executable_stack=bool(stack and stack["p_flags"] & _EXECUTABLE_SEGMENT),
        text_relocations=bool("DT_TEXTREL" in values or flags & _DF_TEXTREL),
        relro="PT_GNU_RELRO" in segments,
        lazy_binding="DT_JMPREL" in values and not now,
    )


def _symbols(elf: Any) -> tuple[Symbol, ...]:
    """From the raw table: pyelftools takes 25 µs a symbol, and a C++ library has thousands."""
    names = _data(elf, ".dynstr")
    layout = ("<" if elf.little_endian else ">") + ("IBBH16x" if elf.elfclass == 64 else "I8xBBH")
    return tuple(
        Symbol(
            names[start : names.index(0, start)].decode(errors="replace"),
            info,
            other & 3,
            0 < section < _FIRST_SPECIAL_SECTION,
        )
        for start, info, other, section in struct.iter_unpack(layout, _data(elf, ".dynsym"))
    )
