"""The checks, the slowest first so that they start first."""

from collections.abc import Callable
from typing import NamedTuple

from buildkit.facts.distros import FORMATS, Format
from buildkit.verify.checks import (
    abi,
    changes,
    hygiene,
    install,
    lint,
    parity,
    profile,
    reproducible,
)
from buildkit.verify.findings import Verdict
from buildkit.verify.subject import Subject


class Check(NamedTuple):
    name: str
    run: Callable[[Subject], Verdict]
    tools: tuple[str, ...] = ()  # jobs in facts.tools
    formats: tuple[Format, ...] = FORMATS
    needs_previous: bool = False


CHECKS = (
    Check("reproducible", reproducible.check, ("reproducible",)),
    Check("lintian", lint.lintian, ("lintian",), ("deb",)),
    Check("install", install.check_install, ("install", "elf")),
    Check("upgrade", install.check_upgrade, ("install",), needs_previous=True),
    Check("abi", abi.check, ("abi",), needs_previous=True),
    Check("rpmlint", lint.rpmlint, ("rpmlint",), ("rpm",)),
    Check("elf", hygiene.check, ("elf",)),
    Check("profile", profile.check, ("elf",)),
    Check("parity", parity.check, formats=("deb",)),
    Check("changes", changes.check, needs_previous=True),
)
