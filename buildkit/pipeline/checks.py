"""Checks of a build against the config, which a template or a hand-kept file may depart from."""

import re
from collections.abc import Sequence

from buildkit.errors import ConfigError, Failure
from buildkit.formats.driver import Driver
from buildkit.model.manifest import Artifact, Manifest
from buildkit.model.results import TestResult, tally
from buildkit.model.versions import as_package_version
from buildkit.pipeline.environment import recorded_variables
from buildkit.pipeline.plan import Plan


def check_version(plan: Plan, theirs: str) -> None:
    """Else the package would say one version, and its library and .pc file another."""
    version = plan.project.version._replace(snapshot="")
    release = re.split("[~+]", version.upstream)[0]
    stated = as_package_version(theirs)
    # Packagers add a fourth number, or zeros, and taking those away would be a downgrade.
    further = r"(\.\d+)*" if stated.count(".") > 1 else r"(\.0)*"
    is_padded = re.fullmatch(re.escape(stated) + further, release)
    if stated not in ("", version.written, version.upstream) and not is_padded:
        raise ConfigError(
            "project.version",
            f"is {version.written}, but {plan.system.build_file} says {theirs}",
            "change one of them, or keep the version in one place with project.version-file",
        )


def checked_manifest(
    plan: Plan, driver: Driver, artifacts: Sequence[Artifact], tests: Sequence[TestResult] | None
) -> Manifest:
    project, variant, area, version = plan.project, plan.variant, driver.area, driver.area.version
    for package in project.packages_for(variant):
        if (name := package.names[variant.target.format]) not in (one.name for one in artifacts):
            raise Failure(f"the package {name} was not made")
    for artifact in artifacts:
        if f"{version.upstream}-{version.revision}" not in artifact.file:
            hint = "a hand-kept spec or debian/rules must keep the rendered one's revision suffixes"
            raise Failure(f"{artifact.file} does not have the version {version.full}", hint)
    options = {name: item.value for name, item in project.options_for(variant).items()}
    return Manifest(
        project=project.name,
        version=version.full,
        variant=variant.id,
        packages=tuple(artifacts),
        target=variant.target.name,
        distro=variant.target.distro_name,
        release=variant.target.release,
        arch=variant.arch.name,
        profile=variant.profile,
        features=tuple(sorted(variant.features)),
        root="clean" if plan.request.clean_root else "host",
        host=f"{area.root.distro} {area.root.release}" if area.on_host else None,
        options=options,
        environment=recorded_variables(project, area.root),
        tests=None if tests is None else tally(tests),
        build_system=plan.system.name,
        configured=plan.system.configuration(driver.build, options),
    )
