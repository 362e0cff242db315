"""Finds the cause of a failure in its log."""

import re

from buildkit.build.job import Job
from buildkit.errors import DiskFull, Failure

DISK_FULL = "No space left on device"
_DECLARE = "if it comes from a package, add that to build-deps in buildkit.toml"

# The first pattern that matches names the cause: (pattern, message, hint).
_CAUSES = (
    (r"^bwrap: (.*)", "the root cannot be entered: {0}", "roots need unprivileged user namespaces"),
    (
        r"ERROR: .*?(?:Dependency(?: lookup for)?|Program(?:\(s\))?|library|header) "
        r"\[?['\"]?([^'\"\s]+)"
        r".*(?:not found|failed|not usable)",
        "the build dependency {0} was not found",
        _DECLARE,
    ),
    (
        r"fatal error: '?([^\s':]+)(?:: No such file or directory|' file not found)",
        "the header {0} was not found",
        _DECLARE,
    ),
    (r"ld(?:\.\w+)?: cannot find (-l[^\s:]+)", "the library {0} was not found", _DECLARE),
    (r"^(?:\.\./)*(.*?:\d+:(?:\d+:)?) (?:fatal )?error: (.*)", "compile error at {0} {1}", ""),
    (r"(undefined reference to .*|multiple definition of .*)", "link error: {0}", ""),
    (r"^(?:\.\./)*(\S*meson[._]\S*:\d+:\d+:) ERROR: (.*)", "meson failed at {0} {1}", ""),
    (r"^ERROR: (.*)", "meson failed: {0}", ""),
    (r"^FAILED: (?:\[code=\d+\] )?(.*?) ?$", "building {0} failed", ""),
    (r"^(?:(?:dh\w*|dpkg-[\w-]+): )?error: (.*)", "packaging failed: {0}", ""),
)


def diagnose(job: Job, fallback: str) -> Failure:
    if DISK_FULL in (log := job.log_text()):
        return DiskFull()
    for pattern, message, hint in _CAUSES:
        if found := re.search(pattern, log, re.MULTILINE):
            if hint == _DECLARE and not job.root.isolated:
                hint += ", then run: buildkit doctor --install"
            before, after = log[: found.start()].split("\n"), log[found.start() :].split("\n")
            lines = [*before[-3:-1], before[-1] + after[0], *after[1:12]]
            return Failure(message.format(*found.groups()), hint, _readable(lines))
    return Failure(fallback, detail=_readable(log.splitlines()[-15:]))


def missing_dependency(log: str) -> str:
    found = (re.search(pattern, log, re.M) for pattern, _, hint in _CAUSES if hint == _DECLARE)
    return next((match[1] for match in found if match), "")


def _readable(lines: list[str]) -> str:
    """Without compiler command lines, and ending where the tools only repeat that it failed."""
    text = "\n".join(line[:300] for line in lines if " -o " not in line or len(line) < 160)
    return re.split(r"\n(?:ninja: build stopped|A full log can be found|\[\d+/\d+\] )", text)[0]
