"""What a build installs and no package should ship."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.model.paths import InstallPath
from buildkit.resolve.paths import COMMON_LAYOUT

# The first group of each pattern is what the config names.
_REASONS = {
    r"(/dev)(/.*)?": "udev makes what is in /dev",
    r"(/run|/tmp|/var/(?:run|lock|tmp))(/.*)?": "it is cleared; a tmpfiles.d file can make it",
    r"(.*?/installed-tests)/.*": "tests are not shipped unless a package names them",
    r"(/usr/share/info/dir|/usr/share/glib-2.0/schemas/gschemas.compiled"
    r"|/usr/share/applications/mimeinfo.cache|/usr/share/icons/hicolor/icon-theme.cache)": (
        "the system keeps that index for all packages"
    ),
    r"(/usr/lib.*\.la)": "nothing needs libtool's files",
}


class Unwanted(NamedTuple):
    rules: Mapping[InstallPath, str]  # each with its reason
    rest: list[InstallPath]


def sort_out(installed: Mapping[InstallPath, Path], of_tests: Collection[str]) -> Unwanted:
    unwanted = Unwanted(rules := dict[InstallPath, str](), [])
    for path, file in installed.items():
        place = path.on(COMMON_LAYOUT)
        matches = ((re.fullmatch(pattern, place, re.S), why) for pattern, why in _REASONS.items())
        if listed := [(COMMON_LAYOUT.typed(found[1]), why) for found, why in matches if found]:
            rules.setdefault(*listed[0])
        elif path.name in of_tests:
            rules[path] = "it is installed only for the tests"
        elif not (file.is_symlink() or file.is_file() or file.is_dir()):
            rules[path] = "a package cannot hold a device, pipe or socket"
        else:
            unwanted.rest.append(path)
    return unwanted
