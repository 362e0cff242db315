"""The packages of one build must install together."""

from buildkit.errors import ConfigError
from buildkit.model.conditions import Variant, holding
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.pipeline.bounds import is_within


def check_bounds(project: Project, variant: Variant, version: Version) -> None:
    """`version` has the suffixes of this build, which sort it below the release."""
    format, packages = variant.target.format, project.packages_for(variant)
    names = {package.names[format] for package in packages}
    for package in packages:
        others = names - {package.names[format]}
        for relation in ("conflicts", "replaces", "takes_files_from"):
            for item in holding(package.relations[relation], variant):
                for name, bounds, _ in item.value.get(format, ()):
                    if name in others and bounds and is_within(version.full, bounds[0]):
                        raise ConfigError(
                            item.origin,
                            f"also catches {name} {version.full}, which is built beside it",
                            "write < and the first version that has the change, without a "
                            f"revision and with ~ for its pre-releases: < {_first(version)}~",
                        )


def _first(version: Version) -> str:
    return version.full.rpartition("-")[0].partition("~")[0]
