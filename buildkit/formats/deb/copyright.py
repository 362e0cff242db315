"""The fields of debian/copyright."""

import re

from buildkit.model.licenses import identifiers
from buildkit.render.escape import deb822_block

_COMMON = re.compile(
    r"\b(Apache-2\.0|MPL-(?:1\.1|2\.0)|CC0-1\.0|LGPL-2\.1|L?GPL-[23]|GFDL-1\.[23])"
)
_COMMON_TEXT = re.compile(
    r"TERMS AND CONDITIONS|GNU (LESSER|Free Documentation) \w+|Mozilla Public License|CC0 1\.0"
)


def common_licenses(expression: str) -> list[str]:
    """Debian refers to these in /usr/share/common-licenses instead of repeating them."""
    return list(dict.fromkeys(_COMMON.findall(expression)))


def license_field(expression: str, text: str = "", on_debian: bool = True) -> str:
    common = common_licenses(expression) if on_debian or not text else []
    place = "On Debian systems, the full text is in /usr/share/common-licenses/{}."
    parts = [place.format(name) for name in common]
    if not common or not all(map(_COMMON.match, identifiers(expression))):
        is_own = text and not (common and _COMMON_TEXT.search(text))
        parts.insert(0, text if is_own else "See https://spdx.org/licenses/ for the full text.")
    name = expression.replace(" OR ", " or ").replace(" AND ", " and ")
    body = deb822_block("\n".join(parts))
    return f"{name}\n{body}"


def files_pattern(path: str) -> str:
    """The field has no way to write a space."""
    return re.sub(r"\s", "?", re.sub(r"[\\*?]", r"\\\g<0>", path))
