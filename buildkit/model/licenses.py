"""Licences and their holders."""

import re
from typing import NamedTuple

UNKNOWN = "LicenseRef-unknown"

_NOTICE = re.compile(
    r"^[\W_]*?(?:Copyright|©)(?:\s|:|\(c\)|©)*((?:19|20)\d\d\b.*[^\W\d_].*|(?<=\(c\) )\w.*)",
    re.IGNORECASE | re.MULTILINE,
)
# The notice in a GNU licence is about that text, and not about the project.
_OF_THE_TEXT = re.compile(r"Free Software Foundation|[<\[{]|\byear\b|\byyyy\b", re.IGNORECASE)


class Bundled(NamedTuple):
    """Sources that the project carries under terms of their own."""

    paths: tuple[str, ...]
    license: str
    copyright: str = ""
    license_file: str = ""
    license_text: str = ""
    name: str = ""
    version: str = ""
    folders: tuple[str, ...] = ()  # those of `paths` that are not single files


def identifiers(expression: str) -> list[str]:
    """The licences that an SPDX expression names, without their exceptions."""
    words = re.findall(r"[^\s()]+", re.sub(r"\sWITH\s+[^\s()]+", "", expression))
    return [word for word in words if word.upper() not in ("AND", "OR")]


def is_unknown(expression: str) -> bool:
    names = {name.lower() for name in identifiers(expression)}
    return bool(names & {UNKNOWN.lower(), "unknown", "noassertion", "todo"})


def notices(license_text: str) -> list[str]:
    """The years and holders that a licence file names."""
    lines = (
        re.sub(r"(?i)\s*all rights reserved\.?", "", one) for one in _NOTICE.findall(license_text)
    )
    own = (line for line in lines if not _OF_THE_TEXT.search(re.sub(r"<\S+[@/]\S+>", "", line)))
    found = dict.fromkeys(" ".join(line.split()).rstrip(" ,*/") for line in own)
    # A notice that prose repeats may be cut off at the end of its line.
    return [one for one in found if not any(o != one and o.startswith(one) for o in found)]
