"""A program that uses the installed library as its users will."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.buildsystems.consumer import Way
from buildkit.model.findings import Finding
from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.host import host_arch
from buildkit.roots.overlay import Overlay
from buildkit.verify import headers
from buildkit.verify.binaries import public_libraries
from buildkit.verify.subject import Subject

_HEADERS = (".h", ".hh", ".hpp", ".hxx")


def ways(subject: Subject) -> list[Way]:
    """Those that the packages offer."""
    files = [f"{name}.pc" for name in modules(subject)]
    usual = Way("pkg-config", files, partial(_compilation, subject), partial(script, subject))
    paths = [member.path for member in subject.packages.members()]
    others = (system.consumer(subject.variant, paths) for system in BUILD_SYSTEMS.values())
    return [way for way in (usual, *others) if way and way.files]


def modules(subject: Subject) -> list[str]:
    files = (member.file for member in subject.packages.members())
    return [file.stem for file in files if file.match("pkgconfig/*.pc")]


def source_file(subject: Subject, root: Overlay, findings: list[Finding], way: Way) -> Path:
    """The config's program, or one that includes the headers that users may."""
    if subject.project.consumer:
        return subject.workspace.folder / subject.project.consumer
    file = subject.new_folder() / "consumer.c"

    def write(paths: Sequence[str]) -> Path:
        includes = "".join(f'#include "{path}"\n' for path in paths)
        file.write_text(f"{includes}int main(void) {{ return 0; }}\n", "utf-8", "surrogateescape")
        return file

    def attempt(paths: Sequence[str]) -> headers.Attempt:
        (source,) = root.bring([write(paths)])
        done = root.run(["sh", "-c", way.compilation(source)])
        return headers.Attempt(done.returncode == 0, done.stdout)

    members = (m for m in subject.packages.members() if m.path.startswith("/usr/include/"))
    choice = headers.choose({m.path: m.file for m in members if m.path.endswith(_HEADERS)}, attempt)
    message = "it refuses to be included here, so the consumer went without it"
    fix = "if it needs a macro, put that in the .pc file's Cflags or in a verify.consumer"
    findings += [
        Finding("warning", "install/header", path, message, fix) for path in choice.refusing
    ]
    return write(choice.included)


def script(subject: Subject, source: str) -> str:
    """Shell code that builds `source` and runs it."""
    libdir, names = subject.layout.folder("libdir"), modules(subject)
    # Each library must be linked, and found at run time, even if the program calls none of it.
    flags = ["-o", "/tmp/consumer", "-Wl,--no-as-needed"] + [
        f"-Wl,--require-defined={elf.functions[0]}"
        for _, elf, _ in public_libraries(subject.packages, libdir)
        if elf.functions and elf.soname.partition(".so")[0].removeprefix("lib") in names
    ]
    emulator = "" if subject.variant.arch == host_arch() else EMULATOR
    return f"{_compilation(subject, source, flags)}\nLD_BIND_NOW=1 {emulator} /tmp/consumer"


def _compilation(
    subject: Subject, source: str, flags: Sequence[str] = ("-fsyntax-only", "-H")
) -> str:
    arch, libdir = subject.variant.arch, subject.layout.folder("libdir")
    prefix = "" if arch == host_arch() else f"{arch.compiler_prefix}-"
    lines = ["set -e"]
    if not subject.variant.target.distro.multiarch:  # the root's own libdir is another
        lines.append(f"export PKG_CONFIG_PATH={libdir}/pkgconfig LD_LIBRARY_PATH={libdir}")
        flags = [*flags, f"-L{libdir}"]
    lines.append(f"found=$({prefix}pkg-config --cflags --libs {shlex.join(modules(subject))})")
    arguments = f"-fmax-errors=1 {shlex.join([source, *flags])} $found"
    # A header's name does not tell its language. Only the last try shows its errors.
    others = ["gcc", "g++ -std=gnu++2a"] if source.endswith(".c") else []
    tries = [f"{{ {prefix}{one} {arguments} 2>/tmp/said && cat /tmp/said; }}" for one in others]
    return "\n".join([*lines, " || ".join([*tries, f"{prefix}g++ {arguments}"])])
