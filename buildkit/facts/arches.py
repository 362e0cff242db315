"""Architectures, under the names that each tool gives them."""

from typing import NamedTuple


class Arch(NamedTuple):
    name: str
    deb: str
    ifarch: str  # what %ifarch tests
    multiarch: str
    compiler_prefix: str
    cpu_family: str  # meson's name
    qemu: str
    rpm_lib: str
    elf_machine: int
    aliases: tuple[str, ...] = ()

    @property
    def rpm_family(self) -> str:
        """rpm's %{_arch}, which is qemu's name too."""
        return self.qemu


# fmt: off
ARCHES = {arch.name: arch for arch in (
    Arch("x86_64", "amd64", "x86_64", "x86_64-linux-gnu", "x86_64-linux-gnu",
         "x86_64", "x86_64", "lib64", 62),
    Arch("aarch64", "arm64", "aarch64", "aarch64-linux-gnu", "aarch64-linux-gnu",
         "aarch64", "aarch64", "lib64", 183),
    Arch("armv7l", "armhf", "%{arm}", "arm-linux-gnueabihf", "arm-linux-gnueabihf",
         "arm", "arm", "lib", 40, ("armv7hl", "armv8l")),
    Arch("i586", "i386", "%{ix86}", "i386-linux-gnu", "i686-linux-gnu",
         "x86", "i386", "lib", 3, ("i686",)),
    Arch("riscv64", "riscv64", "riscv64", "riscv64-linux-gnu", "riscv64-linux-gnu",
         "riscv64", "riscv64", "lib64", 243),
)}
# fmt: on

ARCH_BY_ANY_NAME = {
    name: arch for arch in ARCHES.values() for name in (arch.name, arch.deb, *arch.aliases)
}
