"""Which Debian package would bring something that this machine lacks, by the archive's index."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from buildkit.adopt.init.trial import Lookup
from buildkit.roots.host import host_arch
from buildkit.system import process, ui
from buildkit.system.files import cache_folder, locked

# Only the index of files, from the machine's own sources, and none of its hooks. The second
# place is Ubuntu's.
_SETTINGS = """
#clear APT::Update;
#clear Acquire::IndexTargets;
Acquire::IndexTargets::deb {
  Files { MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)"; flatMetaKey "Contents-$(ARCHITECTURE)";
    ShortDescription "Contents"; Description "Contents"; KeepCompressed "true"; };
  AllFiles { MetaKey "Contents-$(ARCHITECTURE)"; Fallback-Of "Files"; Identifier "Files";
    ShortDescription "Contents"; Description "Contents"; KeepCompressed "true"; };
};
"""
_SEARCH = 'pattern=$1; shift; /usr/lib/apt/apt-helper cat-file "$@" | grep -aiE -- "$pattern"'
# Where each kind may be, the likeliest first. `{lib}` is a folder of libraries.
_PLACES = {
    "module": (
        "({lib}|usr/share)/pkgconfig/{name}[.]pc",
        "({lib}|usr/share)/(.*/)?{name}-?config[.]cmake",
        "{lib}/lib{name}[.](so|a)",
        "usr/include/{name}/{name}[.]h(pp)?",
        "usr/include/{name}/version[.]h(pp)?",
    ),
    "program": ("(usr/)?s?bin/{name}", "(usr/)?s?bin/{name}[-.]?[0-9.]+"),
    "library": ("{lib}/lib{name}[.]so", "{lib}/lib{name}[.]a"),
    "header": ("usr/include/({triplet}/)?{name}", "usr/include/[^/]+/{name}"),
    "python": ("usr/lib/python3/dist-packages/{name}(/__init__[.]py|[.][^/]*(py|so))",),
}


def providers(wanted: Sequence[Lookup]) -> list[str]:
    """A package for each, or "" where the archive has none or cannot be reached."""
    if not (indexes := _indexes()):
        return [""] * len(wanted)
    places = [_places(lookup) for lookup in wanted]
    pattern = f"^({'|'.join(place for each in places for place in each)}) "
    command = ["sh", "-c", _SEARCH, "sh", pattern, *indexes]
    lines = process.capture(command, env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"}, check=False)
    rows = [line.rsplit(None, 1) for line in lines.stdout.splitlines()]
    return [_likeliest(lookup, each, rows) for lookup, each in zip(wanted, places, strict=True)]


def _places(lookup: Lookup) -> list[str]:
    triplet = host_arch().multiarch
    name = re.sub(r"[^\w/-]", lambda found: "[+]" if found[0] == "+" else ".", lookup.name)
    words = {"lib": f"(usr/)?lib(/{triplet})?", "triplet": triplet, "name": name}
    return [place.format(**words) for place in _PLACES[lookup.kind]]


def _likeliest(lookup: Lookup, places: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    stem = re.sub(r"[-.\d]*$", "", lookup.name.lower())
    for place in places:
        owners = ",".join(row[1] for row in rows if re.fullmatch(place, row[0], re.IGNORECASE))
        if names := re.findall(r"([^/,]+)(?:,|$)", owners):  # each is section/name
            return str(min(names, key=lambda one: (stem not in one, len(one), one)))
    return ""


def _indexes() -> list[str]:
    """Kept in buildkit's cache, so that neither root nor apt-file is needed."""
    if not shutil.which("apt-get"):
        return []
    folder = cache_folder() / "apt-contents"
    (folder / "partial").mkdir(parents=True, exist_ok=True)
    ui.note("Asking apt's mirror which package has it")
    with locked(Path(f"{folder}.lock")), tempfile.NamedTemporaryFile("w") as settings:
        settings.write(_SETTINGS)
        settings.flush()
        apt = ["apt-get", "-c", settings.name, "-o", f"Dir::State::lists={folder}"]
        apt += ["-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]
        apt += ["-o", "Acquire::Retries=0", "-o", "Acquire::http::Timeout=20"]
        process.capture([*apt, "update"], check=False)  # one dead source makes it fail
        listing = [*apt, "indextargets", "--format", "$(FILENAME)", "Identifier: Files"]
        return process.capture(listing, check=False).stdout.splitlines()
