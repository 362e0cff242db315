"""The checks, the slowest first so that they start first."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from buildkit.formats import FORMATS
from buildkit.model.findings import Verdict
from buildkit.verify.checks import abi, changes, hygiene, install, parity, profile, reproducible
from buildkit.verify.subject import Subject


class Check(NamedTuple):
    name: str
    run: Callable[[Subject], Verdict]
    tools: tuple[str, ...] = ()  # purposes in facts.tools
    formats: Collection[str] = tuple(FORMATS)
    compares: bool = False  # with the previous release


def _lint(subject: Subject) -> Verdict:
    packages, target, folder = subject.packages, subject.variant.target, subject.new_folder()
    return subject.format.linter.check(
        subject.project, target, packages.all, packages.members(), subject.source, folder
    )


CHECKS = (
    Check("reproducible", reproducible.check, ("reproducible",)),
    *(Check(one.linter.name, _lint, (one.linter.name,), [one.name]) for one in FORMATS.values()),
    Check("install", install.check_install, ("install",)),
    Check("upgrade", install.check_upgrade, ("install",), compares=True),
    Check("abi", abi.check, ("abi",), compares=True),
    Check("elf", hygiene.check),
    Check("profile", profile.check),
    Check("parity", parity.check, formats=list(FORMATS)[:1]),  # which the others are held against
    Check("changes", changes.check, compares=True),
)
