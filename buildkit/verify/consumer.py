"""A program that uses the installed library as its users will: through pkg-config."""

import shlex
from pathlib import Path

from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.host import host_arch
from buildkit.verify.binaries import public_libraries
from buildkit.verify.subject import Subject

_HEADERS = (".h", ".hh", ".hpp", ".hxx")


def modules(subject: Subject) -> list[str]:
    files = (member.file for member in subject.packages.members())
    return [file.stem for file in files if file.match("pkgconfig/*.pc")]


def source_file(subject: Subject) -> Path:
    """The config's program, or one that includes the outermost headers."""
    if subject.project.consumer:
        return subject.workspace.folder / subject.project.consumer
    members = (m for m in subject.packages.members() if m.path.startswith("/usr/include/"))
    headers = [member.path for member in members if member.path.endswith(_HEADERS)]
    # Inner headers often work only through an umbrella, or only on some systems.
    depth = min((path.count("/") for path in headers), default=0)
    headers = [path for path in headers if path.count("/") == depth]
    file = subject.new_folder() / "consumer.c"
    includes = "".join(f'#include "{header}"\n' for header in headers)
    file.write_text(f"{includes}int main(void) {{ return 0; }}\n", "utf-8", "surrogateescape")
    return file


def script(subject: Subject, source: str) -> str:
    """Shell code that builds `source` and runs it."""
    arch, libdir, names = subject.variant.arch, subject.layout.folder("libdir"), modules(subject)
    prefix, emulator = ("", "") if arch == host_arch() else (f"{arch.compiler_prefix}-", EMULATOR)
    # Each library must be linked, and found at run time, even if the program calls none of it.
    flags = ["-Wl,--no-as-needed"] + [
        f"-Wl,--require-defined={elf.functions[0]}"
        for _, elf, _ in public_libraries(subject.packages, libdir)
        if elf.functions and elf.soname.partition(".so")[0].removeprefix("lib") in names
    ]
    setup = "export LD_BIND_NOW=1"
    if not subject.variant.target.distro.multiarch:  # the root's own libdir is another
        setup += f" PKG_CONFIG_PATH={libdir}/pkgconfig LD_LIBRARY_PATH={libdir}"
        flags.append(f"-L{libdir}")
    arguments = f"-fmax-errors=1 -o /tmp/consumer {shlex.join([source, *flags])} $found"
    # A header's name does not tell its language, so what is not C is tried as C++.
    as_c = f"{prefix}gcc {arguments} 2>/dev/null || " if source.endswith(".c") else ""
    return f"""set -e
{setup}
found=$({prefix}pkg-config --cflags --libs {shlex.join(names)})
{as_c}{prefix}g++ {arguments}
{emulator} /tmp/consumer
"""
