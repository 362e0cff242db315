"""Binaries are for the right machine, hardened, and hold nothing of the place they were built."""

import os
import posixpath
import re
from collections.abc import Iterator

from buildkit.facts.arches import ARCHES
from buildkit.system import ui
from buildkit.verify.elf import Elf, elf_files
from buildkit.verify.findings import Finding, Severity, Verdict
from buildkit.verify.subject import Subject

# Where the host, a root and gbs build. A cached package may come from another checkout.
_BUILD_PATH = re.compile(
    rb"(/\.buildkit/[^/\0\n]+/package|/var/tmp/buildkit-\w+|(?<![\w.-])/build)/(tree|rpm)\b[!-~]*"
    rb"|/home/abuild/rpmbuild/BUILD[!-~]*"
)
_FLAGS = "keep the distro's CFLAGS and LDFLAGS, and remove the flag that overrides them"


def check(subject: Subject) -> Verdict:
    binaries = elf_files(subject.packages)
    findings = list(_build_paths(subject))
    for elf in binaries:
        foreign = list(_architecture(subject, elf))
        findings += foreign or [*_hardening(subject, elf), *_search_paths(subject, elf)]
    return Verdict(findings, ui.count(len(binaries), "ELF file"))


def _architecture(subject: Subject, elf: Elf) -> Iterator[Finding]:
    arch, place = subject.variant.arch, elf.member.place
    if elf.member.package.is_arch_independent:
        message = "machine code in an architecture-independent package"
        yield Finding("error", "elf/architecture", place, message, "set arch-independent = false")
    elif elf.machine != arch.elf_machine:
        names = {known.elf_machine: known.name for known in ARCHES.values()}
        message = f"built for {names.get(elf.machine, f'machine {elf.machine}')}, not {arch.name}"
        fix = "install no prebuilt file, and none that meson built with `native: true`"
        yield Finding("error", "elf/architecture", place, message, fix)


def _hardening(subject: Subject, elf: Elf) -> Iterator[Finding]:
    flags = elf.compiler_flags(subject.packages)
    guards = [
        [flag for flag in ["", *one] if not flag or "stack-protector" in flag] for one in flags
    ]
    unguarded = flags and not any(found[-1].startswith("-fstack") for found in guards)
    faults: dict[tuple[Severity, str, str], object] = {
        ("error", "executable-stack", "its stack is executable"): elf.has(r"GNU_STACK .* RWE "),
        ("error", "text-relocations", "its code is written to when loaded"): elf.has("TEXTREL"),
        ("error", "no-relro", "its relocations stay writable"): not elf.has("^ +GNU_RELRO "),
        ("error", "no-pie", "it loads at a fixed address"): elf.has(r"Type: +EXEC "),
        ("warning", "lazy-binding", "it was linked without -z now"): elf.has(r"\(JMPREL\)")
        and not elf.has(r"\((BIND_NOW\)|FLAGS(_1)?\).*NOW)"),
        ("warning", "no-stack-protector", "it was compiled without a stack protector"): unguarded,
    }
    for severity, code, message in filter(faults.get, faults):
        yield Finding(severity, f"elf/{code}", elf.member.place, message, _FLAGS)


def _search_paths(subject: Subject, elf: Elf) -> Iterator[Finding]:
    """An rpath is right only if it leads to a private folder of libraries that we ship."""
    members = subject.packages.members()
    private = {posixpath.dirname(member.path) for member in members if ".so" in member.file.name}
    private -= {subject.layout.folder("libdir"), "/usr/lib"}
    origin = posixpath.dirname(elf.member.path)
    for entry in (entry for path in elf.dynamic("RPATH|RUNPATH") for entry in path.split(":")):
        folder = entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
        if posixpath.normpath(folder) not in private:
            fix = "remove install_rpath or -Wl,-rpath from meson.build"
            message = f"it looks for libraries in {entry!r}"
            yield Finding("error", "elf/rpath", elf.member.place, message, fix)


def _build_paths(subject: Subject) -> Iterator[Finding]:
    for member in subject.packages.members():
        if member.file.is_symlink():
            content = os.fsencode(os.readlink(member.file))
        else:
            content = member.file.read_bytes() if member.file.is_file() else b""
        if found := _BUILD_PATH.search(content):
            message = f"it holds a path of the build: {os.fsdecode(found[0])}"
            fix = "put no source or build folder of meson's into an installed file"
            yield Finding("error", "elf/build-path", member.place, message, fix)
