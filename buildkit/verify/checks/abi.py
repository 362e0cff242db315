"""A library that keeps its soname still serves the programs built against the previous release."""

from pathlib import Path

from buildkit.errors import Failure
from buildkit.model.findings import Finding, NotApplicable, Verdict
from buildkit.roots.host import distro_tool
from buildkit.verify.binaries import Binary, public_libraries
from buildkit.verify.packages import PackageSet
from buildkit.verify.subject import Subject

# Which of the standard library's templates a library exports changes with every edit, and each
# program has its own copies.
_STANDARD_LIBRARY = r"^_Z(T[ISV]|GV)?Z?N?K?(St|Sa|Sb|Ss|9__gnu_cxx)"
_SUPPRESSIONS = "".join(
    f"[suppress_{kind}]\nsymbol_name_regexp = {_STANDARD_LIBRARY}\n"
    for kind in ("function", "variable")
)
_BROKEN_TOOL = 0b11  # of abidiff's exit code; the higher bits report changes


def check(subject: Subject) -> Verdict:
    libdir, previous = subject.layout.folder("libdir"), subject.previous
    current = {one.elf.soname: one for one in public_libraries(subject.packages, libdir)}
    if not (earlier := public_libraries(previous, libdir)):
        raise NotApplicable(f"{previous.version} has no shared library")
    findings, scopes, complete = [], [], True
    for old in earlier:
        if not (new := current.get(old.elf.soname)):
            scopes.append(f"{old.elf.soname} is no longer shipped")
            continue
        with_types = old.debug_file and new.debug_file
        complete &= bool(with_types)
        how = "" if with_types else " by its symbols alone, for lack of debug info"
        scopes.append(old.elf.soname + how)
        # abidiff refuses a library that exports nothing, which has nothing to break either.
        if not any(symbol.defined for symbol in old.elf.symbols):
            continue
        if report := _breaks(subject, old, new):
            message = (
                f"programs built against {previous.version} can break with this {old.elf.soname}"
            )
            fix = (
                "restore the interface, or raise the soversion in the build files and buildkit.toml"
            )
            findings.append(Finding("error", "abi/break", new.member.place, message, fix, report))
    return Verdict(findings, f"against {previous.version}: {', '.join(scopes)}", complete)


def _breaks(subject: Subject, old: Binary, new: Binary) -> str:
    """abidiff calls a changed type a mere change, so every change but an addition counts."""
    suppressions = subject.new_folder() / "suppressions"
    suppressions.write_text(_SUPPRESSIONS)
    options = ["--no-added-syms", "--no-default-suppression", "--suppressions", str(suppressions)]
    sides = [*_side(1, old, subject.previous), *_side(2, new, subject.packages)]
    done = distro_tool(["abidiff", *options, *sides, old.member.file, new.member.file], check=False)
    if done.returncode < 0 or done.returncode & _BROKEN_TOOL:
        raise Failure(f"abidiff failed on {old.elf.soname}", detail=done.stderr)
    lines = [line for line in done.stdout.splitlines() if line.strip()]
    return "\n".join(lines[:40]) if done.returncode else ""


def _side(number: int, library: Binary, packages: PackageSet) -> list[str | Path]:
    """With the headers, types that only the library itself sees are left out."""
    options: list[str | Path] = []
    if debug := library.debug_file:
        options += [f"--debug-info-dir{number}", debug.tree / "usr/lib/debug"]
    for tree in {m.tree for m in packages.members() if m.path.startswith("/usr/include/")}:
        options += [f"--headers-dir{number}", tree / "usr/include"]
    return options
