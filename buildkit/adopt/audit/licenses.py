"""The licence, as debian/copyright, the spec and meson.build state it."""

import re
from collections.abc import Iterator

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.legacy.existing import Existing
from buildkit.adopt.legacy.sources import Place, read

# Only these are compared, since other names are spelt too freely.
_FAMILY = re.compile(
    r"\b(apache|asl|[al]?gpl|mpl|epl|bsd|mit|expat|isc|zlib|bsl|cc0|unlicense|flora)"
    r"(?:[ -]?(?:license,? )?(?:version |v)?(\d(?:\.[1-9])?))?(?![a-z])"
)
_SYNONYMS = {"asl": "apache", "expat": "mit"}

Licenses = set[tuple[str, str]]  # each one's family and, if it is given, its version


def check_license(existing: Existing) -> Iterator[Finding]:
    stated: list[tuple[str, str, Place]] = []  # the main licence, and all that the file names
    if file := read(existing.inputs, "debian/copyright"):
        fields = re.findall(r"(?im)^license:[ \t]*(\S.*)", file.text)
        fields = fields or re.findall(r"common-licenses/([\w.-]*\w)", file.text)
        whole = re.search(r"(?ims)^files:\s*\*\s*$.*?^license:[ \t]*([^\n]*)", file.text)
        for main in [whole[1]] if whole else fields[:1]:
            stated.append((main.strip(), " ".join(fields), file.find(re.escape(main))))
    if side := existing.sides.get("rpm"):
        text = side.usual.fields.get("license", "")
        stated.append((text, text, side.source.find(r"(?i)^license\s*:")))
    if text := " AND ".join(existing.build.declared.get("license", ())):
        stated.append((text, text, existing.build.build_file.find(r"\blicense\s*:")))
    stated = [one for one in stated if _licenses(one[0])]
    # One file may name the licences of bundled code too, where another names only the main one.
    if any(
        not _within(main, others) and not _within(other_main, named)
        for main, named, _ in stated
        for other_main, others, _ in stated
    ):
        message = "the licence is " + ", ".join(f"{text} in {p.file}" for text, _, p in stated)
        yield Finding("license", "project", message, tuple(place for _, _, place in stated))


def _licenses(text: str) -> Licenses:
    found = _FAMILY.findall(text.lower())
    return {(_SYNONYMS.get(family, family), version) for family, version in found}


def _within(some: str, others: str) -> bool:
    return all(
        any(
            family == name and (version == n or "" in (version, n)) for name, n in _licenses(others)
        )
        for family, version in _licenses(some)
    )
