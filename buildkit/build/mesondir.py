"""What a meson build folder can tell about the build in it."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from buildkit.build.job import Job
from buildkit.errors import ConfigError
from buildkit.model.versions import as_package_version

_PATH = re.compile(r"""(?<![\w.-])(?:\.\./|/)(?:\$ |[^\s'"|:=,;$])+""")


def introspect(build: Path, topic: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{topic}.json").read_bytes())


def is_configured(build: Path) -> bool:
    return (build / "build.ninja").exists() and (build / "meson-info/meson-info.json").exists()


def compiled_files(job: Job, build: Path, env: Mapping[str, str]) -> set[str]:
    """The sources and headers that the compilers read, as paths in the job's root."""
    lines = set(job.ask(["ninja", "-t", "deps"], build, env).split("\n"))
    return _absolute(job.root.path(build), {line[4:] for line in lines if line.startswith("    ")})


def mentioned_files(job: Job, build: Path) -> set[str]:
    """Every other path in the build's commands and tests: libraries, generators, scripts."""
    names = ("build.ninja", "meson-info/intro-tests.json")
    text = "\n".join(os.fsdecode((build / name).read_bytes()) for name in names)
    return _absolute(job.root.path(build), {p.replace("$ ", " ") for p in set(_PATH.findall(text))})


def _absolute(build: Path, paths: set[str]) -> set[str]:
    return {os.path.normpath(os.path.join(build, path)) for path in paths}


def check_version(job: Job, build: Path) -> None:
    """Else the package would say one version, and its library and .pc file another."""
    theirs = introspect(build, "projectinfo")["version"]
    version = job.project.version._replace(snapshot="")
    release = re.split("[~+]", version.upstream)[0]
    if as_package_version(theirs) not in ("", version.written, version.upstream, release):
        raise ConfigError(
            "project.version",
            f"is {version.written}, but meson.build says {theirs}",
            "change one of them, or keep the version in one place with project.version-file",
        )
