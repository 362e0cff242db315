"""What Debian's licensecheck reads in files, in SPDX's names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from buildkit.roots.host import distro_tool

_GNU = re.compile(
    r"\b([AL]?GPL|GFDL)[- ]?v?(\d)(\.\d)?(\+|[- ]or[- ]later|[- ]only)?(?![\w.])", re.IGNORECASE
)
_SPELLINGS = {
    r"\bApache[- ]?(License[ ,]*)?(Version |v)?2(\.0)?\b": "Apache-2.0",
    r"\b(Expat|MIT/X11|MIT License)\b": "MIT",
    r"\bBSD[- ]?([234])([- ]Clause)?\b(?!-)": r"BSD-\1-Clause",
    r"\bMPL[- ]?v?2(\.0)?\b": "MPL-2.0",
}


class Reading(NamedTuple):
    license: str  # "" if it found none that SPDX knows
    holders: Sequence[str]


def read(folder: Path, paths: Sequence[str], whole: bool) -> dict[str, Reading]:
    """Of each file's heading, or of the `whole` of it."""
    if not paths:
        return {}
    command = ["licensecheck", "--machine", "--copyright", "--shortname-scheme=spdx"]
    command += ["--encoding=utf8", "--check=.", "--ignore=^$", f"--lines={0 if whole else 60}"]
    real = {path: str((folder / path).resolve()) for path in paths}  # it passes over links
    output = distro_tool([*command, "--", *dict.fromkeys(real.values())]).stdout
    rows = (line.split("\t") for line in output.split("\n") if line.count("\t") == 2)
    found = {
        file: Reading(_known(license), re.findall(r"(?:^| / )(\d{4}.*?)(?= / |$)", holders))
        for file, license, holders in rows
        if "[generated file]" not in license
    }
    return {path: found[file] for path, file in real.items() if file in found}


def as_spdx(written: str) -> str:
    """Empty for what names no licence exactly, such as BSD. A bare GNU version stays bare."""

    def gnu(found: re.Match[str]) -> str:
        ending = "-only" if "only" in (found[4] or "").lower() else "-or-later"
        return f"{found[1]}-{found[2]}{found[3] or '.0'}{ending if found[4] else ''}"

    text = _GNU.sub(gnu, written)
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
    try:
        return canonicalize_license_expression(text)
    except InvalidLicenseExpression:
        return ""


def _known(found: str) -> str:
    """A text that speaks of "the GPL" in passing still has its own licence."""
    names = filter(None, map(as_spdx, found.split(" and/or ")))
    return all_of(list(names)) or ("LicenseRef-public-domain" if found == "public-domain" else "")


def all_of(expressions: Sequence[str]) -> str:
    parts = list(dict.fromkeys(expressions))
    return " AND ".join(f"({one})" if " OR " in one and parts[1:] else one for one in parts)
