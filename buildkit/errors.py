"""Every way in which a command can fail, with its exit code."""

import errno
from collections.abc import Iterable


class BuildkitError(Exception):
    """`message` names the cause, `detail` shows the evidence and `hint` says what to do next."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "", detail: str = "") -> None:
        super().__init__(message)
        self.message, self.hint, self.detail = message, hint, detail


class Failure(BuildkitError):
    """A build, test or check failed."""


class DiskFull(Failure):
    def __init__(self) -> None:
        super().__init__("the disk is full", "free some space; `buildkit clean --cache` may help")


class UsageError(BuildkitError):
    exit_code = 2


class ConfigError(UsageError):
    def __init__(self, key: str, problem: str, hint: str = "") -> None:
        super().__init__(f"buildkit.toml: {key} {problem}", hint)


class StaleFiles(BuildkitError):
    exit_code = 3


class MissingTool(BuildkitError):
    exit_code = 4


class Interrupted(BuildkitError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("interrupted")


def as_failure(error: BuildkitError | OSError) -> BuildkitError:
    if isinstance(error, BuildkitError):
        return error
    return DiskFull() if error.errno == errno.ENOSPC else Failure(str(error))


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the closest of `choices`, or lists them when none is close."""
    import difflib

    known = sorted(choices)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"did you mean {close[0]}?"
    if not known:
        return "none is defined"
    return "choose from: " + ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
