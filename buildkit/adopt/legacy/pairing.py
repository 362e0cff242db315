"""Finds the deb and the rpm that are one package."""

import functools
import re
from collections.abc import Iterable, Mapping

from buildkit.adopt.globs import overlap
from buildkit.adopt.legacy.existing import Side
from buildkit.adopt.legacy.model import Relation
from buildkit.adopt.legacy.paths import relocated
from buildkit.facts.distros import Format
from buildkit.model.paths import InstallPath

Names = dict[Format, str]
OTHER: dict[Format, Format] = {"deb": "rpm", "rpm": "deb"}
_TOOLS = re.compile(
    r"debhelper(-compat)?|meson|cmake|ninja(-build)?|pkg-?conf(ig)?|build-essential"
    r"|(gcc|g\+\+)(-c\+\+|-[\d.]+)?"
)
_SYNONYMS = {"gst": "gstreamer", "openssl": "ssl", "python": "python3"}


def is_tool(need: Relation) -> bool:
    """The rendered files ask for these themselves."""
    return all(map(_TOOLS.fullmatch, need.names))


@functools.cache
def kin(name: str) -> str:
    """What two distros' names for another project's package have in common."""
    words = re.split("[-_]", re.sub(r"(?<!python)\d[\d.]*g?(?=-|$)", "", stem(name)))
    words[1:] = [word for word in words[1:] if word not in ("c", "gnutls", "openssl")]
    return "-".join(_SYNONYMS.get(word, word) for word in words if word)


def stem(name: str) -> str:
    """What is left of a name without each format's habits: `libz1-dev` and `z-devel` agree."""
    name = re.sub(r"^(?:pkgconfig|cmake)\((.*)\)$", r"\1-dev", name.lower())
    name = re.sub(r"-devel\b", "-dev", name).removeprefix("lib")
    return re.sub(r"-?[\d.]+(?=-dev$|$)|t64$", "", name) or name


def shipped(side: Side) -> dict[str, set[InstallPath]]:
    """Each package that is ever built, with all that it ever holds."""
    paths: dict[str, set[InstallPath]] = {}
    for evaluation in side.evaluations.values():
        for name, binary in evaluation.binaries.items():
            paths.setdefault(name, set()).update(e.path for e in binary.entries if e.is_shipped)
    return paths


def pair_packages(sides: Mapping[Format, Side]) -> list[Names]:
    """By the files that they share, and then by name. In the order of the spec."""
    debs, rpms = (shipped(sides[f]) if f in sides else {} for f in ("deb", "rpm"))
    for paths in rpms.values() if debs else ():
        paths |= {relocated(path, sides["rpm"].folders, sides["deb"].folders) for path in paths}
    scores = {
        (deb, rpm): (min(shared, 1), stem(deb) == stem(rpm), shared)
        for deb, in_deb in debs.items()
        for rpm, in_rpm in rpms.items()
        if (shared := _shared(in_deb, in_rpm)) or stem(deb) == stem(rpm)
    }
    partners: dict[str, str] = {}
    for deb, rpm in sorted(scores, key=scores.__getitem__, reverse=True):
        if rpm not in partners and deb not in partners.values():
            partners[rpm] = deb
    pairs: list[Names] = [
        {"deb": partners[rpm], "rpm": rpm} if rpm in partners else {"rpm": rpm} for rpm in rpms
    ]
    return pairs + [{"deb": deb} for deb in debs if deb not in partners.values()]


def _shared(first: set[InstallPath], second: set[InstallPath]) -> int:
    def meet(paths: Iterable[InstallPath], others: Iterable[InstallPath]) -> int:
        return sum(any(overlap(path, other) for other in others) for path in paths)

    return len(first & second) + meet(first - second, second - first)
