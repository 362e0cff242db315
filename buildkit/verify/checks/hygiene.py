"""Binaries are for the right machine, hardened, and hold nothing of the place they were built."""

import os
import posixpath
import re
from collections.abc import Iterator

from buildkit.facts.arches import ARCHES
from buildkit.model.findings import Finding, Severity, Verdict
from buildkit.system import ui
from buildkit.verify.binaries import Binary, binaries
from buildkit.verify.subject import Subject

# Where the host, a root and gbs build. A cached package may come from another checkout.
_BUILD_PATH = re.compile(
    rb"(/\.buildkit/[^/\0\n]+/package|/var/tmp/buildkit-\w+|(?<![\w.-])/build)/(tree|rpm)\b[!-~]*"
    rb"|/home/abuild/rpmbuild/BUILD[!-~]*"
)
_FLAGS = "keep the distro's CFLAGS and LDFLAGS, and remove the flag that overrides them"
_OWN_FIXES = {
    "executable-stack": "link with -Wl,-z,noexecstack; assembly without a .note.GNU-stack section "
    "or -z execstack is the usual cause",
    "text-relocations": "compile every object with -fPIC, and make assembly position-independent",
    "no-pie": "remove -no-pie or -static from the build files",
}


def check(subject: Subject) -> Verdict:
    found = binaries(subject.packages)
    findings = list(_build_paths(subject))
    for binary in found:
        foreign = list(_architecture(subject, binary))
        findings += foreign or [*_hardening(binary), *_search_paths(subject, binary)]
    return Verdict(findings, ui.count(len(found), "ELF file"))


def _architecture(subject: Subject, binary: Binary) -> Iterator[Finding]:
    arch, place, elf = subject.variant.arch, binary.member.place, binary.elf
    if binary.member.package.is_arch_independent:
        message = "machine code in an architecture-independent package"
        yield Finding("error", "elf/architecture", place, message, "set arch-independent = false")
    elif elf.machine != arch.elf_machine:
        names = {known.elf_machine: known.name for known in ARCHES.values()}
        message = f"built for {names.get(elf.machine, f'machine {elf.machine}')}, not {arch.name}"
        fix = "install no prebuilt file, and none that was built for the build machine"
        yield Finding("error", "elf/architecture", place, message, fix)


def _hardening(binary: Binary) -> Iterator[Finding]:
    elf, flags = binary.elf, binary.compiler_flags
    guards = [
        [flag for flag in ["", *one] if not flag or "stack-protector" in flag] for one in flags
    ]
    unguarded = flags and not any(found[-1].startswith("-fstack") for found in guards)
    faults: dict[tuple[Severity, str, str], object] = {
        ("error", "executable-stack", "its stack is executable"): elf.executable_stack,
        ("error", "text-relocations", "its code is written to when loaded"): elf.text_relocations,
        ("error", "no-relro", "its relocations stay writable"): not elf.relro,
        ("error", "no-pie", "it loads at a fixed address"): elf.fixed_address,
        ("warning", "lazy-binding", "it was linked without -z now"): elf.lazy_binding,
        ("warning", "no-stack-protector", "it was compiled without a stack protector"): unguarded,
    }
    for severity, code, message in filter(faults.get, faults):
        fix = _OWN_FIXES.get(code, _FLAGS)
        yield Finding(severity, f"elf/{code}", binary.member.place, message, fix)


def _search_paths(subject: Subject, binary: Binary) -> Iterator[Finding]:
    """An rpath is right only if it leads to a private folder of libraries that we ship. One that
    leads where the loader looks anyway does no harm."""
    members = subject.packages.members()
    private = {posixpath.dirname(member.path) for member in members if ".so" in member.file.name}
    usual = {subject.layout.folder("libdir"), "/usr/lib"}
    for entry in binary.elf.search_paths:
        folder = binary.member.reached_by(entry)
        if folder not in private - usual:
            severity: Severity = "warning" if folder in usual else "error"
            fix = "remove the install rpath or -Wl,-rpath from the build files"
            message = f"it looks for libraries in {entry!r}"
            yield Finding(severity, "elf/rpath", binary.member.place, message, fix)


def _build_paths(subject: Subject) -> Iterator[Finding]:
    for member in subject.packages.members():
        if member.file.is_symlink():
            content = os.fsencode(os.readlink(member.file))
        else:
            content = member.file.read_bytes() if member.file.is_file() else b""
        if found := _BUILD_PATH.search(content):
            message = f"it holds a path of the build: {os.fsdecode(found[0])}"
            fix = "put no source or build folder into an installed file"
            yield Finding("error", "elf/build-path", member.place, message, fix)
