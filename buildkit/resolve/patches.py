"""Reads debian/patches/series, the one list of patches for both formats."""

import re

from buildkit.errors import UsageError
from buildkit.model.project import PATCHES, SERIES
from buildkit.system.inputs import Inputs

_NAME = re.compile(r"[\w+@][\w.+@~,=:-]*(/[\w+@][\w.+@~,=:-]*)*")


def resolve_patches(inputs: Inputs) -> tuple[str, ...]:
    """It takes only what dpkg-source and the spec read alike."""
    for path in inputs.glob(f"{PATCHES}/*.series"):
        hint = f"move its patches to {SERIES}, and remove it"
        raise UsageError(f"{path} would patch one distro's packages and not the others'", hint)
    names: list[str] = []
    for number, line in enumerate((inputs.text(SERIES) or "").split("\n"), 1):
        if not (words := re.sub(r"(^|\s)#.*", "", line).split()):
            continue
        name, place = words[0], f"{SERIES}:{number}"
        if words[1:] not in ([], ["-p1"]):
            hint = "dpkg-source applies each patch with -p1; run: quilt refresh -p ab"
            raise UsageError(f"{place}: {name} is followed by {' '.join(words[1:])}", hint)
        if not _NAME.fullmatch(name):
            raise UsageError(f"{place}: {name} is not a plain path below {PATCHES}", "rename it")
        if name in names:
            raise UsageError(f"{place}: {name} is listed twice")
        if not inputs.exists(f"{PATCHES}/{name}"):
            raise UsageError(f"{place}: there is no {PATCHES}/{name}")
        names.append(name)
    return tuple(names)
