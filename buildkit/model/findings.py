"""What a check reports."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from buildkit.errors import Failure, MissingTool
from buildkit.model.project import Acceptance

Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    severity: Severity
    code: str
    place: str
    message: str
    fix: str
    detail: str = ""
    accepted: str = ""  # the reason, if it was

    def under(self, acceptances: Iterable[Acceptance]) -> "Finding":
        for code, place, reason in acceptances:
            if fnmatchcase(self.code, code) and (
                self.place == place or fnmatchcase(self.place, place)
            ):
                return self._replace(accepted=reason)
        return self


class Verdict(NamedTuple):
    findings: Sequence[Finding]
    scope: str  # what was looked at, or why nothing was
    complete: bool = True


class NotApplicable(Exception):
    """There is nothing for a check to look at, such as an ABI without a previous release."""


class Result(NamedTuple):
    variant: str
    check: str
    status: Literal["passed", "failed", "not checked", "not applicable", "skipped"]
    scope: str = ""
    findings: Sequence[Finding] = ()
    seconds: float = 0

    def as_json(self) -> object:
        findings = [finding._asdict() for finding in self.findings]
        return {**self._asdict(), "findings": findings, "seconds": round(self.seconds, 2)}


def objection(results: Sequence[Result]) -> Failure | MissingTool | None:
    """Why the packages cannot be called verified."""
    failed, unchecked = (
        ", ".join(dict.fromkeys(result.check for result in results if result.status == status))
        for status in ("failed", "not checked")
    )
    if failed:
        hint = "fix each error, or accept it with a reason in [[verify.accept]] of buildkit.toml"
        return Failure(f"checks failed: {failed}", hint)
    if unchecked:
        skip = f"--skip {unchecked.replace(' ', '')}"
        hint = f"`buildkit doctor --install --all` installs missing tools; {skip} goes without"
        return MissingTool(f"not checked: {unchecked}", hint)
    return None
