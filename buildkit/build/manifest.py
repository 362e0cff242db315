"""manifest.json: what was built, how and where."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from buildkit.build.dist import MANIFEST_FORMAT
from buildkit.build.environment import relevant_variables
from buildkit.build.mesondir import introspect
from buildkit.build.packager import Packager
from buildkit.errors import Failure
from buildkit.model.results import Artifact, tally
from buildkit.system.files import file_digest

DEBUG_SUFFIXES = ("-dbgsym", "-debuginfo", "-debugsource")
# Of meson's own options, those that can make a release build into something else.
_TELLING = {"buildtype", "debug", "optimization", "b_coverage", "b_ndebug", "b_sanitize"}


def artifacts_of(packager: Packager, packages: Mapping[Path, str]) -> list[Artifact]:
    """Also checks them, since a template or a hand-kept file may have changed what is built."""
    job, version = packager.job, packager.version
    format = job.variant.target.format
    for package in job.project.packages_for(job.variant):
        if package.names[format] not in packages.values():
            raise Failure(f"the package {package.names[format]} was not made")
    for file in packages:
        if f"{version.upstream}-{version.revision}" not in file.name:
            hint = "a hand-kept spec or debian/rules must keep the rendered one's revision suffixes"
            raise Failure(f"{file.name} does not have the version {version.full}", hint)
    return sorted(
        Artifact(
            file.name, name, name.endswith(DEBUG_SUFFIXES), file.stat().st_size, file_digest(file)
        )
        for file, name in packages.items()
    )


def _as_configured(packager: Packager) -> dict[str, Any]:
    """What meson really had. A template or a hand-kept file can make it differ from the config."""
    named = _TELLING | {*packager.job.project.settings}
    options = introspect(packager.build, "buildoptions")
    return {
        "options": {
            o["name"]: o["value"] for o in options if o["section"] == "user" or o["name"] in named
        },
        "dependencies": {
            found["name"]: found["version"] for found in introspect(packager.build, "dependencies")
        },
    }


def manifest_of(packager: Packager, artifacts: Sequence[Artifact]) -> dict[str, Any]:
    job = packager.job
    variant, options = job.variant, job.project.options_for(job.variant)
    return {
        "format": MANIFEST_FORMAT,
        "project": job.project.name,
        "version": packager.version.full,
        "variant": variant.id,
        "target": variant.target.name,
        "distro": variant.target.distro_name,
        "release": variant.target.release,
        "arch": variant.arch.name,
        "profile": variant.profile,
        "features": sorted(variant.features),
        "root": "clean" if job.request.clean_root else "host",
        "host": f"{job.root.distro} {job.root.release}" if packager.on_host else None,
        "options": {name: setting.value for name, setting in options.items()},
        "meson": _as_configured(packager),
        "environment": relevant_variables(job),
        "tests": None if job.tests is None else tally(job.tests),
        "packages": [artifact._asdict() for artifact in artifacts],
    }
