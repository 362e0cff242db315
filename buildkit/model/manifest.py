"""manifest.json: what was built, how and where."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from buildkit.model.project import DEFAULT_BUILD_SYSTEM, OptionValue
from buildkit.system.files import file_digest

MANIFEST = "manifest.json"
DEBUG_SUFFIXES = ("-dbgsym", "-debuginfo", "-debugsource")


class Artifact(msgspec.Struct, frozen=True, order=True):
    file: str
    name: str
    debug: bool
    size: int
    sha256: str

    @staticmethod
    def of(file: Path, name: str) -> "Artifact":
        debug = name.endswith(DEBUG_SUFFIXES)
        return Artifact(file.name, name, debug, file.stat().st_size, file_digest(file))


class TestCounts(msgspec.Struct, frozen=True):
    executed: int
    passed: int
    failed: int
    skipped: int


class Configuration(msgspec.Struct, frozen=True):
    """What the build system really had. A hand-kept file can make it differ from the config."""

    options: dict[str, OptionValue]
    dependencies: dict[str, str]


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    """All that the manifest of a source package has."""

    format: int = 1
    project: str
    version: str
    variant: str
    packages: tuple[Artifact, ...]

    def text(self) -> str:
        document = msgspec.to_builtins(self)
        if "configured" in document:  # in the file, it bears the build system's name
            document[document["build_system"]] = document.pop("configured")
        return json.dumps(document, indent=2) + "\n"


class Manifest(Listing, frozen=True, kw_only=True):
    target: str
    distro: str
    release: str
    arch: str
    profile: str
    features: tuple[str, ...]
    root: str  # host or clean
    host: str | None  # the distro that built it, if that is not the target's
    options: dict[str, OptionValue]
    environment: dict[str, str | None]  # with values only for the compilers and their flags
    tests: TestCounts | None
    build_system: str = DEFAULT_BUILD_SYSTEM
    configured: Configuration
    installed: dict[str, str] = {}  # the version of each package in a root that buildkit made
    built_against: dict[str, str] = {}  # the hash of each package that was offered, and taken


Kind = TypeVar("Kind", bound=Listing)


def read_manifest(folder: Path, kind: type[Kind]) -> Kind | None:
    """None unless the folder has a whole manifest of ours."""
    try:
        document = json.loads((folder / MANIFEST).read_bytes())
        document["configured"] = document.get(document.get("build_system", DEFAULT_BUILD_SYSTEM))
        return msgspec.convert(document, kind)
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return None
