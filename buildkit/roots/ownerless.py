"""A user namespace of one user cannot give a file to another. This filter lets chown succeed and do
nothing there, so that packages with owners can be installed."""

import struct

from buildkit.facts.arches import Arch

_CHOWN_CALLS = {"x86_64": (92, 93, 94, 260), "aarch64": (54, 55), "riscv64": (54, 55)}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL, _ARCH = 0, 4  # what to load
_ALLOW, _SUCCEED = 0x7FFF0000, 0x00050000
_LITTLE_ENDIAN_64 = 0xC0000000


def chown_filter(host: Arch) -> bytes:
    """A seccomp program, as bubblewrap takes it."""
    calls = _CHOWN_CALLS.get(host.name, ())
    program = [
        (_LOAD, 0, 0, _ARCH),
        (_JUMP_IF_EQUAL, 0, len(calls) + 1, _LITTLE_ENDIAN_64 | host.elf_machine),
        (_LOAD, 0, 0, _CALL),
        *((_JUMP_IF_EQUAL, len(calls) - index, 0, call) for index, call in enumerate(calls)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _SUCCEED),
    ]
    return b"".join(struct.pack("=HBBI", *step) for step in program)
