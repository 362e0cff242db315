"""Words the cause of a failure, from its log."""

import contextlib
import re
from collections.abc import Iterator

from buildkit.buildsystems.base import BuildSystem
from buildkit.errors import DiskFull, Failure
from buildkit.model.project import Project
from buildkit.pipeline.environment import withheld, withheld_hint
from buildkit.roots.shell import Environment, Shell
from buildkit.workspace.sources import Sources
from buildkit.workspace.stand_ins import submodule_hint

_DECLARE = "if it comes from a package, add that to build-deps in buildkit.toml"
_MISSING = (
    (
        r"fatal error: '?([^\s':]+)(?:: No such file or directory|' file not found)",
        "the header {0} was not found",
    ),
    (r"ld(?:\.\w+)?: cannot find (-l[^\s:]+)", "the library {0} was not found"),
)
_COMPILER_ERRORS = (
    (r"^(?:\.\./)*(.*?:\d+:(?:\d+:)?) (?:fatal )?error: (.*)", "compile error at {0} {1}"),
    (r"(undefined reference to .*|multiple definition of .*)", "link error: {0}"),
)
_FAILED_STEP = (r"^FAILED: (?:\[code=\d+\] )?(.*?) ?$", "building {0} failed")
_PACKAGING_ERROR = re.compile(r"^(?:[\w-]+: )?error: (.*)", re.MULTILINE)


def diagnose(system: BuildSystem, shell: Shell, fallback: str) -> Failure:
    if failure := build_failure(system, shell):
        return failure
    log = shell.journal.text()
    if found := _PACKAGING_ERROR.search(log):
        return Failure(f"packaging failed: {found[1]}", detail=_around(found))
    return Failure(fallback, detail=_readable(log.splitlines()[-15:]))


def build_failure(system: BuildSystem, shell: Shell) -> Failure | None:
    """A cause that lies before the packing. The first pattern that matches names it."""
    if "No space left on device" in (log := shell.journal.text()):
        return DiskFull()
    declare = (
        _DECLARE if shell.root.isolated else f"{_DECLARE}, then run: buildkit doctor --install"
    )
    causes = [
        (
            r"^bwrap: (.*)",
            "the root cannot be entered: {0}",
            "roots need unprivileged user namespaces",
        ),
        (*_missing(system)[0], declare),
        # Before the compiler's: a log that the format's tool dumps has those of failed probes.
        (*system.errors[0], ""),
        *((*cause, declare) for cause in _MISSING),
        *((*cause, "") for cause in (*_COMPILER_ERRORS, *system.errors[1:], _FAILED_STEP)),
    ]
    for pattern, message, hint in causes:
        if found := re.search(pattern, log, re.MULTILINE):
            return Failure(message.format(*found.groups()), hint, _around(found))
    return None


def missing_dependency(system: BuildSystem, log: str) -> str:
    found = (re.search(pattern, log, re.MULTILINE) for pattern, _ in _missing(system))
    return next((match[1] for match in found if match), "")


@contextlib.contextmanager
def tracing(project: Project, shell: Shell, env: Environment, sources: Sources) -> Iterator[None]:
    """Adds to a failure what the build had to do without."""
    shell.journal.record(f"Not passed on from the environment: {' '.join(withheld(env))}\n")
    try:
        yield
    except Failure as failure:
        hints = [failure.hint, submodule_hint(sources), withheld_hint(project, env, sources)]
        failure.hint = "\n".join(filter(None, hints))
        raise


def _missing(system: BuildSystem) -> list[tuple[str, str]]:
    return [(system.missing_dependency, "the build dependency {0} was not found"), *_MISSING]


def _around(found: re.Match[str]) -> str:
    before, after = (
        found.string[: found.start()].split("\n"),
        found.string[found.start() :].split("\n"),
    )
    return _readable([*before[-3:-1], before[-1] + after[0], *after[1:12]])


def _readable(lines: list[str]) -> str:
    """Without compiler command lines, and ending where the tools only repeat that it failed."""
    text = "\n".join(line[:300] for line in lines if " -o " not in line or len(line) < 160)
    return re.split(r"\n(?:ninja: build stopped|A full log can be found|\[\d+/\d+\] )", text)[0]
